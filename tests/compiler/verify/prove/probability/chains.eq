% Each `claim` must be proved. Each `refute` is false, mostly by a little, and must not be.

section declared
size D, T
given \mathbf{x}_t \in \mathbb{R}^D \quad t \in \{0, \dots, T\}
given q(\mathbf{x}_0), q(\mathbf{x}_t | \mathbf{x}_{t-1}) \quad t \in [T]
given f : \mathbb{R}^D \to \mathbb{R}
claim \int q(\mathbf{x}_{0:T}) \, d\mathbf{x}_{0:T} = 1
claim \int q(\mathbf{x}_t | \mathbf{x}_0) \, d\mathbf{x}_t = 1 \quad t \in [T]
claim q(\mathbf{x}_t | \mathbf{x}_0) = \int q(\mathbf{x}_t | \mathbf{x}_{t-1}) q(\mathbf{x}_{t-1} | \mathbf{x}_0) \, d\mathbf{x}_{t-1} \quad t \in \{2, \dots, T\}
claim q(\mathbf{x}_t) = \int q(\mathbf{x}_t | \mathbf{x}_0) q(\mathbf{x}_0) \, d\mathbf{x}_0 \quad t \in [T]
claim \mathbb{E}_{q(\mathbf{x}_{1:T} | \mathbf{x}_0)}[f(\mathbf{x}_t)] = \mathbb{E}_{q(\mathbf{x}_t | \mathbf{x}_0)}[f(\mathbf{x}_t)] \quad t \in [T]
refute \int q(\mathbf{x}_t | \mathbf{x}_0) \, d\mathbf{x}_0 = 1 \quad t \in [T]
refute q(\mathbf{x}_t | \mathbf{x}_0) = \int q(\mathbf{x}_t | \mathbf{x}_{t-1}) q(\mathbf{x}_{t-1}) \, d\mathbf{x}_{t-1} \quad t \in \{2, \dots, T\}
refute \mathbb{E}_{q(\mathbf{x}_{1:T} | \mathbf{x}_0)}[f(\mathbf{x}_t)] = \mathbb{E}_{q(\mathbf{x}_T | \mathbf{x}_0)}[f(\mathbf{x}_T)] \quad t \in [T]

section linear
size D, T
given \mathbf{x}_t \in \mathbb{R}^D \quad t \in \{0, \dots, T\}
given \alpha_t \in (0, 1) \quad t \in [T]
given \mathbf{c} \in \mathbb{R}^D
given v \in \mathbb{R}_{>0}
a_t = \prod_{s=1}^{t} \alpha_s \quad t \in [T]
q(\mathbf{x}_t | \mathbf{x}_{t-1}) = \mathcal{N}(\mathbf{x}_t; \sqrt{\alpha_t} \mathbf{x}_{t-1}, (1 - \alpha_t) \mathbf{I}) \quad t \in [T]
p(\mathbf{x}_t | \mathbf{x}_{t-1}) = \mathcal{N}(\mathbf{x}_t; \mathbf{x}_{t-1} + \mathbf{c}, v \mathbf{I}) \quad t \in [T]
r(\mathbf{x}_t | \mathbf{x}_{t-1}) = \mathcal{N}(\mathbf{x}_t; \tanh[\mathbf{x}_{t-1}], v \mathbf{I}) \quad t \in [T]
claim q(\mathbf{x}_t | \mathbf{x}_0) = \mathcal{N}(\mathbf{x}_t; \sqrt{a_t} \mathbf{x}_0, (1 - a_t) \mathbf{I}) \quad t \in [T]
claim p(\mathbf{x}_t | \mathbf{x}_0) = \mathcal{N}(\mathbf{x}_t; \mathbf{x}_0 + t \mathbf{c}, t v \mathbf{I}) \quad t \in [T]
refute p(\mathbf{x}_t | \mathbf{x}_0) = \mathcal{N}(\mathbf{x}_t; \mathbf{x}_0 + t \mathbf{c}, v \mathbf{I}) \quad t \in [T]
refute r(\mathbf{x}_t | \mathbf{x}_0) = \mathcal{N}(\mathbf{x}_t; \tanh[\mathbf{x}_0], v \mathbf{I}) \quad t \in [T]

section jacobians
size m, T
given \mathbf{x} \in \mathbb{R}^m
given W \in \mathbb{R}^{m \times m}
given \varphi : \mathbb{R} \to \mathbb{R}
\mathbf{h}_0 = \mathbf{x}
\mathbf{h}_t = \varphi(W \mathbf{h}_{t-1}) \quad t \in [T]
claim \frac{\partial \mathbf{h}_T}{\partial \mathbf{h}_k} = \prod_{s=k+1}^{T} (W^T \operatorname{diag}[\varphi'(W \mathbf{h}_{s-1})]) \quad k \in \{0, \dots, T - 1\}
refute \frac{\partial \mathbf{h}_T}{\partial \mathbf{h}_k} = \prod_{s=T}^{k+1} (W^T \operatorname{diag}[\varphi'(W \mathbf{h}_{s-1})]) \quad k \in \{0, \dots, T - 1\}
