% What every file knows without an import. These are written naively: the compiler stabilises them as it does yours.

% Functions of one number.
\operatorname{sig}[z] = \frac{1}{1 + \exp[-z]}
\sigma[z] = \operatorname{sig}[z]
\operatorname{softplus}[z] = \log[1 + \exp[z]]
\operatorname{ReLU}[z] = \max(0, z)
\operatorname{GELU}[z] = \frac{z}{2} \left(1 + \operatorname{erf}\left[\frac{z}{\sqrt{2}}\right]\right)
\tan[z] = \frac{\sin[z]}{\cos[z]}
\sinh[z] = \frac{\operatorname{expm1}[z] - \operatorname{expm1}[-z]}{2}
\cosh[z] = \frac{\exp[z] + \exp[-z]}{2}
\arcsin[z] = 2 \arctan\left[\frac{z}{1 + \sqrt{1 - z^2}}\right]
\arccos[z] = \frac{\pi}{2} - \arcsin[z]
\Gamma[z] = \exp[\operatorname{lgamma}[z]] \cdot \begin{cases} 1 & z > 0 \\ \operatorname{sign}[\sin[\pi z]] & \text{otherwise} \end{cases}
\operatorname{factorial}[n] = \Gamma[n + 1]
\operatorname{binomial coefficient}[n, k] = \begin{cases}
    \exp[\operatorname{lgamma}[n + 1] - \operatorname{lgamma}[k + 1] - \operatorname{lgamma}[n - k + 1]] & 0 \le k \le n \\
    0 & k = \lfloor k \rfloor \land k < 0 \\
    (-1)^{k - \lfloor n \rfloor - 1} \frac{\sin[\pi (n - \lfloor n \rfloor)]}{\pi} \exp[\operatorname{lgamma}[n + 1] + \operatorname{lgamma}[k - n] - \operatorname{lgamma}[k + 1]] & k = \lfloor k \rfloor \land n \ge 0 \\
    (-1)^k \exp[\operatorname{lgamma}[k - n] - \operatorname{lgamma}[k + 1] - \operatorname{lgamma}[-n]] & k = \lfloor k \rfloor
\end{cases}

% Functions of vectors and matrices.
\operatorname{softmax}_k[\mathbf{z} \in \mathbb{R}^K] = \frac{\exp[z_k]}{\sum_j \exp[z_j]}
\operatorname{colsoftmax}_{mn}[\mathbf{Z} \in \mathbb{R}^{M \times N}] = \frac{\exp[Z_{mn}]}{\sum_j \exp[Z_{jn}]}
\operatorname{rowsoftmax}_{mn}[\mathbf{Z} \in \mathbb{R}^{M \times N}] = \frac{\exp[Z_{mn}]}{\sum_j \exp[Z_{mj}]}
\operatorname{tr}[\mathbf{A} \in \mathbb{R}^{N \times N}] = \sum_j A_{jj}
\operatorname{Tr}[\mathbf{A}] = \operatorname{tr}[\mathbf{A}]
\operatorname{trace}[\mathbf{A}] = \operatorname{tr}[\mathbf{A}]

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

% The step behind an argmin over real numbers: Newton's, with each curvature made positive. It leaves a saddle along a
% direction of negative curvature. H is scaled by its diagonal, so that the units of the entries of z do not matter.
\operatorname{descent direction}[\mathbf{z}, \mathbf{g}, \mathbf{H} \in \mathbb{R}^{N \times N}]
    = \frac{\mathbf{d}}{\max\left(1, \frac{\|\mathbf{d}\|}{10^4 (1 + \|\mathbf{z}\|)}\right)} where
    s_j = \begin{cases} |H_{jj}|^{-1/2} & |H_{jj}| > 10^{-30} \\ 1 & \text{otherwise} \end{cases}
    S_{mn} = s_m s_n (H_{mn} + H_{nm}) / 2
    \boldsymbol{\lambda} = \operatorname{eigenvalues}[\mathbf{S}]
    \mathbf{V} = \operatorname{eigenvectors}[\mathbf{S}]
    \mathbf{c} = \mathbf{V}^\top (\mathbf{s} \odot \mathbf{g}) / \max(|\boldsymbol{\lambda}|, 10^{-7})
    u_j = \begin{cases} c_j & \lambda_j > -10^{-5} \\ \min(c_j, -1) & c_j < 0 \\ \max(c_j, 1) & \text{otherwise} \end{cases}
    \mathbf{d} = -\mathbf{s} \odot \mathbf{V} \mathbf{u}
% Armijo's choice among the lengths 4^(1 − s), at which the objective E is F_s. Near the end E cannot tell them apart.
\operatorname{step length}[\mathbf{z}, \mathbf{d}, \mathbf{g}, E, \mathbf{F}] = \begin{cases}
    1 & \|\mathbf{z}\|^2 + \|\mathbf{d}\|^2 / 1024 = \|\mathbf{z}\|^2 \lor E + (F_1 - E) / 32 = E \\
    a & a > 0 \end{cases} where
    a = \max_{s : F_s \le E + 4^{1 - s} (\mathbf{g} \cdot \mathbf{d}) / 100} 4^{1 - s}

% The changes of variable behind \int, from the line to (0, 1), to (0, ∞) and to itself, with their derivatives.
\operatorname{interval node}[u] = \operatorname{sig}[\pi \sinh[u]]
\operatorname{interval weight}[u] = \pi \cosh[u] \operatorname{interval node}[u] \operatorname{interval node}[-u]
\operatorname{ray node}[u] = \exp[\pi \sinh[u]]
\operatorname{ray weight}[u] = \pi \cosh[u] \operatorname{ray node}[u]
\operatorname{line node}[u] = \sinh\left[\frac{\pi}{2} \sinh[u]\right]
\operatorname{line weight}[u] = \frac{\pi}{2} \cosh[u] \cosh\left[\frac{\pi}{2} \sinh[u]\right]

% The densities behind \mathcal{N}(x; \mu, v) and the rest. That of a tensor is the product over its elements.
\operatorname{normal density}[x, \mu, v] = \exp\left[-\frac{(x - \mu)^2}{2 v} - \frac{1}{2} \log[2 \pi v]\right]
\operatorname{correlated normal density}[\mathbf{d} \in \mathbb{R}^N, \boldsymbol{\Sigma}]
    = \exp\left[-\frac{1}{2} \left(\mathbf{d}^T \boldsymbol{\Sigma}^{-1} \mathbf{d} + \log \det \boldsymbol{\Sigma} + N \log[2 \pi]\right)\right]
\operatorname{uniform density}[x, a, b] = \frac{\mathbb{I}[a \le x \le b]}{b - a}
\operatorname{bernoulli density}[x, p] = p^x (1 - p)^{1 - x}
\operatorname{categorical density}[y, \boldsymbol{\lambda} \in \mathbb{R}^K] = \lambda_y
\operatorname{poisson density}[k, \lambda] = \lambda^k \exp[-\lambda - \operatorname{lgamma}[k + 1]]

% The divergences behind D_{KL}. That of a tensor is the sum over its elements.
\operatorname{normal divergence}[a, u, b, v] = \frac{1}{2} \left(\frac{u + (a - b)^2}{v} - 1 + \log[v] - \log[u]\right)
\operatorname{correlated normal divergence}[\mathbf{d} \in \mathbb{R}^N, \mathbf{A}, \mathbf{B}]
    = \frac{1}{2} \left(\operatorname{tr}[\mathbf{B}^{-1} \mathbf{A}] - N + \mathbf{d}^T \mathbf{B}^{-1} \mathbf{d} + \log \det \mathbf{B} - \log \det \mathbf{A}\right)
\operatorname{uniform divergence}[a, b, c, d] = \begin{cases} \log \frac{d - c}{b - a} & c \le a \land b \le d \\ \infty & \text{otherwise} \end{cases}
\operatorname{categorical divergence}[p, q] = p \log \frac{p}{q}
\operatorname{bernoulli divergence}[p, q] = p \log \frac{p}{q} + (1 - p) \log \frac{1 - p}{1 - q}
\operatorname{poisson divergence}[p, q] = q - p + p \log \frac{p}{q}

rule \operatorname{SGD}[\alpha = 0.01]:
    \phi \leftarrow \phi - \alpha \frac{\partial L}{\partial \phi}

rule \operatorname{Momentum}[\alpha = 0.01, \beta = 0.9]:
    state \mathbf{m} = 0
    \mathbf{m} \leftarrow \beta \mathbf{m} + (1 - \beta) \frac{\partial L}{\partial \phi}
    \phi \leftarrow \phi - \alpha \mathbf{m}

rule \operatorname{Adam}[\alpha = 0.001, \beta = 0.9, \gamma = 0.999, \epsilon = 10^{-8}]:
    state \mathbf{m} = 0
    state \mathbf{v} = 0
    \mathbf{m} \leftarrow \beta \mathbf{m} + (1 - \beta) \frac{\partial L}{\partial \phi}
    \mathbf{v} \leftarrow \gamma \mathbf{v} + (1 - \gamma) \left(\frac{\partial L}{\partial \phi}\right)^2
    \tilde{\mathbf{m}} = \frac{\mathbf{m}}{1 - \beta^{t+1}}
    \tilde{\mathbf{v}} = \frac{\mathbf{v}}{1 - \gamma^{t+1}}
    \phi \leftarrow \phi - \alpha \frac{\tilde{\mathbf{m}}}{\sqrt{\tilde{\mathbf{v}}} + \epsilon}
