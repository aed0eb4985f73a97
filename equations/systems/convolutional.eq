% Convolution in its several forms: discrete, strided, as a matrix, transposed, continuous, and without shared weights.

section discrete
% System: 1-D/2-D/N-D convolution, cross-correlation
% A convolution flips its kernel, and a cross-correlation does not. More dimensions only take more indices.
size N, F
given \mathbf{x} \in \mathbb{R}^N, \mathbf{w} \in \mathbb{R}^F
given \mathbf{X} \in \mathbb{R}^{N \times N}, \mathbf{W} \in \mathbb{R}^{F \times F}
given \mathbf{U} \in \mathbb{R}^{N \times N \times N}, \mathbf{V} \in \mathbb{R}^{F \times F \times F}

\mathrm{correlation}_j = \sum_m w_m x_{j+m-1} \quad j \in \{1, \dots, N - F + 1\}
for j, k, l \in \{1, \dots, N + F - 1\}:
    \mathrm{line}_j = \sum_m w_m \operatorname{pad}[\mathbf{x}]_{j-m+1}
    \mathrm{plane}_{jk} = \sum_{m,n} W_{mn} \operatorname{pad}[\mathbf{X}]_{j-m+1, k-n+1}
    \mathrm{volume}_{jkl} = \sum_{m,n,o} V_{mno} \operatorname{pad}[\mathbf{U}]_{j-m+1, k-n+1, l-o+1}

section strided
% System: Stride, padding, dilation
% The kernel moves by S, its taps are R apart, and there are P zeros at either end.
size N, F, S = 2, P = 1, R = 2
size O = \lfloor (N + 2 P - R (F - 1) - 1) / S \rfloor + 1
given \mathbf{x} \in \mathbb{R}^N, \mathbf{w} \in \mathbb{R}^F

y_j = \sum_m w_m \operatorname{pad}[\mathbf{x}]_{S (j - 1) + R (m - 1) + 1 - P} \quad j \in [O]

section toeplitz
% System: Toeplitz form
% A convolution is a matrix that is constant along each diagonal.
size N, F
given \mathbf{x} \in \mathbb{R}^N, \mathbf{w} \in \mathbb{R}^F

A_{jn} = \operatorname{pad}[\mathbf{w}]_{j-n+1} \quad j \in \{1, \dots, N + F - 1\}, n \in [N]
\mathbf{y} = \mathbf{A} \mathbf{x}

section fourier
% System: FFT convolution
% The Fourier transform makes a convolution into a product. Zeros after both signals keep it from wrapping round.
size N, F
given \mathbf{x} \in \mathbb{R}^N, \mathbf{w} \in \mathbb{R}^F

for j \in \{1, \dots, N + F - 1\}:
    a_j = \operatorname{pad}[\mathbf{x}]_j
    b_j = \operatorname{pad}[\mathbf{w}]_j
\mathbf{y} = \Re[\operatorname{IFFT}[\operatorname{FFT}[\mathbf{a}] \odot \operatorname{FFT}[\mathbf{b}]]]

section transposed
% System: Transposed convolution
% The transpose of a convolution of stride S stamps the kernel on the output, once for each input.
size N, F, S = 2
given \mathbf{x} \in \mathbb{R}^N, \mathbf{w} \in \mathbb{R}^F

y_j = \sum_n x_n \operatorname{pad}[\mathbf{w}]_{j - S (n - 1)} \quad j \in \{1, \dots, S (N - 1) + F\}

section continuous
% System: Continuous convolution, integral transform
% An integral transform weighs a function by a kernel K(t, u). In a convolution, the kernel depends on u - t alone.
% For an even function, the Fourier transform needs only the cosine.
examples i \in \{1, \dots, I\}
const a = 0.5, b = 1
given u_i \in \mathbb{R}

f[t] = \mathcal{N}(t; 0, a)
h[t] = \mathcal{N}(t; 0, b)
\mathrm{convolution}_i = \int_{-\infty}^{\infty} h[u_i - t] f[t] \, dt
\mathrm{fourier}_i = \int_{-\infty}^{\infty} \cos[2 \pi u_i t] f[t] \, dt

section invariant
% System: Max over a transformation group
% The best response over the four quarter turns of an image is the same for each of them.
size N
given \mathbf{X} \in \mathbb{R}^{N \times N}
param \mathbf{W} \in \mathbb{R}^{N \times N}

\mathbf{Z}_0 = \mathbf{X}
Z_{rjk} = Z_{r-1, k, N+1-j} \quad r \in \{1, 2, 3\}, j, k \in [N]
y = \max_{r=0}^{3} \tanh\left[\sum_{j,k} W_{jk} Z_{rjk}\right]

section local
% System: Locally connected layer
% The connections of a convolution, with weights of its own at each position.
size N, F = 3
given \mathbf{x} \in \mathbb{R}^N
param \mathbf{W} \in \mathbb{R}^{(N - F + 1) \times F}, \mathbf{b} \in \mathbb{R}^{N - F + 1}

y_j = \operatorname{ReLU}\left[b_j + \sum_m W_{jm} x_{j+m-1}\right]
