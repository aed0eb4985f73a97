% Monte Carlo estimates, gradients of expectations, and Markov chains.

section mean
% System: Monte Carlo expectation
size draws = 10000
const \mu = 0, v = 1
random z \in \mathbb{R} \sim \mathcal{N}(\mu, v)
m = \mathbb{E}[\cos z]
\mathrm{error} = \sqrt{\operatorname{Var}[\cos z] / \mathrm{draws}}

section importance
% System: Importance sampling
% The chance that a standard normal exceeds a, from draws that are centred there.
size draws = 10000
const a = 5
random z \in \mathbb{R} \sim \mathcal{N}(a, 1)
p = \mathbb{E}\left[\mathbb{I}[z > a] \frac{\mathcal{N}(z; 0, 1)}{\mathcal{N}(z; a, 1)}\right]

section score
% System: Score-function gradient
% The gradient of E[k²], though no gradient passes through the draw of a class k.
size K = 3, draws = 10000
param \boldsymbol{\theta} \in \mathbb{R}^K
\mathbf{p} = \operatorname{softmax}[\boldsymbol{\theta}]
random k \in [K] \sim \operatorname{Categorical}(\mathbf{p})
\mathbf{g} = \mathbb{E}[k^2 \nabla_{\boldsymbol{\theta}} \log p_k]

section price
% System: Bonnet / Price gradients
% The gradients of E[f] by a normal's mean and covariance are E[∇f] and E[∇²f] / 2.
size D = 2, draws = 10000
given \mathbf{a}, \boldsymbol{\mu} \in \mathbb{R}^D
given \boldsymbol{\Sigma} \in \operatorname{SPD}(D)
random \mathbf{z} \in \mathbb{R}^D \sim \mathcal{N}(\boldsymbol{\mu}, \boldsymbol{\Sigma})
f = \sin[\mathbf{a}^T \mathbf{z}]
\mathbf{g} = \mathbb{E}[\nabla_{\mathbf{z}} f]
\mathbf{G} = \frac{1}{2} \mathbb{E}[\nabla_{\mathbf{z}}^2 f]

section hutchinson
% System: Hutchinson trace
% The trace of a Jacobian, from products of it with vectors of random signs.
size D, draws = 10000
given \mathbf{x} \in \mathbb{R}^D
given \mathbf{W} \in \mathbb{R}^{D \times D}
random \mathbf{b} \in \{0, 1\}^D \sim \operatorname{Bernoulli}(1/2)
\boldsymbol{\epsilon} = 2 \mathbf{b} - 1
s = \boldsymbol{\epsilon}^T \tanh[\mathbf{W} \mathbf{x}]
\tau = \mathbb{E}[\boldsymbol{\epsilon}^T \nabla_{\mathbf{x}} s]

% The chains below sample the density ∝ exp(−E), with one step of each of C chains in a training step. E can be any
% energy. This one gives a normal with unit variances and correlation 0.6.

section metropolis
% System: Metropolis-Hastings
% The proposal drifts to the origin, so it is not symmetric, and its density counts in the test.
size C = 1000
const s = 0.5
E[\mathbf{z}] = \frac{z_1^2 - 1.2 z_1 z_2 + z_2^2}{1.28}
for c \in \{1, \dots, C\}:
    state \boldsymbol{\theta}_c \in \mathbb{R}^2 = 0
    random \boldsymbol{\theta}'_c \in \mathbb{R}^2 \sim \mathcal{N}(0.8 \boldsymbol{\theta}_c, s)
    random u_c \in \mathbb{R} \sim \operatorname{Uniform}(0, 1)
    r_c = E[\boldsymbol{\theta}_c] - E[\boldsymbol{\theta}'_c]
        + \log \mathcal{N}(\boldsymbol{\theta}_c; 0.8 \boldsymbol{\theta}'_c, s) - \log \mathcal{N}(\boldsymbol{\theta}'_c; 0.8 \boldsymbol{\theta}_c, s)
update:
    \boldsymbol{\theta}_c \leftarrow \begin{cases} \boldsymbol{\theta}'_c & \log u_c < r_c \\ \boldsymbol{\theta}_c & \text{otherwise} \end{cases}

section dynamics
% The motion that the next section takes in steps, for a time τ. It keeps the total energy H.
size \text{attempts} = 64
const \tau = 1.5
given \mathbf{q}_0, \mathbf{p}_0 \in \mathbb{R}^2
E[\mathbf{z}] = \frac{z_1^2 - 1.2 z_1 z_2 + z_2^2}{1.28}
H[\mathbf{q}, \mathbf{p}] = E[\mathbf{q}] + \frac{1}{2} \|\mathbf{p}\|^2
\frac{d\mathbf{q}}{dt} = \frac{\partial H}{\partial \mathbf{p}}
\frac{d\mathbf{p}}{dt} = -\frac{\partial H}{\partial \mathbf{q}}
\mathbf{q}(0) = \mathbf{q}_0
\mathbf{p}(0) = \mathbf{p}_0
\boldsymbol{\theta} = \mathbf{q}(\tau)
r = H[\mathbf{q}(\tau), \mathbf{p}(\tau)] - H[\mathbf{q}_0, \mathbf{p}_0]

section hamiltonian
% System: Hamiltonian Monte Carlo
% K leapfrog steps from a fresh velocity. The test removes the error that they make in the total energy H.
size C = 1000, K = 3
const \eta = 0.5
E[\mathbf{z}] = \frac{z_1^2 - 1.2 z_1 z_2 + z_2^2}{1.28}
H[\mathbf{z}, \mathbf{p}] = E[\mathbf{z}] + \frac{1}{2} \|\mathbf{p}\|^2
for c \in \{1, \dots, C\}:
    state \boldsymbol{\theta}_c \in \mathbb{R}^2 = 0
    random \boldsymbol{\epsilon}_c \in \mathbb{R}^2 \sim \mathcal{N}(0, 1)
    random u_c \in \mathbb{R} \sim \operatorname{Uniform}(0, 1)
    \mathbf{q}_{c,0} = \boldsymbol{\theta}_c
    \mathbf{v}_{c,0} = \boldsymbol{\epsilon}_c
    for k \in \{1, \dots, K\}:
        \mathbf{m}_{ck} = \mathbf{q}_{c,k-1} + \frac{\eta}{2} \mathbf{v}_{c,k-1}
        \mathbf{v}_{ck} = \mathbf{v}_{c,k-1} - \eta \nabla E(\mathbf{m}_{ck})
        \mathbf{q}_{ck} = \mathbf{m}_{ck} + \frac{\eta}{2} \mathbf{v}_{ck}
    r_c = H[\boldsymbol{\theta}_c, \boldsymbol{\epsilon}_c] - H[\mathbf{q}_{cK}, \mathbf{v}_{cK}]
update:
    \boldsymbol{\theta}_c \leftarrow \begin{cases} \mathbf{q}_{cK} & \log u_c < r_c \\ \boldsymbol{\theta}_c & \text{otherwise} \end{cases}

section langevin
% System: Langevin dynamics
% Momentum with friction γ, and the noise that makes up for it. With no test, the density is right only as η → 0.
size C = 1000
const \eta = 0.1, \gamma = 1
E[\mathbf{z}] = \frac{z_1^2 - 1.2 z_1 z_2 + z_2^2}{1.28}
for c \in \{1, \dots, C\}:
    state \boldsymbol{\theta}_c, \mathbf{v}_c \in \mathbb{R}^2 = 0
    random \boldsymbol{\epsilon}_c \in \mathbb{R}^2 \sim \mathcal{N}(0, 1)
update:
    \mathbf{v}_c \leftarrow (1 - \eta \gamma) \mathbf{v}_c - \eta \nabla E(\boldsymbol{\theta}_c) + \sqrt{2 \gamma \eta} \, \boldsymbol{\epsilon}_c
    \boldsymbol{\theta}_c \leftarrow \boldsymbol{\theta}_c + \eta \mathbf{v}_c
