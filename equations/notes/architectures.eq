% Architectures: the symmetries of set and graph layers, attention, and counts of parameters and regions.

section graphs
size N, D, K
given A \in \operatorname{Graph}(N)
given P \in \operatorname{Perm}(N)
given X \in \mathbb{R}^{N \times D}
given W \in \mathbb{R}^{D \times K}
given \mathbf{x} \in \mathbb{R}^N

f[\mathbf{Y}, \mathbf{B}] = \mathbf{B} \mathbf{Y} W

% Erratum: a layer is equivariant if permuting its input permutes its output. The printed form permutes twice.
refute f[X, A] = P f[P X, P A P^T]  \tag{equivariance-as-printed}
claim P f[X, A] = f[P X, P A P^T]  \tag{equivariance}
claim \sum_n [P \mathbf{x}]_n = \sum_n x_n  \tag{sum-invariance}

L = \operatorname{diag}[A \mathbf{1}] - A

claim [L \mathbf{x}]_n = \sum_m A_{nm} (x_n - x_m)  \tag{laplacian}
claim \mathbf{x}^T L \mathbf{x} = \frac{1}{2} \sum_{n,m} A_{nm} (x_n - x_m)^2  \tag{laplacian-energy}

section spectral
% A polynomial filter needs no eigenvectors.
size N
given U \in \operatorname{Orth}(N)
given \boldsymbol{\lambda} \in \mathbb{R}^N
given a, b, c \in \mathbb{R}

L = U \operatorname{diag}[\boldsymbol{\lambda}] U^T

claim U \operatorname{diag}[a + b \boldsymbol{\lambda} + c \boldsymbol{\lambda}^2] U^T = a \mathbf{I} + b L + c L^2  \tag{polynomial-filter}

section attention
size T, n, q
given X \in \mathbb{R}^{n \times T}
given U, V \in \mathbb{R}^{q \times n}

A = \operatorname{rowsoftmax}[(U X)^T (V X)]

claim (U X)^T (V X) = X^T (U^T V) X  \tag{query-key}
claim \sum_t A_{st} = 1  \tag{attention-weights}

section dropout
% Weights scaled by the chance of keeping each input give the mean over the masks.
size n
given \mathbf{w}, \mathbf{x} \in \mathbb{R}^n
given \mathbf{p} \in [0, 1]^n
random \mathbf{z} \in \{0, 1\}^n \sim \operatorname{Bernoulli}(\mathbf{p})

claim \mathbb{E}[\mathbf{w}^T (\mathbf{z} \odot \mathbf{x})] = (\mathbf{p} \odot \mathbf{w})^T \mathbf{x}  \tag{weight-rescaling}

section parameters
% An image is m × n with c channels. Each output has a weight for each input that it sees, and a bias.
size m, n, c, p, q, K
assume p \le m, q \le n

\operatorname{count}[w] = \sum_{j=1}^{m - p + 1} \sum_{l=1}^{n - q + 1} \sum_{k=1}^{K} (w + 1)

% Erratum: in a dense layer's count, the 1 for the bias has slipped into the width.
refute \operatorname{count}[m n c] = m n c \cdot (m - p + 1) (n - q + 1 + 1) K  \tag{dense-count-as-printed}
claim \operatorname{count}[m n c] = (m n c + 1) (m - p + 1) (n - q + 1) K  \tag{dense-count}

% Erratum: in a locally connected layer's count, the 1 for the bias has slipped into the width.
refute \operatorname{count}[p q c] = p q c \cdot (m - p + 1) (n - q + 1 + 1) K  \tag{local-count-as-printed}
claim \operatorname{count}[p q c] = (p q c + 1) (m - p + 1) (n - q + 1) K  \tag{local-count}

% Erratum: a patch of side p with q channels has q p² numbers, and its embedding needs as many columns.
refute \sum_{j=1}^{p} \sum_{l=1}^{p} \sum_{k=1}^{q} 1 = p q^2  \tag{patch-size-as-printed}
claim \sum_{j=1}^{p} \sum_{l=1}^{p} \sum_{k=1}^{q} 1 = q p^2  \tag{patch-size}

section cover
% Cover's count of the ways in which a plane through the origin can split s points in n dimensions.
size s, n
assume s \le n

C = 2 \sum_{k=0}^{n-1} \binom{s - 1}{k}

% Erratum: with few points every split is possible, so the count is a power of 2.
refute C = 2 s  \tag{cover-as-printed}
claim C = 2^s  \tag{cover}
