% The step behind an argmin over real numbers: Newton's, with each curvature made positive. It leaves a saddle along a
% direction of negative curvature. H is scaled by its diagonal, so that the units of the entries of z do not matter.
% A diagonal entry below h counts as none.
\operatorname{descent direction}[\mathbf{z}, \mathbf{g}, \mathbf{H} \in \mathbb{R}^{N \times N}, h]
    = \frac{\mathbf{d}}{\max\left(1, \frac{\|\mathbf{d}\|}{10^4 (1 + \|\mathbf{z}\|)}\right)} where
    s_j = \begin{cases} |H_{jj}|^{-1/2} & |H_{jj}| > h \\ 1 & \text{otherwise} \end{cases}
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
