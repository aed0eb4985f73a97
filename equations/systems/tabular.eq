% Learning a table of action values from experience.
size S, A

% Mostly the best action, and otherwise any.
\operatorname{EpsilonGreedy}[\mathbf{z}, \epsilon] = \mathbf{p} where
    p_b = \frac{\epsilon}{A} + (1 - \epsilon) \mathbb{I}[b = \operatorname{argmax}_c z_c] \quad b \in [A]

section qlearning
% System: Q-learning
train with environment = CliffWalking-v1, steps = 10000, test-policy = greedy
const \alpha = 0.5, \gamma = 1, \epsilon = 0.1
state q \in \mathbb{R}^{S \times A} = 0
given s, s' \in [S]
random a \in [A] \sim \operatorname{Categorical}(\operatorname{EpsilonGreedy}[q_s, \epsilon])
given r \in \mathbb{R}, \mathrm{terminated} \in \{0, 1\}

update:
    q_{sa} \leftarrow q_{sa} + \alpha \left(r + \gamma \cdot (1 - \mathrm{terminated}) \max_b [q_{s' b}] - q_{sa}\right)  \tag{19.15}

\mathrm{greedy} = \operatorname{argmax}_b q_{sb}

section sarsa
% System: SARSA
% The target follows the action a' that is really taken next, so it learns to keep away from the cliff.
train with environment = CliffWalking-v1, steps = 20000, test-policy = greedy
const \alpha = 0.2, \gamma = 1, \epsilon = 0.02
state q \in \mathbb{R}^{S \times A} = 0
given s, s' \in [S], a' \in [A]
random a \in [A] \sim \operatorname{Categorical}(\operatorname{EpsilonGreedy}[q_s, \epsilon])
given r \in \mathbb{R}, \mathrm{terminated} \in \{0, 1\}

update:
    q_{sa} \leftarrow q_{sa} + \alpha \left(r + \gamma \cdot (1 - \mathrm{terminated}) q_{s' a'} - q_{sa}\right)  \tag{19.14}

\mathrm{greedy} = \operatorname{argmax}_b q_{sb}

section double
% System: Double Q-learning
% A coin picks the table j that learns. It chooses the next action, and the other table values it.
train with environment = CliffWalking-v1, steps = 20000, test-policy = greedy
const \alpha = 0.5, \gamma = 1, \epsilon = 0.1
state q \in \mathbb{R}^{2 \times S \times A} = 0
given s, s' \in [S]
random a \in [A] \sim \operatorname{Categorical}(\operatorname{EpsilonGreedy}[q_{1,s} + q_{2,s}, \epsilon])
given r \in \mathbb{R}, \mathrm{terminated} \in \{0, 1\}
random j \in [2] \sim \operatorname{Uniform}

update:
    g = \operatorname{argmax}_b q_{j s' b}
    q_{jsa} \leftarrow q_{jsa} + \alpha \left(r + \gamma \cdot (1 - \mathrm{terminated}) q_{3 - j, s', g} - q_{jsa}\right)  \tag{19.20}

\mathrm{greedy} = \operatorname{argmax}_b [q_{1,s,b} + q_{2,s,b}]

section boltzmann
% System: Boltzmann policy
% Q-learning that explores by the odds exp(q / τ), and so seldom repeats a bad mistake.
train with environment = CliffWalking-v1, steps = 10000, test-policy = greedy
const \alpha = 0.5, \gamma = 1, \tau = 0.2
state q \in \mathbb{R}^{S \times A} = 0
given s, s' \in [S]
\pi_b = \frac{\exp[q_{sb} / \tau]}{\sum_c \exp[q_{sc} / \tau]}  \tag{19.45}
random a \in [A] \sim \operatorname{Categorical}(\boldsymbol{\pi})
given r \in \mathbb{R}, \mathrm{terminated} \in \{0, 1\}

update:
    q_{sa} \leftarrow q_{sa} + \alpha \left(r + \gamma \cdot (1 - \mathrm{terminated}) \max_b [q_{s' b}] - q_{sa}\right)

\mathrm{greedy} = \operatorname{argmax}_b q_{sb}

section montecarlo
% System: Monte Carlo control
% Each example is a whole episode. A value is the mean of the returns G that have followed its state and action,
% in which each step's episodes count λ times as much as the next step's.
train with environment = FrozenLake-v1, steps = 300, batch-size = 64, policy = action, test-policy = greedy
size T
const \gamma = 0.99, \epsilon = 0.2, \lambda = 0.98
examples i \in \{1, \dots, I\}
given s_{it} \in [S], a_{it} \in [A], r_{it} \in \mathbb{R} \quad t \in [T]
state n \in \mathbb{R}^{S \times A} = 1
state q \in \mathbb{R}^{S \times A} = 1

G_T = r_T
G_t = r_t + \gamma G_{t+1} \quad t \in \{1, \dots, T - 1\}  \tag{19.1}

update:
    n_{ub} \leftarrow \lambda n_{ub} + \sum_i \sum_t \mathbb{I}[s_t = u] \mathbb{I}[a_t = b]
    q_{ub} \leftarrow q_{ub} + \frac{1}{\max(1, n_{ub})} \sum_i \sum_t \mathbb{I}[s_t = u] \mathbb{I}[a_t = b] (G_t - q_{ub})

given x_i \in [S]
random \mathrm{action}_i \in [A] \sim \operatorname{Categorical}(\operatorname{EpsilonGreedy}[q_{x_i}, \epsilon])
\mathrm{greedy} = \operatorname{argmax}_b q_{x_i, b}  \tag{19.13}
