% Backpropagation through time, and why its gradients vanish or explode.

\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}

section shared
% The weights serve at every step, so their gradients are sums over the steps.
size T, m, n
given \mathbf{h}_0 \in \mathbb{R}^m
given \mathbf{x}_t \in \mathbb{R}^n \quad t \in \{1, \dots, T\}
param W \in \mathbb{R}^{m \times m}, U \in \mathbb{R}^{m \times n}
given \varphi : \mathbb{R} \to \mathbb{R}
given l : \mathbb{R}^m \to \mathbb{R}

\mathbf{z}_0 = \mathbf{h}_0
for t \in \{1, \dots, T\}:
    \mathbf{a}_t = W \mathbf{z}_{t-1} + U \mathbf{x}_t
    \mathbf{z}_t = \varphi(\mathbf{a}_t)
R = l(\mathbf{z}_T)

claim \pd{R}{\mathbf{z}_{t-1}} = W^T \left(\varphi'(\mathbf{a}_t) \odot \pd{R}{\mathbf{z}_t}\right) \quad t \in \{1, \dots, T\}  \tag{bptt-state}
claim \pd{R}{W_{jk}} = \sum_{t=1}^{T} \pd{R}{z_{tj}} \varphi'(a_{tj}) z_{t-1, k}  \tag{bptt-recurrent}
claim \pd{R}{U_{jk}} = \sum_{t=1}^{T} \pd{R}{z_{tj}} \varphi'(a_{tj}) x_{tk}  \tag{bptt-input}

section paths
% Three steps, and an output. A Jacobian has a row for each input.
size m
given \mathbf{h}_0 \in \mathbb{R}^m
param W, V \in \mathbb{R}^{m \times m}
given \varphi : \mathbb{R} \to \mathbb{R}
given R : \mathbb{R}^m \to \mathbb{R}

\mathbf{h}_1 = \varphi(W \mathbf{h}_0)
\mathbf{h}_2 = \varphi(W \mathbf{h}_1)
\mathbf{h}_3 = \varphi(W \mathbf{h}_2)
\mathbf{y} = V \mathbf{h}_3
S[\mathbf{h}] = \operatorname{diag}[\varphi'(W \mathbf{h})]

% Erratum: the product from step k to step t has t - k factors, and is printed with one more.
refute \pd{\mathbf{h}_3}{\mathbf{h}_1} = W^T S[\mathbf{h}_0] W^T S[\mathbf{h}_1] W^T S[\mathbf{h}_2]  \tag{bptt-path-as-printed}
claim \pd{\mathbf{h}_3}{\mathbf{h}_1} = W^T S[\mathbf{h}_1] W^T S[\mathbf{h}_2]  \tag{bptt-path}

% Erratum: the output's Jacobian is transposed, like the others.
refute \nabla_{\mathbf{h}_2} R(\mathbf{y}) = W^T S[\mathbf{h}_2] V \nabla R(\mathbf{y})  \tag{bptt-output-as-printed}
claim \nabla_{\mathbf{h}_2} R(\mathbf{y}) = W^T S[\mathbf{h}_2] V^T \nabla R(\mathbf{y})  \tag{bptt-output}

section product
% Any number of steps. The Jacobian from step k to the last is a product, with the earliest factor first.
size m, T
given \mathbf{x} \in \mathbb{R}^m
param W \in \mathbb{R}^{m \times m}
given \varphi : \mathbb{R} \to \mathbb{R}

\mathbf{h}_0 = \mathbf{x}
\mathbf{h}_t = \varphi(W \mathbf{h}_{t-1}) \quad t \in \{1, \dots, T\}

claim \pd{\mathbf{h}_T}{\mathbf{h}_k} = \prod_{s=k+1}^{T} (W^T \operatorname{diag}[\varphi'(W \mathbf{h}_{s-1})]) \quad k \in \{0, \dots, T - 1\}  \tag{bptt-product}

section unrolled
% Four steps of one unit. Each step back brings a slope and the weight.
given s \in \mathbb{R}
given x_t \in \mathbb{R} \quad t \in \{1, \dots, 4\}
param w \in \mathbb{R}
given \phi : \mathbb{R} \to \mathbb{R}

h_0 = s
for t \in \{1, \dots, 4\}:
    a_t = w h_{t-1} + x_t
    h_t = \phi(a_t)

% Erratum: each bracket lacks its factor of the recurrent weight.
refute \pd{h_4}{w} = \phi'(a_4) (h_3 + \phi'(a_3) (h_2 + \phi'(a_2) (h_1 + \phi'(a_1) h_0)))  \tag{bptt-nested-as-printed}
claim \pd{h_4}{w} = \phi'(a_4) (h_3 + w \phi'(a_3) (h_2 + w \phi'(a_2) (h_1 + w \phi'(a_1) h_0)))  \tag{bptt-nested}

% Erratum: the term from step j lacks the recurrent weight to the power T - j.
refute \pd{h_4}{w} = \sum_{j=1}^{4} h_{j-1} \prod_{k=j}^{4} \phi'(a_k)  \tag{bptt-sum-as-printed}
claim \pd{h_4}{w} = \sum_{j=1}^{4} w^{4-j} h_{j-1} \prod_{k=j}^{4} \phi'(a_k)  \tag{bptt-sum}

section growth
% The gradient is bounded by powers of r, the largest slope times the largest singular value.
given r \in (0, 1)
given a \in (1, \infty)
given \mathbf{z} \in \mathbb{R}^2

% Erratum: for r below 1, the bound falls to 0 and does not grow to infinity.
refute \lim_{t \to \infty} r^t = \infty  \tag{vanishing-as-printed}
claim \lim_{t \to \infty} r^t = 0  \tag{vanishing}

% The largest singular value of U is a.
U = \begin{bmatrix} 0 & a \\ 0 & 0 \end{bmatrix}

% Erratum: a singular value above 1 is needed for gradients to explode, but is not enough.
refute \|U^2\|_F \ge 1  \tag{exploding-as-printed}
claim \|U \mathbf{z}\|^2 \le a^2 \|\mathbf{z}\|^2, U^2 = \mathbf{0}  \tag{exploding}

section linear
% A linear recurrent unit runs elementwise in the basis P of its eigenvectors.
size m, n
given P \in \mathbb{R}^{m \times m}
given B \in \mathbb{R}^{m \times n}
given \boldsymbol{\lambda}, \mathbf{z} \in \mathbb{R}^m
given \mathbf{x} \in \mathbb{R}^n

\mathbf{z}' = P \operatorname{diag}[\boldsymbol{\lambda}] P^{-1} \mathbf{z} + B \mathbf{x}
\boldsymbol{\xi} = P^{-1} \mathbf{z}

% Erratum: the diagonal recurrence gives the next state in the new basis.
refute \mathbf{z}' = \boldsymbol{\lambda} \odot \boldsymbol{\xi} + P^{-1} B \mathbf{x}  \tag{linear-unit-as-printed}
claim P^{-1} \mathbf{z}' = \boldsymbol{\lambda} \odot \boldsymbol{\xi} + P^{-1} B \mathbf{x}  \tag{linear-unit}
