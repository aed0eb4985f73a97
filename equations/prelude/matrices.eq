% Sorting, from the least up. Equal entries keep their order, and NaN comes last.
\operatorname{argsort}[\mathbf{z} \in \mathbb{R}^N] = \mathbf{a} where
    u_j = \begin{cases} z_j & z_j = z_j \\ \infty & \text{otherwise} \end{cases}
    p_j = \sum_k \mathbb{I}[u_k < u_j \lor (u_k = u_j \land k \le j)]
    a_r = \operatorname{argmax}_j \mathbb{I}[p_j = r] \quad r \in \{1, \dots, N\}
\operatorname{sort}_r[\mathbf{z} \in \mathbb{R}^N] = z_{a_r} where
    \mathbf{a} = \operatorname{argsort}[\mathbf{z}]

% The K largest, from the greatest down. Each is the best of those that come after the one before it.
\operatorname{argtopk}[\mathbf{z} \in \mathbb{R}^N, K] = \mathbf{a} where
    \mathrm{last} = z_K  % which refuses a K beyond N
    a_1 = \operatorname{argmax}_j z_j
    a_r = \operatorname{argmax}_{j : z_j < z_{a_{r-1}} \lor (z_j = z_{a_{r-1}} \land j > a_{r-1})} z_j \quad r \in \{2, 3, \dots, K\}
\operatorname{topk}_r[\mathbf{z} \in \mathbb{R}^N, K] = z_{a_r} where
    \mathbf{a} = \operatorname{argtopk}[\mathbf{z}, K]

% What FFT computes. Claims read it so.
\operatorname{fourier sum}[\mathbf{z} \in \mathbb{R}^N] = \mathbf{y} where
    y_k = \sum_j z_j \exp[-2 \pi \imath \, ((j - 1) (k - 1) \bmod N) / N] \quad k \in \{1, \dots, N\}
\operatorname{IFFT}[\mathbf{z} \in \mathbb{R}^N] = \frac{1}{N} \operatorname{conj}[\operatorname{FFT}[\operatorname{conj}[\mathbf{z}]]]

% Scaling and squaring, carried out on exp(A) - I so that small entries keep their digits.
\operatorname{expm}[\mathbf{A} \in \mathbb{R}^{N \times N}] = \mathbf{I} + \mathbf{E}_{20} where
    \mathbf{B} = \frac{\mathbf{A}}{2^{20}}
    \mathbf{E}_0 = \mathbf{B} + \frac{1}{2} \mathbf{B} (\mathbf{B} + \frac{1}{3} \mathbf{B} (\mathbf{B} + \frac{1}{4} \mathbf{B}^2))
    \mathbf{E}_s = 2 \mathbf{E}_{s-1} + \mathbf{E}_{s-1}^2 \quad s \in \{1, \dots, 20\}

% Repeated squaring turns AᵀA into the projection P on its leading eigenvectors. The norm's derivative needs no more.
\operatorname{spectral norm}[\mathbf{A}] = \|\mathbf{A} \operatorname{sg}[\mathbf{P}_{40}]\|_F where
    \mathbf{P}_0 = \mathbf{A}^T \mathbf{A}
    for s \in \{1, \dots, 40\}:
        r_s = \|\mathbf{P}_{s-1}\|_F
        \mathbf{Q}_s = \begin{cases} \mathbf{P}_{s-1} / r_s & r_s > 0 \\ 0 & \text{otherwise} \end{cases}
        \mathbf{P}_s = \begin{cases} \mathbf{Q}_s^2 & s < 40 \\ \mathbf{Q}_s & \text{otherwise} \end{cases}
