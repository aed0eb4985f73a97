% Linear algebra: traces, norms, definite matrices and pseudo-inverses.

section traces
size l, m, n
given A, A' \in \mathbb{R}^{l \times m}
given B \in \mathbb{R}^{m \times n}
given C \in \mathbb{R}^{n \times l}
given S, R \in \mathbb{R}^{n \times n}
given \mathbf{v}, \mathbf{w} \in \mathbb{R}^n
given c \in \mathbb{R}

claim \operatorname{tr}[A B C] = \operatorname{tr}[C A B] = \operatorname{tr}[B C A]  \tag{trace-cyclic}
claim \operatorname{tr}[S + c R] = \operatorname{tr}[S] + c \operatorname{tr}[R]  \tag{trace-linear}
claim \operatorname{tr}[S] = \operatorname{tr}[S^T]  \tag{trace-transpose}
claim \mathbf{v}^T \mathbf{w} = \sum_j v_j w_j = \operatorname{tr}[\mathbf{v} \mathbf{w}^T]  \tag{trace-dot}
claim \|A\|_F^2 = \sum_{j,k} A_{jk}^2 = \operatorname{tr}[A A^T]  \tag{frobenius}

% Linear layers collapse into one.
claim A (B \mathbf{v}) = (A B) \mathbf{v}, (A + A') B = A B + A' B  \tag{linear-layers}

section norms
size n
given \mathbf{x}, \mathbf{y} \in \mathbb{R}^n
given a, b \in \mathbb{R}

% Erratum: the p-norm needs absolute values, unless p is even.
refute \|\mathbf{x}\|_1 = \sum_j x_j  \tag{p-norm-as-printed}
claim \|\mathbf{x}\|_1 = \sum_j |x_j| = \operatorname{sign}[\mathbf{x}]^T \mathbf{x},
    \|\mathbf{x}\|_3^3 = \sum_j |x_j|^3 = |\mathbf{x}|^T \mathbf{x}^2  \tag{p-norm}

claim \|\mathbf{x} + \mathbf{y}\|^2 - \|\mathbf{x} - \mathbf{y}\|^2 = 4 \langle \mathbf{x}, \mathbf{y} \rangle  \tag{norm-inner}
claim (\mathbf{x}^T \mathbf{y})^2 \le (\mathbf{x}^T \mathbf{x}) (\mathbf{y}^T \mathbf{y})  \tag{cauchy-schwarz}
claim 2 \max(a, b) = a + b + |a - b|  \tag{hinge}

section definite
size m, n
given X \in \mathbb{R}^{m \times n}
given a, b, c \in \mathbb{R}

claim X X^T \succeq 0  \tag{gram}

S = \begin{bmatrix} a & b \\ b & c \end{bmatrix}

% Erratum: positive leading minors mark the definite matrices. A semidefinite one, such as a Gram matrix, may lack them.
refute \det[X X^T] > 0  \tag{sylvester-as-printed}
claim S \succ 0 \quad a > 0, a c - b^2 > 0  \tag{sylvester}

section diagonal
% In the basis of its eigenvectors P, a matrix is diagonal.
size n
given P \in \mathbb{R}^{n \times n}
given \boldsymbol{\lambda} \in \mathbb{R}^n

\Lambda = \operatorname{diag}[\boldsymbol{\lambda}]
A = P \Lambda P^{-1}

% Erratum: the matrix between P and its inverse is Λ.
refute A = P A P^{-1}  \tag{diagonalised-as-printed}
claim A P = P \Lambda  \tag{diagonalised}
claim \operatorname{tr}[A] = \sum_j \lambda_j  \tag{trace-eigenvalues}

section pseudoinverse
% The columns of Q are orthonormal. Those of W are only orthogonal.
size n
given Q \in \operatorname{Orth}(n)
given \mathbf{d} \in \mathbb{R}_{>0}^n

W = Q \operatorname{diag}[\mathbf{d}]

% Caveat: the transpose is the pseudo-inverse only if the columns have length 1 too.
refute W^+ = W^T  \tag{pseudo-inverse-orthogonal}
claim Q^+ = Q^T  \tag{pseudo-inverse-orthonormal}
