% Triangular and orthogonal factors, and measures of a matrix.

% The lower triangular L with a positive diagonal for which LLᵀ = S, where S is positive definite.
\operatorname{cholesky}[\mathbf{S} \in \mathbb{R}^{N \times N}] = \operatorname{cholesky factor}[\mathbf{S}]

% The Q of A = QR, where A has independent columns and R = QᵀA has a positive diagonal.
\operatorname{orthonormal}[\mathbf{A} \in \mathbb{R}^{M \times N}] = \operatorname{orthonormal factor}[\mathbf{A}]

% The nearest matrix with orthonormal columns, or rows if it is wide.
\operatorname{polar}[\mathbf{A}] = \operatorname{polar factor}[\mathbf{A}]

\operatorname{cond}[\mathbf{A}] = \begin{cases} \frac{\max_j s_j}{\min_j s_j} & \min_j s_j > 0 \\ \infty & \text{otherwise} \end{cases} where
    \mathbf{s} = \operatorname{singular values}[\mathbf{A}]

% The largest modulus of an eigenvalue of any square matrix.
\operatorname{spectral radius}[\mathbf{A} \in \mathbb{R}^{N \times N}] = \operatorname{largest modulus}[\mathbf{A}]
