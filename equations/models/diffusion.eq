% A denoising diffusion model of a ring of clusters in the plane; `sample` draws points.
train with steps = 4000, batch-size = 128
import optimisers

% The data: M equally likely normal clusters of deviation s, evenly spaced on a circle of radius 2.
size M = 6
const s = 0.2
examples i \in \{1, \dots, I\}
random c_i \in [M] \sim \operatorname{Uniform}
random \boldsymbol{\nu}_i \in \mathbb{R}^2 \sim \mathcal{N}(0, 1)
\mathbf{x}_i = 2 \begin{bmatrix} \cos[2 \pi c_i / M] \\ \sin[2 \pi c_i / M] \end{bmatrix} + s \boldsymbol{\nu}_i

% T levels of noise, H hidden units. The rate falls from η to a hundredth of that by step S.
size T = 50, H = 64
const \eta = 0.01, S = 4000

% Level t adds noise of variance β_t. A fraction α_t of the data's variance is left after it.
for t \in \{1, \dots, T\}:
    \beta_t = 0.001 + \frac{20 t^2}{T^3}
    \alpha_t = \prod_{r=1}^{t} (1 - \beta_r)

% The network guesses the noise in a point. It is told the level as a fraction of T.
param \mathbf{A} \in \mathbb{R}^{H \times 2}
param \mathbf{a}, \mathbf{a}' \in \mathbb{R}^H \sim \mathcal{N}(0, 1)
param \mathbf{B} \in \mathbb{R}^{H \times H}
param \mathbf{b} \in \mathbb{R}^H
param \mathbf{C} \in \mathbb{R}^{2 \times H}
\operatorname{noise}[\mathbf{y}, r] = \mathbf{C} \operatorname{ReLU}[\mathbf{b} + \mathbf{B} \mathbf{h}] where
    \mathbf{h} = \operatorname{ReLU}[\mathbf{a} + r \mathbf{a}' + \mathbf{A} \mathbf{y}]

% Training jumps straight to one level for each example.
random k_i \in [T] \sim \operatorname{Uniform}
random \boldsymbol{\epsilon}_i \in \mathbb{R}^2 \sim \mathcal{N}(0, 1)
\tilde{\mathbf{x}} = \sqrt{\alpha_{k_i}} \, \mathbf{x}_i + \sqrt{1 - \alpha_{k_i}} \, \boldsymbol{\epsilon}_i
L = \frac{1}{I} \sum_{i=1}^{I} \|\operatorname{noise}[\tilde{\mathbf{x}}, k_i / T] - \boldsymbol{\epsilon}_i\|^2
minimize L with \operatorname{Adam}[\alpha = \operatorname{WarmupCosine}[t, \eta, \eta / 100, 20, S]]

% Sampling walks down through every level, from pure noise.
random \boldsymbol{\omega}_i \in \mathbb{R}^2 \sim \mathcal{N}(0, 1)
\mathbf{z}_T = \boldsymbol{\omega}_i
for t \in \{1, \dots, T\}:
    random \boldsymbol{\xi}_{it} \in \mathbb{R}^2 \sim \mathcal{N}(0, 1)
    \mathbf{m}_t = \frac{1}{\sqrt{1 - \beta_t}} \left(\mathbf{z}_t - \frac{\beta_t}{\sqrt{1 - \alpha_t}} \operatorname{noise}[\mathbf{z}_t, t / T]\right)
    \mathbf{z}_{t-1} = \mathbf{m}_t + \sqrt{\beta_t} \, \boldsymbol{\xi}_{it}
\mathrm{sample} = \mathbf{m}_1
