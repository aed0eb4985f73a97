% Estimates that have a closed form.

size D
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^D

section ridge
% System: Least squares / pseudo-inverse
% System: Ridge
% System: Spectral shrinkage
% Of all the best fits, w is the shortest. A penalty λ shrinks it most along the directions of least curvature.
const \lambda = 1
given y_i \in \mathbb{R}
\mathbf{H} = \sum_i \mathbf{x}_i \mathbf{x}_i^T
\mathbf{c} = \sum_i y_i \mathbf{x}_i
\mathbf{w} = \mathbf{H}^+ \mathbf{c}
\mathbf{w}_{\text{penalised}} = (\mathbf{H} + \lambda \mathbf{I})^{-1} \mathbf{c}
\mathbf{Q} = \operatorname{eigenvectors}[\mathbf{H}]
\mathbf{h} = \operatorname{eigenvalues}[\mathbf{H}]
\mathbf{w}_{\text{shrunk}} = \mathbf{Q} \operatorname{diag}\left[\frac{\mathbf{h}}{\mathbf{h} + \lambda}\right] \mathbf{Q}^T \mathbf{w}

section gaussian
% System: Gaussian fit, density, conditioning, product
% The likeliest normal distribution; that of the last entry given the others; its product with a standard normal.
\boldsymbol{\mu} = \frac{1}{I} \sum_i \mathbf{x}_i
\boldsymbol{\Sigma} = \frac{1}{I} \sum_i (\mathbf{x}_i - \boldsymbol{\mu}) (\mathbf{x}_i - \boldsymbol{\mu})^T
p_i = \mathcal{N}(\mathbf{x}_i; \boldsymbol{\mu}, \boldsymbol{\Sigma})

\mathbf{k} = (\boldsymbol{\Sigma}_{1:D-1, 1:D-1})^{-1} \boldsymbol{\Sigma}_{1:D-1, D}
m_i = \mu_D + \mathbf{k}^T [\mathbf{x}_i - \boldsymbol{\mu}]_{1:D-1}
v = \Sigma_{DD} - \mathbf{k}^T \boldsymbol{\Sigma}_{1:D-1, D}

\boldsymbol{\Sigma}' = (\boldsymbol{\Sigma}^{-1} + \mathbf{I})^{-1}
\boldsymbol{\mu}' = \boldsymbol{\Sigma}' \boldsymbol{\Sigma}^{-1} \boldsymbol{\mu}

section pca
% System: PCA / Eckart-Young
% System: Probabilistic PCA
% No K dimensions reconstruct the data better than the leading eigenvectors. The likeliest model x = μ + Wz + noise
% has the same directions, and gives the noise the mean variance v of the others.
size K = 2
\boldsymbol{\mu} = \frac{1}{I} \sum_i \mathbf{x}_i
\boldsymbol{\Sigma} = \frac{1}{I} \sum_i (\mathbf{x}_i - \boldsymbol{\mu}) (\mathbf{x}_i - \boldsymbol{\mu})^T
\boldsymbol{\lambda} = \operatorname{eigenvalues}[\boldsymbol{\Sigma}]
\mathbf{U} = [\operatorname{eigenvectors}[\boldsymbol{\Sigma}]]_{:, 1:K}
\mathbf{z}_i = \mathbf{U}^T (\mathbf{x}_i - \boldsymbol{\mu})
\hat{\mathbf{x}}_i = \boldsymbol{\mu} + \mathbf{U} \mathbf{z}_i

v = \frac{1}{D - K} \sum_{d=K+1}^{D} \lambda_d
\mathbf{W} = \mathbf{U} \operatorname{diag}\left[\sqrt{\boldsymbol{\lambda}_{1:K} - v}\right]
\mathbf{C} = \mathbf{W} \mathbf{W}^T + v \mathbf{I}

section discriminator
% System: Optimal discriminator
% Between normal data and normal samples, the best discriminator has a formula. Maximising the value at each x finds it.
given \boldsymbol{\mu} \in \mathbb{R}^D
p_i = \mathcal{N}(\mathbf{x}_i; \boldsymbol{\mu}, 1)
q_i = \mathcal{N}(\mathbf{x}_i; \mathbf{0}, 1)
d_i = \frac{p_i}{p_i + q_i}
\hat{d}_i = \operatorname{sig}\left[\operatorname{argmax}_{a \in \mathbb{R}} (p_i \log \operatorname{sig}[a] + q_i \log \operatorname{sig}[-a])\right]
