% A decoder-only transformer that predicts the next character of a text file given by --data.
train with steps = 2000, batch-size = 12
import layers
import optimisers

% V characters, a context of N, K layers of width D with H heads. A text file sets V.
size V = 65, N = 64, K = 4, D = 128, H = 4
size Q = D / H, F = 4D
% The rate peaks at α after S_warm steps and has fallen to a tenth by S_end. τ is the temperature of sampling.
const \alpha = 0.002, \lambda = 0.1, S_{\text{warm}} = 100, S_{\text{end}} = 2000, \tau = 0.8

examples i \in \{1, \dots, I\}
given x_{in}, y_{in} \in [V] \quad n \in \{1, \dots, N\}

% E both embeds the characters and scores them at the end.
param \mathbf{E} \in \mathbb{R}^{V \times D} \sim \mathcal{N}(0, 0.02^2)
param \mathbf{P} \in \mathbb{R}^{N \times D} \sim \mathcal{N}(0, 0.02^2)
param \boldsymbol{\gamma}_{\text{out}} \in \mathbb{R}^D = 1
for l \in \{1, \dots, K\}:
    param \mathbf{W}_{ql}, \mathbf{W}_{kl}, \mathbf{W}_{vl} \in \mathbb{R}^{H \times Q \times D} \sim \mathcal{N}(0, 0.02^2)
    param \mathbf{A}_l \in \mathbb{R}^{F \times D} \sim \mathcal{N}(0, 0.02^2)
    % The 2K maps that write to the residual stream start smaller, so that its variance does not grow with depth.
    param \mathbf{W}_{ol} \in \mathbb{R}^{D \times H \times Q} \sim \mathcal{N}\left(0, \frac{0.02^2}{2K}\right)
    param \mathbf{B}_l \in \mathbb{R}^{D \times F} \sim \mathcal{N}\left(0, \frac{0.02^2}{2K}\right)
    param \boldsymbol{\gamma}_l, \boldsymbol{\gamma}'_l \in \mathbb{R}^D = 1

\mathbf{z}_{0n} = \mathbf{E}_{x_n} + \mathbf{P}_n
for l \in \{1, \dots, K\}, n \in \{1, \dots, N\}:
    \mathbf{u}_{ln} = \boldsymbol{\gamma}_l \odot \operatorname{LayerNorm}[\mathbf{z}_{l-1,n}]
    for h \in \{1, \dots, H\}:
        \mathbf{q}_{lhn} = \mathbf{W}_{qlh} \mathbf{u}_{ln}
        \mathbf{k}_{lhn} = \mathbf{W}_{klh} \mathbf{u}_{ln}
        \mathbf{v}_{lhn} = \mathbf{W}_{vlh} \mathbf{u}_{ln}
        s_{lhnm} = \begin{cases} \frac{\mathbf{q}_{lhn}^T \mathbf{k}_{lhm}}{\sqrt{Q}} & m \le n \\ -\infty & \text{otherwise} \end{cases}
        \mathbf{a}_{lhn} = \operatorname{softmax}[\mathbf{s}_{lhn}]
        \mathbf{o}_{lhn} = \sum_m a_{lhnm} \mathbf{v}_{lhm}
    r_{lnd} = z_{l-1,n,d} + \sum_{h,j} W_{oldhj} o_{lhnj}
    \mathbf{u}'_{ln} = \boldsymbol{\gamma}'_l \odot \operatorname{LayerNorm}[\mathbf{r}_{ln}]
    \mathbf{z}_{ln} = \mathbf{r}_{ln} + \mathbf{B}_l \operatorname{GELU}[\mathbf{A}_l \mathbf{u}'_{ln}]

for n \in \{1, \dots, N\}:
    \mathbf{f}_n = \mathbf{E} (\boldsymbol{\gamma}_{\text{out}} \odot \operatorname{LayerNorm}[\mathbf{z}_{Kn}])
    \mathbf{p}_n = \operatorname{softmax}[\mathbf{f}_n]
    \hat{y}_n = \operatorname{argmax}_c f_{nc}
    random \mathrm{sample}_{in} \in [V] \sim \operatorname{Categorical}(\operatorname{softmax}[\mathbf{f}_n / \tau])

L = -\frac{1}{I N} \sum_{i=1}^{I} \sum_{n=1}^{N} \log p_{n, y_n}
minimize L with \operatorname{ClippedAdamW}[\gamma = 0.99, \lambda = \lambda,
    \alpha = \operatorname{WarmupCosine}[t, \alpha, \alpha / 10, S_{\text{warm}}, S_{\text{end}}]]
report \mathrm{loss} = L
