% Triangular and orthogonal factors, and measures of a matrix.

% The lower triangular L with a positive diagonal for which LLᵀ = S. It is NaN unless S is positive definite.
\operatorname{cholesky}[\mathbf{S} \in \mathbb{R}^{N \times N}] = \mathbf{L} where
    for n \in \{1, \dots, N\}, m \in \{1, \dots, N\}:
        R_{nm} = \frac{S_{mn} + S_{nm}}{2} - \sum_{k=1}^{n-1} C_{km} C_{kn}
        C_{nm} = \begin{cases} R_{nm} / \sqrt{R_{nn}} & m \ge n \\ 0 & \text{otherwise} \end{cases}
    \mathbf{L} = \mathbf{C}^\top

% The Q of A = QR, where A has independent columns and R = QᵀA has a positive diagonal.
% Gram and Schmidt's projection is made twice, because once leaves Q far from orthogonal if A is ill-conditioned.
\operatorname{orthonormal}[\mathbf{A} \in \mathbb{R}^{M \times N}] = \mathbf{q}^\top where
    for n \in \{1, \dots, N\}:
        \mathbf{u}_n = \mathbf{A}_{:,n} - \sum_{k=1}^{n-1} (\mathbf{q}_k \cdot \mathbf{A}_{:,n}) \mathbf{q}_k
        \mathbf{v}_n = \mathbf{u}_n - \sum_{k=1}^{n-1} (\mathbf{q}_k \cdot \mathbf{u}_n) \mathbf{q}_k
        \mathbf{q}_n = \begin{cases} \mathbf{v}_n / \|\mathbf{v}_n\| & n \le M \end{cases}

% The nearest matrix with orthonormal columns, or rows if it is wide.
\operatorname{polar}[\mathbf{A}] = \operatorname{left singular vectors}[\mathbf{A}] \operatorname{right singular vectors}[\mathbf{A}]^\top

\operatorname{cond}[\mathbf{A}] = \frac{\max_j s_j}{\min_j s_j} where
    \mathbf{s} = \operatorname{singular values}[\mathbf{A}]

% The largest modulus of an eigenvalue of any square matrix, by Gelfand's limit of ‖Aᵏ‖^(1/k) at k = 2⁵⁰.
\operatorname{spectral radius}[\mathbf{A} \in \mathbb{R}^{N \times N}] = \prod_{s=0}^{50} r_s^{2^{-s}} where
    \mathbf{P}_0 = \mathbf{A}
    r_s = \|\mathbf{P}_s\|_F \quad s \in \{0, \dots, 50\}
    \mathbf{P}_{s+1} = \begin{cases} (\mathbf{P}_s / r_s)^2 & r_s > 0 \\ 0 & \text{otherwise} \end{cases} \quad s \in \{0, \dots, 49\}
