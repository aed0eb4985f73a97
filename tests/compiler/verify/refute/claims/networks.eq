% Slips that are made in derivations about networks. Several hold for one step, one layer or one unit.

section normalisation
size D
given \mathbf{x}, \mathbf{g} \in \mathbb{R}^D
given \epsilon \in \mathbb{R}_{>0}
\mu = \frac{1}{D} \sum_d x_d
s = \sqrt{\epsilon + \frac{1}{D} \sum_d (x_d - \mu)^2}
\mathbf{y} = \frac{\mathbf{x} - \mu}{s}
\ell = \mathbf{g}^T \mathbf{y}
claim \frac{\partial \ell}{\partial \mathbf{x}} = \frac{1}{s} \left(\mathbf{g} - \frac{\left(\sum_d g_d\right) + \ell \mathbf{y}}{D}\right)
refute \frac{\partial \ell}{\partial \mathbf{x}} = \frac{1}{s} \left(\mathbf{g} - \frac{1}{D} \sum_d g_d\right)
refute \|\mathbf{y}\|^2 = D

section recurrent
size T, H
given \mathbf{x}_t \in \mathbb{R}^H \quad t \in [T]
param W \in \mathbb{R}^{H \times H}
\mathbf{h}_0 = \mathbf{0}
for t \in [T]:
    \mathbf{a}_t = W \mathbf{h}_{t-1} + \mathbf{x}_t
    \mathbf{h}_t = \tanh[\mathbf{a}_t]
L = \sum_{t=1}^{T} \|\mathbf{h}_t\|^2
claim \frac{\partial L}{\partial W} = \sum_{t=1}^{T} \frac{\partial L}{\partial \mathbf{a}_t} \mathbf{h}_{t-1}^T
refute \frac{\partial L}{\partial W} = \sum_{t=1}^{\min(T, 3)} \frac{\partial L}{\partial \mathbf{a}_t} \mathbf{h}_{t-1}^T
refute \frac{\partial L}{\partial \mathbf{h}_t} = W^T \frac{\partial L}{\partial \mathbf{a}_{t+1}} \quad t \in \{1, \dots, T - 1\}
refute \frac{\partial L}{\partial \mathbf{h}_t} = 2 \mathbf{h}_t + W \frac{\partial L}{\partial \mathbf{a}_{t+1}} \quad t \in \{1, \dots, T - 1\}

section diffusion
size T, D
given \beta \in (0, 1)^T
given \mathbf{x} \in \mathbb{R}^D
random \boldsymbol{\epsilon}_t \in \mathbb{R}^D \sim \mathcal{N}(\mathbf{0}, \mathbf{I}) \quad t \in [T]
\mathbf{z}_0 = \mathbf{x}
\mathbf{z}_t = \sqrt{1 - \beta_t} \cdot \mathbf{z}_{t-1} + \sqrt{\beta_t} \cdot \boldsymbol{\epsilon}_t \quad t \in [T]
claim \operatorname{Var}[\mathbf{z}_T] = \left(1 - \prod_t (1 - \beta_t)\right) \mathbf{I}
refute \operatorname{Var}[\mathbf{z}_T] = \left(\sum_t \beta_t\right) \mathbf{I}

section information
size M, N
given \Pr(x, y) \quad x \in [M], y \in [N]
claim H(x | y) \le H(x)
refute H(x, y) = H(x) + H(y)
refute H[\Pr(x | y)] \le H(x)
refute \Pr(x | y) = \Pr(y | x)
