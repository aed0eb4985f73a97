% A two-layer graph attention network that classifies nodes (give it --data cora.npz).
train with steps = 1000, stop-on = val_loss, patience = 100

size N, F, H = 8, D = 8, C = 7
const p = 0.6
const \lambda = 0.0005

given \mathbf{X} \in \mathbb{R}^{N \times F}
given \mathbf{A} \in \operatorname{Graph}(N)
given \mathbf{y} \in [C]^N
given \mathbf{m}_{\text{fit}}, \mathbf{m}_{\text{val}}, \mathbf{m}_{\text{held}} \in \{0, 1\}^N

param \mathbf{W} \in \mathbb{R}^{F \times H \times D} \sim \mathcal{N}\left(0, \frac{2}{F + D}\right)
param \mathbf{a}, \mathbf{b} \in \mathbb{R}^{H \times D} \sim \mathcal{N}\left(0, \frac{2}{D + 1}\right)
param \mathbf{V} \in \mathbb{R}^{H \times D \times C} \sim \mathcal{N}\left(0, \frac{2}{H D + C}\right)
param \mathbf{a}', \mathbf{b}' \in \mathbb{R}^C \sim \mathcal{N}\left(0, \frac{2}{C + 1}\right)

% Dropout acts on each layer's input and on its attention weights, and only while training.
random \mathbf{R} \in \{0, 1\}^{N \times F} \sim \operatorname{Bernoulli}(1 - p)
random \mathbf{R}' \in \{0, 1\}^{N \times H \times D} \sim \operatorname{Bernoulli}(1 - p)
random \mathbf{S} \in \{0, 1\}^{N \times N \times H} \sim \operatorname{Bernoulli}(1 - p)
random \mathbf{S}' \in \{0, 1\}^{N \times N} \sim \operatorname{Bernoulli}(1 - p)
\operatorname{drop}[z, r] = \begin{cases} \frac{r z}{1 - p} & \mathrm{training} \\ z & \text{otherwise} \end{cases}

\operatorname{ELU}[z] = \begin{cases} z & z > 0 \\ \exp[z] - 1 & \text{otherwise} \end{cases}
\operatorname{LeakyReLU}[z] = \max(0.2 z, z)
\operatorname{ne}[n] = \{m : A_{mn} \ne 0 \lor m = n\}
\tilde{X}_{nf} = \frac{X_{nf}}{\max(10^{-12}, \sum_g |X_{ng}|)}

% The first layer has H heads. Each node attends to its neighbours and to itself.
u_{nhd} = \sum_f \operatorname{drop}[\tilde{X}_{nf}, R_{nf}] W_{fhd}
s_{nmh} = \operatorname{LeakyReLU}[(\sum_d a_{hd} u_{nhd}) + (\sum_d b_{hd} u_{mhd})]
\alpha_{nmh} = \frac{\exp[s_{nmh}]}{\sum_{k \in \operatorname{ne}[n]} \exp[s_{nkh}]}
z_{nhd} = \operatorname{ELU}\left[\sum_{m \in \operatorname{ne}[n]} \operatorname{drop}[\alpha_{nmh}, S_{nmh}] u_{mhd}\right]

% The second has one, which gives the logits.
u'_{nc} = \sum_{h,d} \operatorname{drop}[z_{nhd}, R'_{nhd}] V_{hdc}
s'_{nm} = \operatorname{LeakyReLU}[\mathbf{a}' \cdot \mathbf{u}'_n + \mathbf{b}' \cdot \mathbf{u}'_m]
\alpha'_{nm} = \frac{\exp[s'_{nm}]}{\sum_{k \in \operatorname{ne}[n]} \exp[s'_{nk}]}
\mathbf{z}'_n = \sum_{m \in \operatorname{ne}[n]} \operatorname{drop}[\alpha'_{nm}, S'_{nm}] \mathbf{u}'_m
\hat{y}_n = \operatorname{argmax}_c z'_{nc}

\operatorname{mean}[\mathbf{v}, \mathbf{w}] = \frac{\mathbf{w}^T \mathbf{v}}{\mathbf{w}^T \mathbf{1}}
\ell_n = -\log \operatorname{softmax}_{y_n}[\mathbf{z}'_n]
r_n = \mathbb{I}[\hat{y}_n = y_n]

\mathrm{penalty} = \|\operatorname{flatten}[\mathbf{W}]\|^2 + \|\operatorname{flatten}[\mathbf{V}]\|^2
    + \|\mathbf{a}\|_F^2 + \|\mathbf{b}\|_F^2 + \|\mathbf{a}'\|^2 + \|\mathbf{b}'\|^2
L = \operatorname{mean}[\boldsymbol{\ell}, \mathbf{m}_{\text{fit}}] + \frac{\lambda}{2} \mathrm{penalty}
minimize L with \operatorname{Adam}[\alpha = 0.005]
report \mathrm{val}_{\text{loss}} = \operatorname{mean}[\boldsymbol{\ell}, \mathbf{m}_{\text{val}}]
report \mathrm{held}_{\text{accuracy}} = \operatorname{mean}[\mathbf{r}, \mathbf{m}_{\text{held}}]
