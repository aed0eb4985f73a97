% Sorting, from the least up. Equal entries keep their order, and NaN counts as ∞. For a few entries it is quicker to
% count, which all examples do at once.
\operatorname{argsort}[\mathbf{z} \in \mathbb{R}^N] = \mathbf{a} where
    u_j = \begin{cases} z_j & z_j = z_j \\ \infty & \text{otherwise} \end{cases}
    \mathbf{a} = \begin{cases}
        \operatorname{order by counting}[\mathbf{u}] & N \le 32 \\
        \operatorname{order by merging}[\mathbf{u}] & \text{otherwise} \end{cases}
\operatorname{order by counting}[\mathbf{u} \in \mathbb{R}^N] = \mathbf{a} where
    p_j = \sum_k \mathbb{I}[u_k < u_j \lor (u_k = u_j \land k \le j)]
    a_r = \operatorname{argmax}_j \mathbb{I}[p_j = r] \quad r \in \{1, \dots, N\}
\operatorname{sort}_r[\mathbf{z} \in \mathbb{R}^N] = z_{a_r} where
    \mathbf{a} = \operatorname{argsort}[\mathbf{z}]

% The K largest, from the greatest down. If they are few, each is the best of those that come after the one before it.
\operatorname{argtopk}[\mathbf{z} \in \mathbb{R}^N, K] = \mathbf{c} where
    \mathrm{last} = z_K  % which refuses a K beyond N
    a_1 = \operatorname{argmax}_j z_j
    a_r = \operatorname{argmax}_{j : z_j < z_{a_{r-1}} \lor (z_j = z_{a_{r-1}} \land j > a_{r-1})} z_j \quad r \in \{2, 3, \dots, K\}
    \mathbf{b} = \operatorname{argsort}[-\mathbf{z}]
    c_r = \begin{cases} a_r & K \le 32 \\ b_r & \text{otherwise} \end{cases} \quad r \in \{1, \dots, K\}
\operatorname{topk}_r[\mathbf{z} \in \mathbb{R}^N, K] = z_{a_r} where
    \mathbf{a} = \operatorname{argtopk}[\mathbf{z}, K]

% What FFT computes. Claims read it so.
\operatorname{fourier sum}[\mathbf{z} \in \mathbb{R}^N] = \mathbf{y} where
    y_k = \sum_j z_j \exp[-2 \pi \imath \, ((j - 1) (k - 1) \bmod N) / N] \quad k \in \{1, \dots, N\}
\operatorname{IFFT}[\mathbf{z} \in \mathbb{R}^N] = \frac{1}{N} \operatorname{conj}[\operatorname{FFT}[\operatorname{conj}[\mathbf{z}]]]

% How derivations read the factors that LAPACK computes. Claims read the last so too.
\operatorname{cholesky by columns}[\mathbf{S} \in \mathbb{R}^{N \times N}] = \mathbf{C}^\top where
    for n \in \{1, \dots, N\}, m \in \{1, \dots, N\}:
        R_{nm} = \frac{S_{mn} + S_{nm}}{2} - \sum_{k=1}^{n-1} C_{km} C_{kn}
        C_{nm} = \begin{cases} R_{nm} / \sqrt{R_{nn}} & m \ge n \\ 0 & \text{otherwise} \end{cases}
\operatorname{gram schmidt}[\mathbf{A} \in \mathbb{R}^{M \times N}] = \mathbf{q}^\top where
    for n \in \{1, \dots, N\}:
        \mathbf{u}_n = \mathbf{A}_{:,n} - \sum_{k=1}^{n-1} (\mathbf{q}_k \cdot \mathbf{A}_{:,n}) \mathbf{q}_k
        \mathbf{q}_n = \begin{cases} \mathbf{u}_n / \|\mathbf{u}_n\| & n \le M \end{cases}
\operatorname{polar by singular vectors}[\mathbf{A}]
    = \operatorname{left singular vectors}[\mathbf{A}] \operatorname{right singular vectors}[\mathbf{A}]^\top

% How derivations read the spectral radius: as ‖Aᵏ‖^(1/k), at k = 2⁵⁰.
\operatorname{gelfand limit}[\mathbf{A} \in \mathbb{R}^{N \times N}] = \prod_{s=0}^{50} r_s^{2^{-s}} where
    \mathbf{P}_0 = \mathbf{A}
    r_s = \|\mathbf{P}_s\|_F \quad s \in \{0, \dots, 50\}
    \mathbf{P}_{s+1} = \begin{cases} (\mathbf{P}_s / r_s)^2 & r_s > 0 \\ 0 & \text{otherwise} \end{cases} \quad s \in \{0, \dots, 49\}
