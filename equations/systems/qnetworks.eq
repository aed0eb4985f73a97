% Deep Q-networks: a network of action values, fitted to moves that are drawn from a memory.
train with environment = CartPole-v1, steps = 15000, test-policy = greedy

% The memory holds the last M moves. Each step learns from B of them, and every C steps the target network catches up.
size D, A, H = 64, M = 10000, B = 64, C = 100
const \alpha = 0.001, \gamma = 0.99

param \mathbf{U} \in \mathbb{R}^{H \times D}, \mathbf{V} \in \mathbb{R}^{H \times H}, \mathbf{W} \in \mathbb{R}^{A \times H}
param \mathbf{b}, \mathbf{c} \in \mathbb{R}^H, \mathbf{d} \in \mathbb{R}^A
\phi = \{\mathbf{U}, \mathbf{V}, \mathbf{W}, \mathbf{b}, \mathbf{c}, \mathbf{d}\}
state \phi^- = \phi
state n \in \mathbb{N} = 0

\mathbf{q}[\mathbf{x}] = \mathbf{d} + \mathbf{W} \operatorname{ReLU}[\mathbf{c} + \mathbf{V} \operatorname{ReLU}[\mathbf{b} + \mathbf{U} \mathbf{x}]]

% It explores less as the moves n add up.
given \mathbf{s}, \mathbf{s}' \in \mathbb{R}^D, r \in \mathbb{R}, \mathrm{terminated} \in \{0, 1\}
\epsilon = \max\left(0.05, 1 - \frac{n}{3000}\right)
\mathrm{greedy} = \operatorname{argmax}_k q_k[\mathbf{s}]
\pi_k = \frac{\epsilon}{A} + (1 - \epsilon) \mathbb{I}[k = \mathrm{greedy}] \quad k \in [A]
random a \in [A] \sim \operatorname{Categorical}(\boldsymbol{\pi})

state \mathbf{X}, \mathbf{X}' \in \mathbb{R}^{M \times D} = 0
state \mathrm{actions} \in [A]^M = 1
state \mathrm{rewards}, \mathrm{discounts} \in \mathbb{R}^M = 0

update:
    m = 1 + n \bmod M
    X_m \leftarrow \mathbf{s}
    X'_m \leftarrow \mathbf{s}'
    \mathrm{actions}_m \leftarrow a
    \mathrm{rewards}_m \leftarrow r
    \mathrm{discounts}_m \leftarrow \gamma \cdot (1 - \mathrm{terminated})
    \phi^- \leftarrow \begin{cases} \phi & n \bmod C = 0 \\ \phi^- & \text{otherwise} \end{cases}
    n \leftarrow n + 1

% The minibatch: rows m of the memory, their actions' values v, and the target network's values of what follows.
random \mathbf{u} \in [M]^B \sim \operatorname{Uniform}
for j \in [B]:
    m_j = 1 + (u_j - 1) \bmod \max(1, \min(n, M))
    v_j = q_{\mathrm{actions}_{m_j}}[X_{m_j}]
    \mathbf{z}_j = \left. \mathbf{q}[X'_{m_j}] \right|_{\phi = \phi^-}

section dqn
% System: Fitted Q / DQN with target network
y_j = \mathrm{rewards}_{m_j} + \mathrm{discounts}_{m_j} \max_k z_{jk} \quad j \in [B]
L = \frac{1}{B} \sum_j (y_j - v_j)^2  \tag{19.18}
minimize L with \operatorname{Adam}[\alpha = \alpha]

section double
% System: Double DQN
% The network that learns chooses the next action g, and the target network values it.
g_j = \operatorname{argmax}_k q_k[X'_{m_j}] \quad j \in [B]
y_j = \mathrm{rewards}_{m_j} + \mathrm{discounts}_{m_j} z_{j, g_j} \quad j \in [B]
L = \frac{1}{B} \sum_j (y_j - v_j)^2  \tag{19.21}
minimize L with \operatorname{Adam}[\alpha = \alpha]
