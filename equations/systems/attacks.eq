% Small changes of an input that change its class, and training against them.

size D, K = 3
const \epsilon = 0.1
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^D
given y_i \in [K]
param \mathbf{W} \in \mathbb{R}^{K \times D}
param \mathbf{b} \in \mathbb{R}^K

section linear
% System: Optimal linear perturbation
% The shortest way from the class y of a linear classifier to a boundary.
\mathbf{f} = \mathbf{W} \mathbf{x} + \mathbf{b}
c = \operatorname{argmin}_{k \ne y} \frac{f_y - f_k}{\|\mathbf{W}_k - \mathbf{W}_y\|}
\boldsymbol{\delta} = \frac{f_y - f_c}{\|\mathbf{W}_c - \mathbf{W}_y\|^2} (\mathbf{W}_c - \mathbf{W}_y)

section deepfool
% System: DeepFool
% The same step on a network's linearisation, 2% too far, until the class is no longer y.
size H = 8
param \mathbf{U} \in \mathbb{R}^{H \times D}
param \mathbf{V} \in \mathbb{R}^{K \times H}
F[\mathbf{z}] = \mathbf{W} \mathbf{z} + \mathbf{b} + \mathbf{V} \tanh[\mathbf{U} \mathbf{z}]
\operatorname{step}[\mathbf{z}] = \begin{cases}
    \mathbf{z} + 1.02 \frac{f_y - f_c}{\|\mathbf{g}_c\|^2} \mathbf{g}_c & f_y > f_c \\
    \mathbf{z} & \text{otherwise} \end{cases} where
    \mathbf{f} = F[\mathbf{z}]
    \mathbf{J} = \frac{\partial \mathbf{f}}{\partial \mathbf{z}}
    \mathbf{g}_k = \mathbf{J}_{:,k} - \mathbf{J}_{:,y}
    c = \operatorname{argmin}_{k \ne y} \frac{f_y - f_k}{\|\mathbf{g}_k\|}
size iterations = 50
\tilde{\mathbf{x}} = \operatorname{fix}_{\mathbf{z} \leftarrow \mathbf{x}} \operatorname{step}[\mathbf{z}]

section fgsm
% System: FGSM
\ell = -\log \operatorname{softmax}_y[\mathbf{W} \mathbf{x} + \mathbf{b}]
\boldsymbol{\delta} = \epsilon \operatorname{sign}[\nabla_{\mathbf{x}} \ell]

section pgd
% System: Projected gradient ascent (2, infinity)
% S steps of length α, each taken back into the ball of radius ε: u in the Euclidean norm, and v in the largest entry.
size S = 10
const \alpha = \epsilon / 4
\ell[\mathbf{z}] = -\log \operatorname{softmax}_y[\mathbf{W} \mathbf{z} + \mathbf{b}]
\mathbf{u}_0 = \mathbf{0}
\mathbf{v}_0 = \mathbf{0}
for s \in \{1, \dots, S\}:
    \mathbf{g}_s = \nabla \ell(\mathbf{x} + \mathbf{u}_{s-1})
    \mathbf{r}_s = \mathbf{u}_{s-1} + \alpha \frac{\mathbf{g}_s}{\|\mathbf{g}_s\| + 10^{-12}}
    \mathbf{u}_s = \frac{\epsilon}{\max(\epsilon, \|\mathbf{r}_s\|)} \mathbf{r}_s
    \mathbf{v}_s = \max(-\epsilon, \min(\epsilon, \mathbf{v}_{s-1} + \alpha \operatorname{sign}[\nabla \ell(\mathbf{x} + \mathbf{v}_{s-1})]))

section robust
% System: Robust training
% Each step descends the loss at the worst input found. By Danskin's theorem, no gradient need pass through the search.
size S = 2
\ell[\mathbf{z}] = -\log \operatorname{softmax}_y[\mathbf{W} \mathbf{z} + \mathbf{b}]
\mathbf{v}_0 = \mathbf{0}
\mathbf{v}_s = \max(-\epsilon, \min(\epsilon, \mathbf{v}_{s-1} + \epsilon \operatorname{sign}[\nabla \ell(\mathbf{x} + \mathbf{v}_{s-1})])) \quad s \in \{1, \dots, S\}
report L = \frac{1}{I} \sum_i \ell[\mathbf{x}_i + \operatorname{sg}[\mathbf{v}_S]]
minimize L with \operatorname{Momentum}[\alpha = 10, \beta = 0.7]
