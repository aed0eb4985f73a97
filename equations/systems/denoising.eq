% Diffusion on a line, where the exact answers are known: its losses, its samplers, guidance and the SDE.
train with steps = 1000, batch-size = 256

% The data have two classes c, normal about -m and m with the deviation s.
const m = 2, s = 0.5
examples i \in \{1, \dots, I\}
random c_i \in \{0, 1\} \sim \operatorname{Bernoulli}(0.5)
random x_i \in \mathbb{R} \sim \mathcal{N}((2 c_i - 1) m, s^2)

% Step t adds noise of variance β_t, and the rate B(u) of that grows with the time u = t / T.
size T = 100
B[u] = 0.1 + 16 u
for t \in \{1, \dots, T\}:
    \beta_t = 1 - \exp[-B[t / T] / T]
    \alpha_t = \prod_{r=1}^{t} (1 - \beta_r)
    random \epsilon_{it} \in \mathbb{R} \sim \mathcal{N}(0, 1)
random \omega_i \in \mathbb{R} \sim \mathcal{N}(0, 1)

% The density of each class and of both, once a fraction a of the data's variance is left. The score is its log's slope.
\operatorname{class}[z, c, a] = \mathcal{N}(z; (2 c - 1) m \sqrt{a}, a s^2 + 1 - a)
q[z, a] = \frac{1}{2} (\operatorname{class}[z, 0, a] + \operatorname{class}[z, 1, a])
\operatorname{score}[z, a] = \frac{\partial \log[q[z, a]]}{\partial z}

section forward
% System: Forward process, kernel, schedule
% The chain, step by step, and the kernel that jumps to any step with the same distribution.
z_0 = x_i
z_t = \sqrt{1 - \beta_t} \, z_{t-1} + \sqrt{\beta_t} \, \epsilon_{it} \quad t \in \{1, \dots, T\}
\mathrm{jump}_t = \sqrt{\alpha_t} \, x_i + \sqrt{1 - \alpha_t} \, \epsilon_{it}

section mean
% System: Mean-prediction loss
% At each step, a line predicts the mean of the step back.
param w_t, b_t \in \mathbb{R} \quad t \in \{2, \dots, T\}

for t \in \{2, \dots, T\}:
    z_t = \sqrt{\alpha_t} \, x_i + \sqrt{1 - \alpha_t} \, \epsilon_{it}
    \mu_t = \frac{1 - \alpha_{t-1}}{1 - \alpha_t} \sqrt{1 - \beta_t} \, z_t + \frac{\sqrt{\alpha_{t-1}} \beta_t}{1 - \alpha_t} x_i
L = \frac{1}{I} \sum_i \sum_{t=2}^{T} \frac{(\mu_t - b_t - w_t z_t)^2}{2 \beta_t}
minimize L with \operatorname{Adam}[\alpha = 0.05 / (1 + t / 50)]

section noise
% System: Noise-prediction loss
% At each step, a line predicts the noise. The library's `diffusion` model has a network in its place.
param w_t, b_t \in \mathbb{R} \quad t \in \{1, \dots, T\}

z_t = \sqrt{\alpha_t} \, x_i + \sqrt{1 - \alpha_t} \, \epsilon_{it}
L = \frac{1}{I} \sum_i \sum_t (b_t + w_t z_t - \epsilon_{it})^2
minimize L with \operatorname{Adam}[\alpha = 0.05 / (1 + t / 50)]

section ancestral
% System: Ancestral sampler
% The best guess g of the noise is a multiple of the score.
g[z, a] = -\sqrt{1 - a} \operatorname{score}[z, a]

z_T = \omega_i
for t \in \{1, \dots, T\}:
    f_t = \frac{1}{\sqrt{1 - \beta_t}} \left(z_t - \frac{\beta_t}{\sqrt{1 - \alpha_t}} g[z_t, \alpha_t]\right)
    z_{t-1} = f_t + \sqrt{\beta_t} \, \epsilon_{it}
\mathrm{sample} = f_1

section guided
% System: Classifier guidance
% The slope of a classifier's log-probability moves each step towards the class y.
const y = 1
\Pr[z, a] = \frac{\operatorname{class}[z, y, a]}{2 q[z, a]}
\operatorname{guide}[z, a] = \frac{\partial \log[\Pr[z, a]]}{\partial z}

z_T = \omega_i
for t \in \{1, \dots, T\}:
    f_t = \frac{z_t + \beta_t \operatorname{score}[z_t, \alpha_t]}{\sqrt{1 - \beta_t}} + \beta_t \operatorname{guide}[z_t, \alpha_t]
    z_{t-1} = f_t + \sqrt{\beta_t} \, \epsilon_{it}
\mathrm{sample} = f_1

section sde
% System: Forward / backward SDE
% dz = -B z du / 2 + √B dw, and its reversal by the score, each in T steps of Euler and Maruyama.
for t \in \{1, \dots, T\}:
    h_t = \frac{1}{T} B\left[\frac{t - 0.5}{T}\right]
    a_t = \exp\left[-\int_0^{t / T} B[u] \, du\right]
    z_t = z_{t-1} - \frac{h_t}{2} z_{t-1} + \sqrt{h_t} \, \epsilon_{it}
    v_{t-1} = v_t + h_t \left(\frac{v_t}{2} + \operatorname{score}[v_t, a_t]\right) + \sqrt{h_t} \, \epsilon_{it}
z_0 = x_i
v_T = \omega_i
\mathrm{sample} = v_0
