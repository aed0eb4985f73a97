% A variational autoencoder of 8×8 handwritten digits; `sample` draws new ones.
% System: VAE, reparameterisation
train with data = digits, steps = 4000, batch-size = 100

% Images of side N, H hidden units, Z latent variables.
size N = 8, H = 128, Z = 8
const \alpha = 0.003

examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in [0, 1]^{N \times N}

% The encoder gives the mean and the variances of q(z | x).
param \mathbf{A} \in \mathbb{R}^{H \times N^2}
param \mathbf{a} \in \mathbb{R}^H
param \mathbf{B}, \mathbf{C} \in \mathbb{R}^{Z \times H}
param \mathbf{b}, \mathbf{c} \in \mathbb{R}^Z
\mathbf{h} = \operatorname{ReLU}[\mathbf{a} + \mathbf{A} \operatorname{flatten}[\mathbf{x}_i]]
\boldsymbol{\mu} = \mathbf{b} + \mathbf{B} \mathbf{h}
\mathbf{v} = \exp[\mathbf{c} + \mathbf{C} \mathbf{h}]

% The decoder gives each pixel's probability of ink.
param \mathbf{U} \in \mathbb{R}^{H \times Z}
param \mathbf{u} \in \mathbb{R}^H
param \mathbf{W} \in \mathbb{R}^{N \times N \times H} \sim \mathcal{N}(0, 1 / H)
param \mathbf{w} \in \mathbb{R}^{N \times N} = 0
\operatorname{decode}[\mathbf{z}] = \mathbf{P} where
    \mathbf{g} = \operatorname{ReLU}[\mathbf{u} + \mathbf{U} \mathbf{z}]
    P_{mn} = \operatorname{sig}\left[w_{mn} + \sum_j W_{mnj} g_j\right]

random \boldsymbol{\epsilon}_i \in \mathbb{R}^Z \sim \mathcal{N}(0, 1)
\hat{\mathbf{x}} = \operatorname{decode}[\boldsymbol{\mu} + \sqrt{\mathbf{v}} \odot \boldsymbol{\epsilon}_i]
\mathrm{sample} = \operatorname{decode}[\boldsymbol{\epsilon}_i]

% The negative evidence lower bound, in nats for each image.
report \mathrm{reconstruction} = -\frac{1}{I} \sum_{i,m,n} \left(x_{mn} \log[\hat{x}_{mn}] + (1 - x_{mn}) \log[1 - \hat{x}_{mn}]\right)
report \mathrm{divergence} = \frac{1}{2 I} \sum_{i,j} \left(\mu_j^2 + v_j - 1 - \log[v_j]\right)
L = \mathrm{reconstruction} + \mathrm{divergence}
minimize L with \operatorname{Adam}[\alpha = \alpha]
report \mathrm{loss} = L
