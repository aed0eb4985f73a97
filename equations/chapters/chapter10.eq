% Convolutional networks: the same weights at every position, so that a shift of the input shifts the output.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".

a[z] = \operatorname{ReLU}[z]

section symmetry
% On a ring of D positions, t shifts a signal by one. A convolution is equivariant to that, and its total is invariant.
size D
given \mathbf{x} \in \mathbb{R}^D
param \boldsymbol{\omega} \in \mathbb{R}^3

[\mathbf{t}[\mathbf{x}]]_i = x_{(i \bmod D) + 1} \quad i \in [D]
[\mathbf{f}[\mathbf{x}]]_i = a\left[\sum_{j=1}^{3} \omega_j x_{((i + j - 3) \bmod D) + 1}\right] \quad i \in [D]
g[\mathbf{x}] = \sum_i f_i[\mathbf{x}]

claim g[\mathbf{t}[\mathbf{x}]] = g[\mathbf{x}]  \tag{10.1}
claim \mathbf{f}[\mathbf{t}[\mathbf{x}]] = \mathbf{t}[\mathbf{f}[\mathbf{x}]]  \tag{10.2}
refute \mathbf{f}[\mathbf{t}[\mathbf{x}]] = \mathbf{f}[\mathbf{x}]  \tag{10.2-invariant}

section line
% Each output is a weighted sum of three neighbours. The input has one more position at either end.
size D
given x_i \in \mathbb{R} \quad i \in \{0, \dots, D + 1\}
param \boldsymbol{\omega} \in \mathbb{R}^3, \beta \in \mathbb{R}

for i \in \{1, \dots, D\}:
    z_i = \omega_1 x_{i-1} + \omega_2 x_i + \omega_3 x_{i+1}  \tag{10.3}
    h_i = a[\beta + z_i]

    claim h_i = a[\beta + \omega_1 x_{i-1} + \omega_2 x_i + \omega_3 x_{i+1}]
        = a\left[\beta + \sum_{j=1}^{3} \omega_j x_{i+j-2}\right]  \tag{10.4}

    % That is a fully connected layer whose weights are shared along three diagonals, and zero elsewhere.
    \omega'_{ij} = \sum_{m=1}^{3} \omega_m \mathbb{I}[j = i + m - 2] \quad j \in \{0, \dots, D + 1\}
    \beta'_i = \beta

    claim h_i = a\left[\beta'_i + \sum_{j=0}^{D+1} \omega'_{ij} x_j\right]  \tag{10.5}

section image
% On an image, the kernel is a square.
size H, W
given x_{ij} \in \mathbb{R} \quad i \in \{0, \dots, H + 1\}, j \in \{0, \dots, W + 1\}
param \boldsymbol{\omega} \in \mathbb{R}^{3 \times 3}, \beta \in \mathbb{R}
given \mathbf{u}, \mathbf{v} \in \mathbb{R}^3

for i \in \{1, \dots, H\}, j \in \{1, \dots, W\}:
    h_{ij} = a\left[\beta + \sum_{m=1}^{3} \sum_{n=1}^{3} \omega_{mn} x_{i+m-2, j+n-2}\right]  \tag{10.6}

% A kernel of rank one is a convolution along the rows, and then one down the columns.
r_{ij} = \sum_{n=1}^{3} v_n x_{i, j+n-2} \quad i \in \{0, \dots, H + 1\}, j \in \{1, \dots, W\}

claim \left. h_{ij} \right|_{\boldsymbol{\omega} = \mathbf{u} \mathbf{v}^T} = a\left[\beta + \sum_{m=1}^{3} u_m r_{i+m-2, j}\right]
    \quad i \in \{1, \dots, H\}, j \in \{1, \dots, W\}  \tag{10.6-separable}
