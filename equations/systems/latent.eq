% Autoencoders and latent-variable models.
train with steps = 2000

% The data have D numbers each, and their codes K.
size D, K = 2
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^D

section linear
% System: Linear autoencoder
% On centred data, the best code spans the K leading principal directions.
param \mathbf{C} \in \mathbb{R}^{K \times D}, \mathbf{W} \in \mathbb{R}^{D \times K}

\hat{\mathbf{x}} = \mathbf{W} \mathbf{C} \mathbf{x}_i
L = \frac{1}{2 I} \sum_i \|\mathbf{x}_i - \hat{\mathbf{x}}\|^2
minimize L with \operatorname{Adam}[\alpha = 0.02]

section sparse
% System: Deep / sparse autoencoder
% Each half has a hidden layer of H units. The penalty λ pulls the code towards 0.
size H = 16
const \lambda = 0.001
param \mathbf{A} \in \mathbb{R}^{H \times D}, \mathbf{C} \in \mathbb{R}^{K \times H}
param \mathbf{B} \in \mathbb{R}^{H \times K}, \mathbf{W} \in \mathbb{R}^{D \times H}
param \mathbf{a}, \mathbf{b} \in \mathbb{R}^H \sim \mathcal{N}(0, 1)
param \mathbf{w} \in \mathbb{R}^D

\mathbf{z} = \mathbf{C} \tanh[\mathbf{a} + \mathbf{A} \mathbf{x}_i]
\hat{\mathbf{x}} = \mathbf{w} + \mathbf{W} \tanh[\mathbf{b} + \mathbf{B} \mathbf{z}]
report \mathrm{error} = \frac{1}{2 I} \sum_i \|\mathbf{x}_i - \hat{\mathbf{x}}\|^2
L = \mathrm{error} + \frac{\lambda}{I} \sum_i \|\mathbf{z}\|_1
minimize L with \operatorname{Adam}[\alpha = 0.02]

section denoising
% System: Denoising autoencoder
% It learns the mean of the data, given a copy with noise of deviation σ.
const \sigma = 0.5
param \mathbf{C} \in \mathbb{R}^{K \times D}, \mathbf{W} \in \mathbb{R}^{D \times K}
param \mathbf{c} \in \mathbb{R}^K, \mathbf{w} \in \mathbb{R}^D
random \boldsymbol{\eta}_i \in \mathbb{R}^D \sim \mathcal{N}(0, \sigma^2)

\operatorname{restore}[\mathbf{y}] = \mathbf{w} + \mathbf{W} \tanh[\mathbf{c} + \mathbf{C} \mathbf{y}]
\hat{\mathbf{x}} = \operatorname{restore}[\mathbf{x}_i]
L = \frac{1}{2 I} \sum_i \|\mathbf{x}_i - \operatorname{restore}[\mathbf{x}_i + \boldsymbol{\eta}_i]\|^2
minimize L with \operatorname{Adam}[\alpha = 0.05 / (1 + t / 100)]

section contractive
% System: Contractive autoencoder
% The penalty λ on the encoder's Jacobian makes the code change little with the input.
const \lambda = 0.1
param \mathbf{C} \in \mathbb{R}^{K \times D}, \mathbf{W} \in \mathbb{R}^{D \times K}
param \mathbf{c} \in \mathbb{R}^K, \mathbf{w} \in \mathbb{R}^D

\mathbf{z} = \operatorname{sig}[\mathbf{c} + \mathbf{C} \mathbf{x}_i]
\hat{\mathbf{x}} = \mathbf{w} + \mathbf{W} \mathbf{z}
L = \frac{1}{I} \sum_i \left(\frac{1}{2} \|\mathbf{x}_i - \hat{\mathbf{x}}\|^2
    + \lambda \left\|\frac{\partial \mathbf{z}}{\partial \mathbf{x}_i}\right\|_F^2\right)
minimize L with \operatorname{Adam}[\alpha = 0.02]

section factors
% System: Factor analysis
% x = μ + W z + noise, with a standard normal z and the noise variances ψ. Each step is one of EM.
param \mathbf{W} \in \mathbb{R}^{D \times K}, \boldsymbol{\mu} \in \mathbb{R}^D
param \boldsymbol{\psi} \in \mathbb{R}_{>0}^D

\mathbf{C} = \mathbf{W} \mathbf{W}^T + \operatorname{diag}[\boldsymbol{\psi}]
report \mathrm{likelihood} = \frac{1}{I} \sum_i \log[\mathcal{N}(\mathbf{x}_i; \boldsymbol{\mu}, \mathbf{C})]

% The posterior of z has the mean m and the covariance V.
\mathbf{G} = \mathbf{W}^T \mathbf{C}^{-1}
\mathbf{m} = \mathbf{G} (\mathbf{x}_i - \boldsymbol{\mu})
\mathbf{V} = \mathbf{I} - \mathbf{G} \mathbf{W}

update:
    \boldsymbol{\mu} \leftarrow \frac{1}{I} \sum_i \mathbf{x}_i
    \mathbf{S} = \frac{1}{I} \sum_i (\mathbf{x}_i - \boldsymbol{\mu}) (\mathbf{x}_i - \boldsymbol{\mu})^T
    \mathbf{R} = \mathbf{G} \mathbf{S}
    \mathbf{W} \leftarrow \mathbf{R}^T (\mathbf{V} + \mathbf{R} \mathbf{G}^T)^{-1}
    \boldsymbol{\psi} \leftarrow \operatorname{diag}[\mathbf{S} - \mathbf{W} \mathbf{R}]

section beta
% System: Beta-VAE, disentangling penalties
% A linear encoder and decoder. β weighs each code's divergence from the prior, and λ the correlation of the codes.
const \beta = 4, \lambda = 0, \sigma = 0.5
param \mathbf{C} \in \mathbb{R}^{K \times D}, \mathbf{W} \in \mathbb{R}^{D \times K}
param \mathbf{c} \in \mathbb{R}^K
random \boldsymbol{\epsilon}_i \in \mathbb{R}^K \sim \mathcal{N}(0, 1)

\boldsymbol{\mu} = \mathbf{C} \mathbf{x}_i
\mathbf{v} = \exp[\mathbf{c}]
\mathbf{z} = \boldsymbol{\mu} + \sqrt{\mathbf{v}} \odot \boldsymbol{\epsilon}_i
\mathrm{sample} = \mathbf{W} \boldsymbol{\epsilon}_i

\mathbf{S} = \frac{1}{I} \sum_i \boldsymbol{\mu} \boldsymbol{\mu}^T
L = \lambda \left(\sum_{j,k : j \ne k} S_{jk}^2\right) - \frac{1}{I} \sum_i \left(\log[\mathcal{N}(\mathbf{x}_i; \mathbf{W} \mathbf{z}, \sigma^2)]
    - \beta \, D_{KL}[\mathcal{N}(\boldsymbol{\mu}, \mathbf{v}) \| \mathcal{N}(0, 1)]\right)
minimize L with \operatorname{Adam}[\alpha = 0.05 / (1 + t / 100)]

section deep
% System: Deep latent Gaussian model / deep VAE
% N layers each add noise of their own, from the top down. The encoder guesses all of it from x.
size N = 2
const \sigma = 0.5
for n \in \{1, \dots, N\}:
    param \mathbf{U}_n \in \mathbb{R}^{K \times K}, \mathbf{C}_n \in \mathbb{R}^{K \times D}, \mathbf{c}_n \in \mathbb{R}^K
    random \boldsymbol{\epsilon}_{in} \in \mathbb{R}^K \sim \mathcal{N}(0, 1)
param \mathbf{F}_n \in \mathbb{R}^{K \times K} \quad n \in \{1, \dots, N - 1\}
param \mathbf{W} \in \mathbb{R}^{D \times K}

\operatorname{decode}[\mathbf{Z}] = \mathbf{W} \mathbf{h}_1 where
    \mathbf{h}_N = \mathbf{U}_N \mathbf{Z}_N
    \mathbf{h}_n = \tanh[\mathbf{F}_n \mathbf{h}_{n+1}] + \mathbf{U}_n \mathbf{Z}_n \quad n \in \{1, \dots, N - 1\}
\mathrm{sample} = \operatorname{decode}[\boldsymbol{\epsilon}_i]

for n \in \{1, \dots, N\}:
    \boldsymbol{\mu}_n = \mathbf{C}_n \mathbf{x}_i
    \mathbf{z}_n = \boldsymbol{\mu}_n + \exp[\mathbf{c}_n / 2] \odot \boldsymbol{\epsilon}_{in}
\mathrm{ELBO} = \log[\mathcal{N}(\mathbf{x}_i; \operatorname{decode}[\mathbf{z}], \sigma^2)]
    - \sum_n D_{KL}[\mathcal{N}(\boldsymbol{\mu}_n, \exp[\mathbf{c}_n]) \| \mathcal{N}(0, 1)]
L = -\frac{1}{I} \sum_i \mathrm{ELBO}
minimize L with \operatorname{Adam}[\alpha = 0.05 / (1 + t / 100)]
