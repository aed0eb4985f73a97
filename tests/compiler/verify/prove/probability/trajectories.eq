% Each `claim` must be proved. Each `refute` is false, mostly by a little, and must not be.

section policy
size D, A, T, P
given \boldsymbol{\theta} \in \mathbb{R}^P
given \mathbf{s}_t \in \mathbb{R}^D \quad t \in \{1, \dots, T + 1\}
given \mathbf{a}_t \in \mathbb{R}^A \quad t \in [T]
given p(\mathbf{s}_1), p(\mathbf{a}_t | \mathbf{s}_t, \boldsymbol{\theta}), p(\mathbf{s}_{t+1} | \mathbf{s}_t, \mathbf{a}_t) \quad t \in [T]
given r : \mathbb{R}^D \times \mathbb{R}^A \to \mathbb{R}
given b : \mathbb{R}^D \to \mathbb{R}
w = p(\mathbf{s}_{1:T+1}, \mathbf{a}_{1:T} | \boldsymbol{\theta})
\mathbf{g}_t = \nabla_{\boldsymbol{\theta}} \log p(\mathbf{a}_t | \mathbf{s}_t, \boldsymbol{\theta}) \quad t \in [T]
R = \sum_{t=1}^{T} r(\mathbf{s}_t, \mathbf{a}_t)
J = \iint w R \, d\mathbf{s}_{1:T+1} \, d\mathbf{a}_{1:T}
claim \iint w \, d\mathbf{s}_{1:T+1} \, d\mathbf{a}_{1:T} = 1
claim \nabla_{\boldsymbol{\theta}} J = \iint w R \sum_{t=1}^{T} \mathbf{g}_t \, d\mathbf{s}_{1:T+1} \, d\mathbf{a}_{1:T}
claim \nabla_{\boldsymbol{\theta}} J = \iint w \sum_{t=1}^{T} \mathbf{g}_t \left(\left(\sum_{k=t}^{T} r(\mathbf{s}_k, \mathbf{a}_k)\right) - b(\mathbf{s}_t)\right) \, d\mathbf{s}_{1:T+1} \, d\mathbf{a}_{1:T}
refute \nabla_{\boldsymbol{\theta}} J = \iint w \sum_{t=1}^{T} \mathbf{g}_t \sum_{k=t+1}^{T} r(\mathbf{s}_k, \mathbf{a}_k) \, d\mathbf{s}_{1:T+1} \, d\mathbf{a}_{1:T}
refute \iint w \sum_{t=1}^{T} \mathbf{g}_t b(\mathbf{s}_{t+1}) \, d\mathbf{s}_{1:T+1} \, d\mathbf{a}_{1:T} = \mathbf{0}
