% Dynamic programming, in an environment whose moves are known.
train with environment = FrozenLake-v1

size S, A
const \gamma = 0.99

% P is the chance that action a in state s leads on to state u, and R is its mean reward.
given P \in [0, 1]^{S \times A \times S}
given R \in \mathbb{R}^{S \times A}
state \mathbf{v} \in \mathbb{R}^S = 0

q_{sa} = R_{sa} + \gamma \cdot \sum_u P_{sau} v_u  \tag{19.8}
report \mathrm{start} = v_1

section evaluation
% System: Policy evaluation
% The value of a policy, at first that of acting at random: the Bellman equation is applied until nothing changes.
train with steps = 1
state \boldsymbol{\pi}_s \in \Delta^A = \frac{1}{A} \quad s \in [S]

v'_s = \sum_a \pi_{sa} q_{sa}  \tag{19.11}
update:
    \mathbf{v} \leftarrow \operatorname{fix}_{\mathbf{w} \leftarrow \mathbf{v}} \left(\left. \mathbf{v}' \right|_{\mathbf{v} = \mathbf{w}}\right)

section value
% System: Policy / value iteration
train with steps = 1000, test-policy = action

update:
    v_s \leftarrow \max_a q_{sa}  \tag{19.46}

given x \in [S]
\mathrm{action} = \operatorname{argmax}_a q_{xa}

section policy
% Each step finds the present policy's values exactly, and then acts greedily on them.
train with steps = 20, test-policy = action
state \pi \in [A]^S = 1

M_{su} = P_{s, \pi_s, u} \quad s \in [S], u \in [S]
c_s = R_{s, \pi_s} \quad s \in [S]

update:
    \mathbf{v} \leftarrow (\mathbf{I} - \gamma M)^{-1} \mathbf{c}  \tag{19.9}
    \pi_s \leftarrow \operatorname{argmax}_a q_{sa}  \tag{19.12}

given x \in [S]
\mathrm{action} = \pi_x
