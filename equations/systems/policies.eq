% Policy gradients: a network gives each action's probability, and is moved towards the actions that did well.
train with environment = CartPole-v1, policy = action, test-policy = greedy

size D, A, H = 32
const \gamma = 0.99
examples i \in \{1, \dots, I\}

param \mathbf{U} \in \mathbb{R}^{H \times D}, \mathbf{b} \in \mathbb{R}^H
param \mathbf{W} \in \mathbb{R}^{A \times H} = 0
\theta = \{\mathbf{U}, \mathbf{b}, \mathbf{W}\}
\boldsymbol{\pi}[\mathbf{z}] = \operatorname{softmax}[\mathbf{W} \tanh[\mathbf{b} + \mathbf{U} \mathbf{z}]]

given \mathbf{x}_i \in \mathbb{R}^D
random \mathrm{action}_i \in [A] \sim \operatorname{Categorical}(\boldsymbol{\pi}[\mathbf{x}_i])
\mathrm{greedy} = \operatorname{argmax}_k \pi_k[\mathbf{x}_i]

section reinforce
% System: REINFORCE
% System: Discounted return, trajectory probability
% Each example is an episode of its own length T. ℓ is the policy's part of the log-probability of its moves.
train with steps = 60, batch-size = 16
size T
const \alpha = 0.01
given \mathbf{s}_{it} \in \mathbb{R}^D, a_{it} \in [A], r_{it} \in \mathbb{R} \quad t \in [T]

\ell_t = \log[\pi_{a_t}[\mathbf{s}_t]] \quad t \in [T]  \tag{19.28}
G_T = r_T
G_t = r_t + \gamma G_{t+1} \quad t \in \{1, \dots, T - 1\}  \tag{19.1}
J = \frac{1}{I} \sum_i \sum_t \ell_t G_t  \tag{19.31}
maximize J with \operatorname{Adam}[\alpha = \alpha]

section baseline
% System: REINFORCE with baseline / control variate
% A second network v learns the return to be expected from a state, and only the excess counts.
train with steps = 40, batch-size = 16
size T
const \alpha = 0.02, \beta = 0.03
given \mathbf{s}_{it} \in \mathbb{R}^D, a_{it} \in [A], r_{it} \in \mathbb{R} \quad t \in [T]
param \mathbf{V} \in \mathbb{R}^{H \times D}, \mathbf{c}, \mathbf{w} \in \mathbb{R}^H
v[\mathbf{z}] = \mathbf{w}^\top \operatorname{ReLU}[\mathbf{c} + \mathbf{V} \mathbf{z}]

G_T = r_T
G_t = r_t + \gamma G_{t+1} \quad t \in \{1, \dots, T - 1\}
J = \frac{1}{I} \sum_i \sum_t \log[\pi_{a_t}[\mathbf{s}_t]] \cdot (G_t - v[\mathbf{s}_t])  \tag{19.38}
L = \frac{1}{I} \sum_i \sum_t (v[\mathbf{s}_t] - G_t)^2  \tag{19.39}
maximize J over \theta with \operatorname{Adam}[\alpha = \alpha]
minimize L over \mathbf{V}, \mathbf{c}, \mathbf{w} with \operatorname{Adam}[\alpha = \beta]

section critic
% System: Actor-critic
% Each example is one move, in its own copy of the environment. The critic v stands for the rest of the return.
train with steps = 5000, batch-size = 32
const \alpha = 0.002, \beta = 0.01
given \mathbf{s}_i, \mathbf{s}'_i \in \mathbb{R}^D, a_i \in [A], r_i \in \mathbb{R}, \mathrm{terminated}_i \in \{0, 1\}
param \mathbf{V} \in \mathbb{R}^{H \times D}, \mathbf{c}, \mathbf{w} \in \mathbb{R}^H
v[\mathbf{z}] = \mathbf{w}^\top \operatorname{ReLU}[\mathbf{c} + \mathbf{V} \mathbf{z}]

\delta_i = r_i + \gamma \cdot (1 - \mathrm{terminated}_i) \operatorname{sg}[v[\mathbf{s}'_i]] - v[\mathbf{s}_i]  \tag{19.40}
J = \frac{1}{I} \sum_i \log[\pi_{a_i}[\mathbf{s}_i]] \cdot \delta_i  \tag{19.41}
L = \frac{1}{I} \sum_i \delta_i^2  \tag{19.42}
maximize J over \theta with \operatorname{Adam}[\alpha = \alpha]
minimize L over \mathbf{V}, \mathbf{c}, \mathbf{w} with \operatorname{Adam}[\alpha = \beta]
