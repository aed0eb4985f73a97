% A normalising flow of affine couplings, on a ring of clusters in the plane; `sample` draws points.
train with steps = 20000, batch-size = 128
import optimisers

% The data: M equally likely normal clusters of deviation s, evenly spaced on a circle of radius 2.
size M = 6
const s = 0.2
examples i \in \{1, \dots, I\}
random c_i \in [M] \sim \operatorname{Uniform}
random \boldsymbol{\nu}_i \in \mathbb{R}^2 \sim \mathcal{N}(0, 1)
\mathbf{x}_i = 2 \begin{bmatrix} \cos[2 \pi c_i / M] \\ \sin[2 \pi c_i / M] \end{bmatrix} + s \boldsymbol{\nu}_i

% K couplings, H hidden units. The rate falls from α to a hundredth of that by step S.
size K = 8, H = 32
const \alpha = 0.01, S = 20000

% Coupling k scales and shifts one coordinate by functions of the other. Each starts as the identity.
for k \in \{1, \dots, K\}:
    param \mathbf{w}_k, \mathbf{b}_k \in \mathbb{R}^H \sim \mathcal{N}(0, 2)
    param \mathbf{p}_k, \mathbf{q}_k \in \mathbb{R}^H = 0
    \operatorname{logscale}_k[a] = \tanh\left[\sum_j p_{kj} \tanh[b_{kj} + w_{kj} a]\right]
    \operatorname{shift}_k[a] = \sum_j q_{kj} \tanh[b_{kj} + w_{kj} a]

% From data to noise. The point after k couplings is (u_k, u_{k+1}), so the coordinates take turns.
u_0 = x_1
u_1 = x_2
for k \in \{1, \dots, K\}:
    d_k = \operatorname{logscale}_k[u_k]
    u_{k+1} = u_{k-1} \exp[d_k] + \operatorname{shift}_k[u_k]
\mathrm{logdensity} = \log[\mathcal{N}(u_K; 0, 1) \, \mathcal{N}(u_{K+1}; 0, 1)] + \sum_k d_k

% From noise to data: the same couplings, undone in reverse order.
random \mathbf{z}_i \in \mathbb{R}^2 \sim \mathcal{N}(0, 1)
v_K = z_1
v_{K+1} = z_2
v_{k-1} = (v_{k+1} - \operatorname{shift}_k[v_k]) \exp[-\operatorname{logscale}_k[v_k]] \quad k \in \{1, \dots, K\}
\mathrm{sample} = \begin{bmatrix} v_0 \\ v_1 \end{bmatrix}

L = -\frac{1}{I} \sum_{i=1}^{I} \mathrm{logdensity}
minimize L with \operatorname{ClippedAdamW}[\alpha = \operatorname{WarmupCosine}[t, \alpha, \alpha / 100, 100, S]]
