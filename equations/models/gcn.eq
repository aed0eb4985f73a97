% A two-layer graph convolutional network that classifies nodes (give it --data cora.npz).
train with steps = 200

size N, F, H = 16, C = 7
const p = 0.5
const \lambda = 0.0005

given \mathbf{X} \in \mathbb{R}^{N \times F}
given \mathbf{A} \in \operatorname{Graph}(N)
given \mathbf{y} \in [C]^N
given \mathbf{m}_{\text{fit}}, \mathbf{m}_{\text{held}} \in \{0, 1\}^N

param \mathbf{W} \in \mathbb{R}^{F \times H} \sim \mathcal{N}\left(0, \frac{2}{F + H}\right)
param \mathbf{V} \in \mathbb{R}^{H \times C} \sim \mathcal{N}\left(0, \frac{2}{H + C}\right)

% Dropout keeps an entry with probability 1 - p, and only while training.
random \mathbf{R} \in \{0, 1\}^{N \times F} \sim \operatorname{Bernoulli}(1 - p)
random \mathbf{S} \in \{0, 1\}^{N \times H} \sim \operatorname{Bernoulli}(1 - p)
\operatorname{drop}[z, r] = \begin{cases} \frac{r z}{1 - p} & \mathrm{training} \\ z & \text{otherwise} \end{cases}

% Each node's features are scaled to sum to 1, and the adjacency matrix is normalised by degree.
\tilde{X}_{nf} = \frac{X_{nf}}{\max(10^{-12}, \sum_g |X_{ng}|)}
d_n = 1 + \sum_k A_{nk}
\mathbf{D} = \operatorname{diag}[\mathbf{d}]
\hat{\mathbf{A}} = \mathbf{D}^{-1/2} (\mathbf{A} + \mathbf{I}) \mathbf{D}^{-1/2}

\mathbf{Z} = \operatorname{ReLU}[\hat{\mathbf{A}} (\operatorname{drop}[\tilde{\mathbf{X}}, \mathbf{R}] \mathbf{W})]
\mathbf{P} = \operatorname{rowsoftmax}[\hat{\mathbf{A}} (\operatorname{drop}[\mathbf{Z}, \mathbf{S}] \mathbf{V})]
\hat{y}_n = \operatorname{argmax}_c P_{nc}

\operatorname{mean}[\mathbf{v}, \mathbf{w}] = \frac{\mathbf{w}^T \mathbf{v}}{\mathbf{w}^T \mathbf{1}}
\ell_n = -\log P_{n, y_n}
r_n = \mathbb{I}[\hat{y}_n = y_n]

L = \operatorname{mean}[\boldsymbol{\ell}, \mathbf{m}_{\text{fit}}] + \frac{\lambda}{2} \|\mathbf{W}\|_F^2
minimize L with \operatorname{Adam}[\alpha = 0.01]
report \mathrm{fit}_{\text{accuracy}} = \operatorname{mean}[\mathbf{r}, \mathbf{m}_{\text{fit}}]
report \mathrm{held}_{\text{accuracy}} = \operatorname{mean}[\mathbf{r}, \mathbf{m}_{\text{held}}]
