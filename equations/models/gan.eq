% A generative adversarial network of a ring of clusters in the plane; `sample` draws points.
train with steps = 20000, batch-size = 128
import layers
import optimisers

% The data: M equally likely normal clusters of deviation s, evenly spaced on a circle of radius 2.
size M = 6
const s = 0.2
examples i \in \{1, \dots, I\}
random c_i \in [M] \sim \operatorname{Uniform}
random \boldsymbol{\nu}_i \in \mathbb{R}^2 \sim \mathcal{N}(0, 1)
\mathbf{x}_i = 2 \begin{bmatrix} \cos[2 \pi c_i / M] \\ \sin[2 \pi c_i / M] \end{bmatrix} + s \boldsymbol{\nu}_i

% Z latent variables, H hidden units. The rates fall from α to a hundredth of that by step S. λ weighs the gradient penalty.
size Z = 4, H = 64
const \alpha = 0.003, S = 20000, \lambda = 0.05

% The generator.
param \mathbf{A} \in \mathbb{R}^{H \times Z}
param \mathbf{B} \in \mathbb{R}^{H \times H}
param \mathbf{C} \in \mathbb{R}^{2 \times H}
param \mathbf{a}, \mathbf{b} \in \mathbb{R}^H
random \mathbf{z}_i \in \mathbb{R}^Z \sim \mathcal{N}(0, 1)
\mathrm{sample} = \mathbf{C} \operatorname{LeakyReLU}[\mathbf{b} + \mathbf{B} \operatorname{LeakyReLU}[\mathbf{a} + \mathbf{A} \mathbf{z}_i]]

% The discriminator gives the log-odds that a point is real.
param \mathbf{U} \in \mathbb{R}^{H \times 2}
param \mathbf{V} \in \mathbb{R}^{H \times H}
param \mathbf{u}, \mathbf{v}, \mathbf{w} \in \mathbb{R}^H \sim \mathcal{N}(0, 1 / H)
f[\mathbf{y}] = \mathbf{w}^T \operatorname{LeakyReLU}[\mathbf{v} + \mathbf{V} \operatorname{LeakyReLU}[\mathbf{u} + \mathbf{U} \mathbf{y}]]
r = f[\mathbf{x}_i]
g = f[\mathrm{sample}]

% A penalty on the discriminator's slope at real points damps the game's oscillation.
L = \frac{1}{I} \sum_{i=1}^{I} \left(\lambda \left\|\frac{\partial r}{\partial \mathbf{x}_i}\right\|^2 - \log[\sigma(r)] - \log[1 - \sigma(g)]\right)
G = -\frac{1}{I} \sum_{i=1}^{I} \log[\sigma(g)]

minimize L over \mathbf{U}, \mathbf{V}, \mathbf{u}, \mathbf{v}, \mathbf{w}
    with \operatorname{Adam}[\alpha = \operatorname{WarmupCosine}[t, \alpha, \alpha / 100, 20, S], \beta = 0.5]
minimize G over \mathbf{A}, \mathbf{B}, \mathbf{C}, \mathbf{a}, \mathbf{b}
    with \operatorname{Adam}[\alpha = \operatorname{WarmupCosine}[t, \alpha, \alpha / 100, 20, S], \beta = 0.5]
