% Backpropagation through layers, batches, skip connections and convolutions.

\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}

section activities
layout numerator
size n
given \mathbf{x} \in \mathbb{R}^n
given \mathbf{F}, \mathbf{G} : \mathbb{R}^n \to \mathbb{R}^n
given R : \mathbb{R}^n \to \mathbb{R}

\mathbf{h} = \mathbf{F}(\mathbf{x})
\mathbf{y} = \mathbf{G}(\mathbf{h})
J_F = \pd{\mathbf{h}}{\mathbf{x}}
J_G = \pd{\mathbf{y}}{\mathbf{h}}

% Erratum: a gradient passes back through the transposes of the Jacobians.
refute \nabla_{\mathbf{x}} R(\mathbf{y}) = J_F J_G \nabla R(\mathbf{y})  \tag{activities-as-printed}
claim \nabla_{\mathbf{x}} R(\mathbf{y}) = J_F^T J_G^T \nabla R(\mathbf{y})  \tag{activities}

section weights
size m, n
given \mathbf{u} \in \mathbb{R}^n
param W \in \mathbb{R}^{m \times n}, \mathbf{b} \in \mathbb{R}^m
given \varphi : \mathbb{R} \to \mathbb{R}
given R : \mathbb{R}^m \to \mathbb{R}

\mathbf{a} = W \mathbf{u} + \mathbf{b}
\mathbf{x} = \varphi(\mathbf{a})
h = R(\mathbf{x})

claim \pd{x_j}{u_k} = \varphi'(a_j) W_{jk}  \tag{ridge-jacobian}

% Erratum: if δ includes the activation's slope, the weight's derivative must not apply it again.
refute \pd{h}{W_{jk}} = \left(\pd{h}{x_j} \varphi'(a_j)\right) \varphi'(a_j) u_k  \tag{weight-gradient-as-printed}
claim \pd{h}{W_{jk}} = \pd{h}{x_j} \varphi'(a_j) u_k, \pd{h}{b_j} = \pd{h}{x_j} \varphi'(a_j)  \tag{weight-gradient}

section softmax
% Softmax regression, for one example of class y.
size K, D
given \mathbf{x} \in \mathbb{R}^D
given y \in [K]
param W \in \mathbb{R}^{K \times D}

\mathbf{p} = \operatorname{softmax}[W \mathbf{x}]
Z = \sum_j \exp[W_j^T \mathbf{x}]

% Erratum: the first term has the weights of the true class. Those of another class would add x to its gradient.
refute -\nabla_{W_k} (W_k^T \mathbf{x} - \log[Z]) = p_k \mathbf{x} \quad k \ne y  \tag{softmax-gradient-as-printed}
claim -\nabla_{W_k} (W_y^T \mathbf{x} - \log[Z]) = (p_k - \mathbb{I}[k = y]) \mathbf{x}  \tag{softmax-gradient}

section batches
% The rows of H are a batch's inputs to a layer. E is the loss's derivative by the outputs, times N.
size N, D, M, K
given H \in \mathbb{R}^{N \times D}
given Y \in \mathbb{R}^{N \times K}
param W \in \mathbb{R}^{D \times M}, V \in \mathbb{R}^{M \times K}
given \varphi : \mathbb{R} \to \mathbb{R}

A = H W
E = \varphi(A) V - Y
\ell = \frac{1}{2 N} \|E\|_F^2
B = (E V^T) \odot \varphi'(A)

% Erratum: the gradient of a layer's weights lacks the layer's input.
refute \nabla_W \ell = \frac{1}{N} B  \tag{batch-gradient-as-printed}
claim \nabla_W \ell = \frac{1}{N} H^T B  \tag{batch-gradient}

% Caveat: with the input on the right, the result must be transposed.
refute \nabla_W \ell = \frac{1}{N} B^T H  \tag{batch-gradient-untransposed}
claim \nabla_W \ell = \frac{1}{N} (B^T H)^T  \tag{batch-gradient-transposed}

section skip
% A skip connection adds 1 to the factor that could have vanished.
given x, y \in \mathbb{R}
param w_0, w_1, w_2 \in \mathbb{R}

h_1 = \sigma(w_0 x)
h_2 = \sigma(w_1 h_1) + h_1
r = w_2 h_2 - y

% Erratum: the derivative by the middle weight stops a factor short.
refute \pd{r^2}{w_1} = 2 r w_2  \tag{skip-middle-as-printed}
claim \pd{r^2}{w_1} = 2 r w_2 \sigma'(w_1 h_1) h_1  \tag{skip-middle}

% Erratum: h (1 - h) is not the sigmoid's slope once h includes the skip.
refute \pd{r^2}{w_0} = 2 r w_2 (h_2 (1 - h_2) w_1 + 1) h_1 (1 - h_1) x  \tag{skip-first-as-printed}
claim \pd{r^2}{w_0} = 2 r w_2 (\sigma'(w_1 h_1) w_1 + 1) h_1 (1 - h_1) x  \tag{skip-first}

section normalised
% Weight normalisation learns a length g and a direction v.
size n
param \mathbf{v} \in \mathbb{R}^n, g \in \mathbb{R}_{>0}
given E : \mathbb{R}^n \to \mathbb{R}

\mathbf{w} = \frac{g}{\|\mathbf{v}\|} \mathbf{v}

claim \pd{E(\mathbf{w})}{g} = \frac{\mathbf{v}^T \nabla E(\mathbf{w})}{\|\mathbf{v}\|}  \tag{weight-length}
claim \nabla_{\mathbf{v}} E(\mathbf{w}) = \frac{g}{\|\mathbf{v}\|} \left(\mathbf{I} - \frac{\mathbf{v} \mathbf{v}^T}{\|\mathbf{v}\|^2}\right) \nabla E(\mathbf{w})  \tag{weight-direction}

section convolution
% A kernel of P weights slides along a signal. The loss's derivative by the output is d.
size N, P
given \mathbf{x} \in \mathbb{R}^{N + P - 1}
given \mathbf{d} \in \mathbb{R}^N
param \mathbf{w} \in \mathbb{R}^P

y_k = \sum_{o=1}^{P} x_{k - o + P} w_o \quad k \in \{1, \dots, N\}
L = \mathbf{d}^T y

% Erratum: the flipped kernel gives the derivative by the signal, and not that by the kernel.
refute \pd{L}{w_o} = \sum_k d_k \operatorname{pad}[\mathbf{w}]_{k - o + P}  \tag{convolution-signal-as-printed}
claim \pd{L}{x_j} = \sum_k d_k \operatorname{pad}[\mathbf{w}]_{k - j + P}  \tag{convolution-signal}

% Erratum: the signal's index changes sign only together with the flip of the signal.
refute \pd{L}{w_o} = \sum_k d_k \operatorname{pad}[\mathbf{x}]_{o - k + P}  \tag{convolution-kernel-as-printed}
claim \pd{L}{w_o} = \sum_k d_k x_{k - o + P}  \tag{convolution-kernel}

section fourier
% The Fourier transform turns a circular convolution into a product.
size N
given \mathbf{f}, \mathbf{h} \in \mathbb{R}^N

c_u = \sum_{t=1}^{N} f_t h_{((u - t) \bmod N) + 1} \quad u \in \{1, \dots, N\}

% Erratum: the inverse transform applies to the whole product.
refute c = \operatorname{IFFT}[\operatorname{FFT}[\mathbf{f}]] \odot \operatorname{FFT}[\mathbf{h}]  \tag{convolution-theorem-as-printed}
claim c = \operatorname{IFFT}[\operatorname{FFT}[\mathbf{f}] \odot \operatorname{FFT}[\mathbf{h}]]  \tag{convolution-theorem}
