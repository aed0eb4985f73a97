% Reinforcement learning: values, the Bellman equations, temporal differences and policy gradients.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".
% An assignment defines a primed name here, so that a claim can compare the new value with the old.

\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}
given \gamma \in [0, 1)

section return
% A steady reward is worth 1 / (1 - γ) times itself.
given c \in \mathbb{R}
given t \in \mathbb{N}

r[t] = c
G = \sum_{k=0}^{\infty} \gamma^k r[t + k + 1]  \tag{19.1}

claim G = \frac{c}{1 - \gamma}  \tag{19.1-steady}

section bellman
% Any process and any policy π: s, a are the state and action now, u, b the next, and w is all that follows, however long.
% The Bellman equations follow from the definitions of the values as means. A prime marks the next step's return and values.
size S, A, W
for s, u \in [S], a, b \in [A], w \in [W]:
    given \Pr(a | s), \Pr(u | s, a), \Pr(b | u), \Pr(w | u, b)
given r \in \mathbb{R}^{S \times A}
given G' \in \mathbb{R}^{S \times A \times W}

\pi_{sa} = \Pr(a | s) \quad s \in [S], a \in [A]
v_s = \mathbb{E}_{\Pr(a, u, b, w | s)}[r_{sa} + \gamma G'_{ubw}] \quad s \in [S]  \tag{19.2}
q_{sa} = \mathbb{E}_{\Pr(u, b, w | s, a)}[r_{sa} + \gamma G'_{ubw}] \quad s \in [S], a \in [A]  \tag{19.3}
v'_u = \mathbb{E}_{\Pr(b, w | u)}[G'_{ubw}] \quad u \in [S]
q'_{ub} = \mathbb{E}_{\Pr(w | u, b)}[G'_{ubw}] \quad u \in [S], b \in [A]

claim v_s = \sum_a \pi_{sa} q_{sa}  \tag{19.7}
claim q_{sa} = r_{sa} + \gamma \cdot \sum_u \Pr(u | s, a) v'_u  \tag{19.8}
claim v_s = \sum_a \pi_{sa} \left(r_{sa} + \gamma \cdot \sum_u \Pr(u | s, a) v'_u\right)  \tag{19.9}
claim q_{sa} = r_{sa} + \gamma \cdot \sum_u \Pr(u | s, a) \left(\sum_b \Pr(b | u) q'_{ub}\right)  \tag{19.10}

section optimal
% The best values with two rewards to come. No policy exceeds them, and the greedy one attains them.
size S, A
given r \in \mathbb{R}^{S \times A}
given \mathbf{P}_{sa} \in \Delta^S \quad s \in [S], a \in [A]
given \boldsymbol{\pi}_s \in \Delta^A \quad s \in [S]

q_{sa} = r_{sa} + \gamma \sum_u P_{sau} \sum_b \pi_{ub} r_{ub}
q^*_{sa} = r_{sa} + \gamma \sum_u P_{sau} \max_b r_{ub}
v^*_s = \max_a q^*_{sa}
g_s = \operatorname{argmax}_a [q^*_{sa}]  \tag{19.6}

claim v^*_s \ge \sum_a \pi_{sa} q_{sa}  \tag{19.4}
claim q^*_{sa} \ge q_{sa}  \tag{19.5}
claim q^*_{s, g_s} \ge \sum_a \pi_{sa} q^*_{sa}  \tag{19.6-greedy}

section programming
% Dynamic programming alternates two steps. Evaluation shrinks any constant error by γ.
size S, A
given r \in \mathbb{R}^{S \times A}
given \mathbf{P}_{sa} \in \Delta^S \quad s \in [S], a \in [A]
given \boldsymbol{\pi}_s \in \Delta^A \quad s \in [S]
given \mathbf{v} \in \mathbb{R}^S
given c \in \mathbb{R}

v'_s = \sum_a \pi_{sa} \left(r_{sa} + \gamma \cdot \sum_u P_{sau} v_u\right)  \tag{19.11}

claim \left. v'_s \right|_{\mathbf{v} = \mathbf{v} + c} = v'_s + \gamma c  \tag{19.11-shrinks}

% Improvement takes the greedy action, which is worth at least the policy's mean.
g_s = \operatorname{argmax}_a \left[r_{sa} + \gamma \cdot \sum_u P_{sau} v_u\right]  \tag{19.12} \tag{19.43}

claim v'_s \le r_{s, g_s} + \gamma \cdot \sum_u P_{s, g_s, u} v_u  \tag{19.44}

section tables
% One transition, from s by a to s', and then by a'. Each rule moves an entry a fraction α of the way to a target.
size S, A
given r, q, q_1, q_2 \in \mathbb{R}^{S \times A}
given s, s' \in [S]
given a, a' \in [A]
given \alpha \in [0, 1]

g = \operatorname{argmax}_b [q_{s' b}]  \tag{19.13}
\mathrm{sarsa} = q_{sa} + \alpha (r_{sa} + \gamma \cdot q_{s' a'} - q_{sa})  \tag{19.14}
\mathrm{qlearning} = q_{sa} + \alpha \left(r_{sa} + \gamma \cdot \max_b [q_{s' b}] - q_{sa}\right)  \tag{19.15} \tag{19.19}

claim \mathrm{sarsa} = (1 - \alpha) q_{sa} + \alpha (r_{sa} + \gamma q_{s' a'})  \tag{19.14-average}
claim \mathrm{qlearning} = \left. \mathrm{sarsa} \right|_{a' = g}  \tag{19.15-greedy}

% With two tables, one chooses the action and the other values it. That never gives more than the other's maximum.
g_1 = \operatorname{argmax}_b [q_1[s', b]]
g_2 = \operatorname{argmax}_b [q_2[s', b]]
q'_1 = q_1[s, a] + \alpha (r_{sa} + \gamma \cdot q_2[s', g_1] - q_1[s, a])  \tag{19.20}
q'_2 = q_2[s, a] + \alpha (r_{sa} + \gamma \cdot q_1[s', g_2] - q_2[s, a])  \tag{19.20}

claim q'_1 \le q_1[s, a] + \alpha \left(r_{sa} + \gamma \cdot \max_b [q_2[s', b]] - q_1[s, a]\right),
    q'_2 \le q_2[s, a] + \alpha \left(r_{sa} + \gamma \cdot \max_b [q_1[s', b]] - q_2[s, a]\right)  \tag{19.20-lower}

section fitted
% A network takes the table's place, with an output for each action. The target is held still in the gradient.
size D, A, N
given \mathbf{s}, \mathbf{s}' \in \mathbb{R}^D
given a \in [A]
given r, \alpha \in \mathbb{R}
param \boldsymbol{\phi}, \boldsymbol{\phi}^-, \boldsymbol{\phi}_1, \boldsymbol{\phi}_2 \in \mathbb{R}^N
given \mathbf{q} : \mathbb{R}^D \times \mathbb{R}^N \to \mathbb{R}^A

L = \left(r + \gamma \cdot \max_b [q_b[\mathbf{s}', \boldsymbol{\phi}^-]] - q_a[\mathbf{s}, \boldsymbol{\phi}]\right)^2  \tag{19.16}

claim \left. \left(\boldsymbol{\phi} - \frac{\alpha}{2} \pd{L}{\boldsymbol{\phi}}\right) \right|_{\boldsymbol{\phi}^- = \boldsymbol{\phi}}
    = \boldsymbol{\phi} + \alpha \left(r + \gamma \cdot \max_b [q_b[\mathbf{s}', \boldsymbol{\phi}]] - q_a[\mathbf{s}, \boldsymbol{\phi}]\right)
    \pd{q_a[\mathbf{s}, \boldsymbol{\phi}]}{\boldsymbol{\phi}}  \tag{19.17}
claim \boldsymbol{\phi} - \frac{\alpha}{2} \pd{L}{\boldsymbol{\phi}}
    = \boldsymbol{\phi} + \alpha \left(r + \gamma \cdot \max_b [q_b[\mathbf{s}', \boldsymbol{\phi}^-]] - q_a[\mathbf{s}, \boldsymbol{\phi}]\right)
    \pd{q_a[\mathbf{s}, \boldsymbol{\phi}]}{\boldsymbol{\phi}}  \tag{19.18}

% Two networks: each chooses the action g that the other values.
g_1 = \operatorname{argmax}_b [q_b[\mathbf{s}', \boldsymbol{\phi}_1]]
g_2 = \operatorname{argmax}_b [q_b[\mathbf{s}', \boldsymbol{\phi}_2]]
d_1 = r + \gamma \cdot q_{g_1}[\mathbf{s}', \boldsymbol{\phi}_2] - q_a[\mathbf{s}, \boldsymbol{\phi}_1]
d_2 = r + \gamma \cdot q_{g_2}[\mathbf{s}', \boldsymbol{\phi}_1] - q_a[\mathbf{s}, \boldsymbol{\phi}_2]

% Erratum: the second update differentiates the first network by the second's parameters, which gives 0.
refute -\frac{\alpha}{2} \pd{d_2^2}{\boldsymbol{\phi}_2} = \alpha d_2 \pd{q_a[\mathbf{s}, \boldsymbol{\phi}_1]}{\boldsymbol{\phi}_2}  \tag{19.21-as-printed}
claim -\frac{\alpha}{2} \pd{d_1^2}{\boldsymbol{\phi}_1} = \alpha d_1 \pd{q_a[\mathbf{s}, \boldsymbol{\phi}_1]}{\boldsymbol{\phi}_1},
    -\frac{\alpha}{2} \pd{d_2^2}{\boldsymbol{\phi}_2} = \alpha d_2 \pd{q_a[\mathbf{s}, \boldsymbol{\phi}_2]}{\boldsymbol{\phi}_2}  \tag{19.21}

section gradient
% The policy gradient, for any density of trajectories τ and any reward r.
size M, N
param \boldsymbol{\theta} \in \mathbb{R}^N
given \boldsymbol{\tau} \in \mathbb{R}^M
given \Pr(\boldsymbol{\tau} | \boldsymbol{\theta})
given r : \mathbb{R}^M \to \mathbb{R}
given b, z \in \mathbb{R}
given f : \mathbb{R} \to \mathbb{R}_{>0}

J = \mathbb{E}_{\Pr(\boldsymbol{\tau} | \boldsymbol{\theta})}[r[\boldsymbol{\tau}]]  \tag{19.23}

claim \pd{J}{\boldsymbol{\theta}} = \int \pd{\Pr(\boldsymbol{\tau} | \boldsymbol{\theta})}{\boldsymbol{\theta}} r[\boldsymbol{\tau}] \, d\boldsymbol{\tau}  \tag{19.24}
claim \pd{J}{\boldsymbol{\theta}} = \int \Pr(\boldsymbol{\tau} | \boldsymbol{\theta}) \frac{1}{\Pr(\boldsymbol{\tau} | \boldsymbol{\theta})}
    \pd{\Pr(\boldsymbol{\tau} | \boldsymbol{\theta})}{\boldsymbol{\theta}} r[\boldsymbol{\tau}] \, d\boldsymbol{\tau}  \tag{19.25}
claim \pd{\log[f[z]]}{z} = \frac{1}{f[z]} \pd{f[z]}{z}  \tag{19.26}
claim \pd{J}{\boldsymbol{\theta}}
    = \mathbb{E}_{\Pr(\boldsymbol{\tau} | \boldsymbol{\theta})}\left[\pd{\log[\Pr(\boldsymbol{\tau} | \boldsymbol{\theta})]}{\boldsymbol{\theta}} r[\boldsymbol{\tau}]\right]  \tag{19.27}

% A baseline b leaves the mean as it is.
claim \mathbb{E}_{\Pr(\boldsymbol{\tau} | \boldsymbol{\theta})}\left[\pd{\log[\Pr(\boldsymbol{\tau} | \boldsymbol{\theta})]}{\boldsymbol{\theta}} b\right] = \mathbf{0}  \tag{19.48}
claim \mathbb{E}_{\Pr(\boldsymbol{\tau} | \boldsymbol{\theta})}\left[\pd{\log[\Pr(\boldsymbol{\tau} | \boldsymbol{\theta})]}{\boldsymbol{\theta}} (r[\boldsymbol{\tau}] - b)\right]
    = \pd{J}{\boldsymbol{\theta}}  \tag{19.50}

section trajectories
% A trajectory τ of T steps, under any policy π. The process has no part in the gradient of its log-probability.
size D, A, T, N
param \boldsymbol{\theta} \in \mathbb{R}^N
given \mathbf{s}_t \in \mathbb{R}^D \quad t \in \{1, \dots, T + 1\}
given a_t \in [A] \quad t \in \{1, \dots, T\}
given \Pr(\mathbf{s}_1), \pi(a_t | \mathbf{s}_t, \boldsymbol{\theta}), \Pr(\mathbf{s}_{t+1} | \mathbf{s}_t, a_t) \quad t \in \{1, \dots, T\}
given r : \mathbb{R}^D \to \mathbb{R}

\tau = (\mathbf{s}_{1:T+1}, a_{1:T})
given p(\tau | \boldsymbol{\theta}) = \Pr(\mathbf{s}_1) \prod_{t=1}^{T} \pi(a_t | \mathbf{s}_t, \boldsymbol{\theta}) \Pr(\mathbf{s}_{t+1} | \mathbf{s}_t, a_t)  \tag{19.22}
\mathbf{g}_t = \pd{\log[\pi(a_t | \mathbf{s}_t, \boldsymbol{\theta})]}{\boldsymbol{\theta}} \quad t \in \{1, \dots, T\}  \tag{19.51}
R(\tau) = \sum_{t=1}^{T} r[\mathbf{s}_{t+1}]
J = \mathbb{E}_{p(\tau | \boldsymbol{\theta})}[R(\tau)]

claim \log[p(\tau | \boldsymbol{\theta})] = \log[\Pr(\mathbf{s}_1)] + \left(\sum_{t=1}^{T} \log[\pi(a_t | \mathbf{s}_t, \boldsymbol{\theta})]\right)
    + \sum_{t=1}^{T} \log[\Pr(\mathbf{s}_{t+1} | \mathbf{s}_t, a_t)]  \tag{19.28}
claim \pd{J}{\boldsymbol{\theta}} = \mathbb{E}_{p(\tau | \boldsymbol{\theta})}\left[\sum_{t=1}^{T} \mathbf{g}_t R(\tau)\right]  \tag{19.29}

section rewards
size T
given r_t \in \mathbb{R} \quad t \in \{2, \dots, T + 1\}

% Erratum: the reward of step t is counted twice.
refute \sum_{k=1}^{T} r_{k+1} = \left(\sum_{k=1}^{t} r_{k+1}\right) + \sum_{k=t}^{T} r_{k+1} \quad t \in \{1, \dots, T\}  \tag{19.30-as-printed}
claim \sum_{k=1}^{T} r_{k+1} = \left(\sum_{k=1}^{t-1} r_{k+1}\right) + \sum_{k=t}^{T} r_{k+1} \quad t \in \{1, \dots, T\}  \tag{19.30}

% The return from step t, with and without a discount.
G_{T+1} = 0
G_t = r_{t+1} + \gamma G_{t+1} \quad t \in \{1, \dots, T\}
R_t = \sum_{k=t}^{T} r_{k+1} \quad t \in \{1, \dots, T\}  \tag{19.52}

claim R_t = r_{t+1} + R_{t+1} \quad t \in \{1, \dots, T - 1\}  \tag{19.52-recurrence}

% Erratum: the sum starts a step late, and leaves out the action's own reward.
refute G_t = \sum_{k=t+1}^{T} \gamma^{k-t-1} r_{k+1} \quad t \in \{1, \dots, T\}  \tag{19.32-as-printed}
claim G_t = \sum_{k=t}^{T} \gamma^{k-t} r_{k+1} \quad t \in \{1, \dots, T\}  \tag{19.32}

section reinforce
% T steps under any policy, where reaching the state s earns r[s]. The mean of each rule's step is the gradient of the mean return.
size D, T, N
param \boldsymbol{\theta} \in \mathbb{R}^N
given \mathbf{s}_t \in \mathbb{R}^D \quad t \in \{1, \dots, T + 1\}
given a_t \in \mathbb{R} \quad t \in \{1, \dots, T\}
given \Pr(\mathbf{s}_1), \pi(a_t | \mathbf{s}_t, \boldsymbol{\theta}), \Pr(\mathbf{s}_{t+1} | \mathbf{s}_t, a_t) \quad t \in \{1, \dots, T\}
given r, w : \mathbb{R}^D \to \mathbb{R}
given b \in \mathbb{R}

\tau = (\mathbf{s}_{1:T+1}, a_{1:T})
given p(\tau | \boldsymbol{\theta}) = \Pr(\mathbf{s}_1) \prod_{t=1}^{T} \pi(a_t | \mathbf{s}_t, \boldsymbol{\theta}) \Pr(\mathbf{s}_{t+1} | \mathbf{s}_t, a_t)
\newcommand{\mean}[1]{\mathbb{E}_{p(\tau | \boldsymbol{\theta})}\left[#1\right]}
for t \in \{1, \dots, T\}:
    \mathbf{g}_t = \pd{\log[\pi(a_t | \mathbf{s}_t, \boldsymbol{\theta})]}{\boldsymbol{\theta}}
    R_t = \sum_{k=t}^{T} r[\mathbf{s}_{k+1}]
    G_t = \sum_{k=t}^{T} \gamma^{k-t} r[\mathbf{s}_{k+1}]

% An action has no effect on the rewards before it.
claim \pd{\mean{R_1}}{\boldsymbol{\theta}} = \mean{\sum_{t=1}^{T} \mathbf{g}_t R_t}  \tag{19.31}
claim \pd{\mean{G_1}}{\boldsymbol{\theta}} = \mean{\sum_{t=1}^{T} \gamma^{t-1} \mathbf{g}_t G_t}  \tag{19.33}

% The baseline may be a number b, or a function w of the state.
claim \mean{\sum_{t=1}^{T} \mathbf{g}_t \cdot b} = \mathbf{0}  \tag{19.35}
claim \pd{\mean{R_1}}{\boldsymbol{\theta}} = \mean{\sum_{t=1}^{T} \mathbf{g}_t (R_t - b)}  \tag{19.34}
claim \pd{\mean{R_1}}{\boldsymbol{\theta}} = \mean{\sum_{t=1}^{T} \mathbf{g}_t (R_t - w[\mathbf{s}_t])}  \tag{19.38}

section actor
% Two steps from one start: the action a earns r_a and leads to u, where the action b earns r'_{ub}.
% A critic that knows the value v of the next state can stand for the rest of the return.
size S, A, N
param \boldsymbol{\theta} \in \mathbb{R}^N
given \Pr(a | \boldsymbol{\theta}), \Pr(u | a), \Pr(b | u, \boldsymbol{\theta}) \quad u \in [S], a, b \in [A]
given \mathbf{r} \in \mathbb{R}^A
given r' \in \mathbb{R}^{S \times A}
given c \in \mathbb{R}

\newcommand{\mean}[1]{\mathbb{E}_{\Pr(a, u, b | \boldsymbol{\theta})}\left[#1\right]}
\newcommand{\first}{\pd{\log[\Pr(a | \boldsymbol{\theta})]}{\boldsymbol{\theta}}}
\newcommand{\second}{\pd{\log[\Pr(b | u, \boldsymbol{\theta})]}{\boldsymbol{\theta}}}
J = \mean{r_a + \gamma r'_{ub}}
v_u = \mathbb{E}_{\Pr(b | u, \boldsymbol{\theta})}[r'_{ub}] \quad u \in [S]

claim J = \mean{r_a + \gamma \cdot v_u}  \tag{19.40}
claim \pd{J}{\boldsymbol{\theta}} = \mean{\first (r_a + \gamma \cdot v_u - c) + \gamma \second (r'_{ub} - v_u)}  \tag{19.41}

section baselines
% For one parameter, with scores g and returns r: the best baseline makes the second moment level.
examples i \in \{1, \dots, I\}
size T
given g_{it}, r_{it} \in \mathbb{R} \quad t \in \{1, \dots, T\}
given R_i, b \in \mathbb{R}

V = \sum_{i=1}^{I} \sum_{t=1}^{T} g_t^2 (r_t - b)^2

% Erratum: it is a ratio of sums over the trajectories. A sum of ratios grows with their number.
refute \left. \pd{V}{b} \right|_{b = \sum_i \frac{\sum_t g_t^2 r_t}{\sum_t g_t^2}} = 0  \tag{19.36-as-printed}
claim \left. \pd{V}{b} \right|_{b = \frac{\sum_i \sum_t g_t^2 r_t}{\sum_i \sum_t g_t^2}} = 0  \tag{19.36}

% Without the scores, the best baseline is the mean return.
\bar{R} = \frac{1}{I} \sum_i R_i  \tag{19.37}

claim \sum_i (R_i - b)^2 = I (b - \bar{R})^2 + \sum_i (R_i - \bar{R})^2  \tag{19.37-least}

section variates
% A control variate: subtracting something of known mean keeps the mean, and can lower the variance.
random \mathbf{x} \in \mathbb{R}^2
given c \in \mathbb{R}

a = x_1
b = x_2
a' = a - c \cdot (b - \mathbb{E}[b])  \tag{19.49}

claim \mathbb{E}[a'] = \mathbb{E}[a],
    \operatorname{Var}[a'] = \operatorname{Var}[a] - 2 c \operatorname{Cov}[a, b] + c^2 \operatorname{Var}[b]  \tag{19.49-moments}

% With a score g and a return r, the baseline c of least variance.
g = x_1
r = x_2
V = \mathbb{E}[g^2 (r - c)^2]

% Erratum: the return belongs inside the expectation. Outside, it cancels to b = r.
refute \frac{\mathbb{E}[g^2] r}{\mathbb{E}[g^2]} = \frac{\mathbb{E}[g^2 r]}{\mathbb{E}[g^2]}  \tag{19.53-as-printed}
claim \left. \pd{V}{c} \right|_{c = \frac{\mathbb{E}[g^2 r]}{\mathbb{E}[g^2]}} = 0  \tag{19.53}

section critic
% A network of values is fitted to the returns, or to its own next estimate.
examples i \in \{1, \dots, I\}
size D, T, N
given \mathbf{s}_{it} \in \mathbb{R}^D \quad t \in \{1, \dots, T + 1\}
given r_{it} \in \mathbb{R} \quad t \in \{2, \dots, T + 1\}
param \boldsymbol{\phi} \in \mathbb{R}^N
given v : \mathbb{R}^D \times \mathbb{R}^N \to \mathbb{R}

L = \sum_{i=1}^{I} \sum_{t=1}^{T} \left(v[\mathbf{s}_t, \boldsymbol{\phi}] - \sum_{j=t}^{T} r_{j+1}\right)^2  \tag{19.39}
d_t = r_{t+1} + \gamma \cdot v[\mathbf{s}_{t+1}, \boldsymbol{\phi}] - v[\mathbf{s}_t, \boldsymbol{\phi}] \quad t \in \{1, \dots, T\}
L' = \sum_{i=1}^{I} \sum_{t=1}^{T} d_t^2  \tag{19.42}

claim \pd{L}{\boldsymbol{\phi}} = 2 \sum_{i=1}^{I} \sum_{t=1}^{T} \left(v[\mathbf{s}_t, \boldsymbol{\phi}] - \sum_{j=t}^{T} r_{j+1}\right)
    \pd{v[\mathbf{s}_t, \boldsymbol{\phi}]}{\boldsymbol{\phi}}  \tag{19.39-gradient}
claim \pd{L'}{\boldsymbol{\phi}} = 2 \sum_{i=1}^{I} \sum_{t=1}^{T} d_t \left(\gamma \pd{v[\mathbf{s}_{t+1}, \boldsymbol{\phi}]}{\boldsymbol{\phi}}
    - \pd{v[\mathbf{s}_t, \boldsymbol{\phi}]}{\boldsymbol{\phi}}\right)  \tag{19.42-gradient}

section boltzmann
% A policy that explores. Its odds depend only on differences of value.
size A
given \mathbf{q} \in \mathbb{R}^A
given \tau \in \mathbb{R}_{>0}

\pi_a = \frac{\exp[q_a / \tau]}{\sum_{a'} \exp[q_{a'} / \tau]}  \tag{19.45}

claim \sum_a \pi_a = 1, \frac{\pi_a}{\pi_b} = \exp\left[\frac{q_a - q_b}{\tau}\right]  \tag{19.45-odds}

section contraction
% Q-learning's target is a contraction, so it has one fixed point. Action a leads from s to the state n_{sa}.
size S, A
given r, q_1, q_2 \in \mathbb{R}^{S \times A}
given n \in [S]^{S \times A}

[\mathbf{f}[\mathbf{q} \in \mathbb{R}^{S \times A}]]_{sa} = r_{sa} + \gamma \cdot \max_b [q_{n_{sa}, b}]  \tag{19.46}
\operatorname{sup}[\mathbf{M}] = \max_{s, a} |M_{sa}|

% Caveat: the inequality is strict only if the tables differ.
refute \operatorname{sup}[\mathbf{f}[q_1] - \mathbf{f}[q_2]] < \operatorname{sup}[q_1 - q_2]  \tag{19.47-strict}
claim \operatorname{sup}[\mathbf{f}[q_1] - \mathbf{f}[q_2]] \le \gamma \cdot \operatorname{sup}[q_1 - q_2]  \tag{19.47}
