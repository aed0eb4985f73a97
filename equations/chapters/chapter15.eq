% Generative adversarial networks: the game, the divergence that it lowers, and the Wasserstein distance.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".

section shift
% The simplest generator moves a standard normal draw by θ.
param \theta \in \mathbb{R}
random z \in \mathbb{R} \sim \mathcal{N}(0, 1)

g[z, \theta] = z + \theta  \tag{15.1}
x^* = g[z, \theta]

claim x^* \sim \mathcal{N}(\theta, 1)  \tag{15.1-normal}

section discriminator
% The discriminator is a binary classifier, with the label 1 for real examples and 0 for generated ones.
examples i \in \{1, \dots, I\}
size D, N
given \mathbf{x}_i \in \mathbb{R}^D
given y_i \in \{0, 1\}
param \boldsymbol{\phi} \in \mathbb{R}^N
given f : \mathbb{R}^D \times \mathbb{R}^N \to \mathbb{R}

p_i = \operatorname{sig}[f[\mathbf{x}_i, \boldsymbol{\phi}]]
\hat{\boldsymbol{\phi}} = \operatorname{argmin}_{\boldsymbol{\phi}} \left[\sum_i -(1 - y_i) \log[1 - p_i] - y_i \log[p_i]\right]  \tag{15.2}

claim \hat{\boldsymbol{\phi}} = \operatorname{argmin}_{\boldsymbol{\phi}} \left[\left(\sum_{i : y_i = 0} -\log[1 - p_i]\right) - \sum_{i : y_i = 1} \log[p_i]\right]  \tag{15.3}

section game
% The generator raises the loss that the discriminator lowers. Only the generated examples' terms concern it.
size I, J, D, Z, M, N, B, C
given \mathbf{x}_i \in \mathbb{R}^D \quad i \in [I]
given \mathbf{z}_j \in \mathbb{R}^Z \quad j \in [J]
param \boldsymbol{\theta} \in \mathbb{R}^M, \boldsymbol{\phi} \in \mathbb{R}^N
given \mathbf{g} : \mathbb{R}^Z \times \mathbb{R}^M \to \mathbb{R}^D
given f : \mathbb{R}^D \times \mathbb{R}^N \to \mathbb{R}

L_D[\boldsymbol{\phi}, \boldsymbol{\theta}] = \sum_j -\log[1 - \operatorname{sig}[f[\mathbf{g}[\mathbf{z}_j, \boldsymbol{\theta}], \boldsymbol{\phi}]]]
    - \sum_i \log[\operatorname{sig}[f[\mathbf{x}_i, \boldsymbol{\phi}]]]  \tag{15.5}
L_G[\boldsymbol{\phi}, \boldsymbol{\theta}] = \sum_j \log[1 - \operatorname{sig}[f[\mathbf{g}[\mathbf{z}_j, \boldsymbol{\theta}], \boldsymbol{\phi}]]]  \tag{15.5}

claim \operatorname{argmin}_{\boldsymbol{\theta}} [L_G[\boldsymbol{\phi}, \boldsymbol{\theta}]]
    = \operatorname{argmax}_{\boldsymbol{\theta}} [L_D[\boldsymbol{\phi}, \boldsymbol{\theta}]]  \tag{15.5-opposed}

% Among any B generators and C discriminators, the one who chooses first is no better off.
given \boldsymbol{\theta}'_b \in \mathbb{R}^M \quad b \in [B]
given \boldsymbol{\phi}'_c \in \mathbb{R}^N \quad c \in [C]

V_{bc} = L_D[\boldsymbol{\phi}'_c, \boldsymbol{\theta}'_b]
\hat{b} = \operatorname{argmax}_b [\min_c V_{bc}]  \tag{15.4}

claim \min_c V_{\hat{b}, c} \le \min_c \max_b V_{bc}  \tag{15.4-minimax}

section sampled
% On average, each of the two terms of a batch's loss is a loss of its distribution, whatever that is.
size I, J
given f : \mathbb{R} \to \mathbb{R}
random x_i \in \mathbb{R} \quad i \in [I]
random x^*_j \in \mathbb{R} \quad j \in [J]

claim \mathbb{E}\left[-\frac{1}{J} \sum_{j=1}^{J} \log[1 - \operatorname{sig}[f[x^*_j]]]\right]
    = -\mathbb{E}[\log[1 - \operatorname{sig}[f[x^*_1]]]]  \tag{15.6}
claim \mathbb{E}\left[-\frac{1}{I} \sum_{i=1}^{I} \log[\operatorname{sig}[f[x_i]]]\right]
    = -\mathbb{E}[\log[\operatorname{sig}[f[x_1]]]]  \tag{15.6}

section optimal
% Half of the examples are real, with the density p, and half are generated, with q. The discriminator f is any function.
size D
given \mathbf{x} \in \mathbb{R}^D
given p(\mathbf{x}), q(\mathbf{x})
given f : \mathbb{R}^D \to \mathbb{R}

% The best discriminator gives the log-odds, so that its sigmoid is the chance that an example is real.
% No other has a smaller loss at any x.
\hat{f}[\mathbf{x}] = \log\left[\frac{p(\mathbf{x})}{q(\mathbf{x})}\right]
\hat{L} = -\int q(\mathbf{x}) \log[1 - \operatorname{sig}[\hat{f}[\mathbf{x}]]] \, d\mathbf{x} - \int p(\mathbf{x}) \log[\operatorname{sig}[\hat{f}[\mathbf{x}]]] \, d\mathbf{x}

claim \operatorname{sig}[\hat{f}[\mathbf{x}]] = \frac{p(\mathbf{x})}{q(\mathbf{x}) + p(\mathbf{x})}  \tag{15.7}
claim -q(\mathbf{x}) \log[1 - \operatorname{sig}[\hat{f}[\mathbf{x}]]] - p(\mathbf{x}) \log[\operatorname{sig}[\hat{f}[\mathbf{x}]]]
    \le -q(\mathbf{x}) \log[1 - \operatorname{sig}[f[\mathbf{x}]]] - p(\mathbf{x}) \log[\operatorname{sig}[f[\mathbf{x}]]]  \tag{15.7-best}
claim \hat{L} = -\int q(\mathbf{x}) \log\left[1 - \frac{p(\mathbf{x})}{q(\mathbf{x}) + p(\mathbf{x})}\right] d\mathbf{x}
    - \int p(\mathbf{x}) \log\left[\frac{p(\mathbf{x})}{q(\mathbf{x}) + p(\mathbf{x})}\right] d\mathbf{x}
    = -\int q(\mathbf{x}) \log\left[\frac{q(\mathbf{x})}{q(\mathbf{x}) + p(\mathbf{x})}\right] d\mathbf{x}
    - \int p(\mathbf{x}) \log\left[\frac{p(\mathbf{x})}{q(\mathbf{x}) + p(\mathbf{x})}\right] d\mathbf{x}  \tag{15.8}

% Against it, the generator lowers the Jensen-Shannon divergence.
\mathrm{JS} = \frac{1}{2} D_{KL}\left[q(\mathbf{x}) \,\|\, \frac{q(\mathbf{x}) + p(\mathbf{x})}{2}\right]
    + \frac{1}{2} D_{KL}\left[p(\mathbf{x}) \,\|\, \frac{q(\mathbf{x}) + p(\mathbf{x})}{2}\right]

claim \mathrm{JS} = \underbrace{\frac{1}{2} \int q(\mathbf{x}) \log\left[\frac{2 q(\mathbf{x})}{q(\mathbf{x}) + p(\mathbf{x})}\right] d\mathbf{x}}_{\text{quality}}
    + \underbrace{\frac{1}{2} \int p(\mathbf{x}) \log\left[\frac{2 p(\mathbf{x})}{q(\mathbf{x}) + p(\mathbf{x})}\right] d\mathbf{x}}_{\text{coverage}}  \tag{15.9}
claim \hat{L} = \log[4] - 2 \, \mathrm{JS}  \tag{15.9-loss}

section transport
% A plan P moves mass from bin i to bin j, and so turns one distribution into another. The distance is the least cost.
size M
given \mathbf{P} \in \mathbb{R}_{\ge 0}^{M \times M}  \tag{15.11}

p_i = \sum_j P_{ij}  \tag{15.11}
q_j = \sum_i P_{ij}  \tag{15.11}
\mathrm{cost} = \sum_{i,j} P_{ij} \cdot |i - j|  \tag{15.10}

% The dual is the greatest gain of a price f that changes by at most 1 from bin to bin. No gain exceeds any cost.
given s_k \in [-1, 1] \quad k \in [M]  \tag{15.13}
f_i = \sum_{k=1}^{i} s_k \quad i \in [M]
\operatorname{gain}[\mathbf{f}] = \sum_i p_i f_i - \sum_j q_j f_j  \tag{15.12}

claim \operatorname{gain}[\mathbf{f}] = \sum_{i,j} P_{ij} \cdot (f_i - f_j) \le \mathrm{cost}  \tag{15.12-duality}

section programme
% With four bins, the constraints on a plan are eight rows of a linear programme. b lists the two distributions.
given \mathbf{P} \in \mathbb{R}_{\ge 0}^{4 \times 4}

\mathbf{b} = [\mathbf{P} \mathbf{1}; \mathbf{P}^T \mathbf{1}]  \tag{15.18}
for r \in \{1, \dots, 8\}, c \in \{1, \dots, 16\}:
    A_{rc} = \mathbb{I}[r = \lceil c / 4 \rceil] + \mathbb{I}[r = 5 + ((c - 1) \bmod 4)]

claim \mathbf{A} \operatorname{flatten}[\mathbf{P}] = \mathbf{b}  \tag{15.18-constraints}

section continuous
% Between densities, a plan π is a joint density. These two are uniform on [0, 1] and on [a, a + 1], for a ≥ 1.
% Moving each point to a random place costs a. The price f[x] = -x gains a, so no plan does better.
given a \in [1, 5]

\pi[x_1, x_2] = 1
f[x] = -x
\mathrm{cost} = \int_0^1 \int_a^{a+1} \pi[u, v] \cdot |u - v| \, dv \, du  \tag{15.14}
\mathrm{gain} = \int_0^1 f[x] \, dx - \int_a^{a+1} f[x] \, dx  \tag{15.15}

claim \mathrm{cost} = \mathrm{gain} = a  \tag{15.15-duality}

section critic
% The Wasserstein GAN learns the price. With its slope below 1, the loss is bounded by the distances between the examples.
size I, N
given x_i, z_i \in \mathbb{R} \quad i \in [I]
param \theta \in \mathbb{R}, \phi \in (-1, 1)

g[z, \theta] = z + \theta
f[x, \phi] = \phi \sin[x]
x^*_j = g[z_j, \theta]
L = \sum_j f[x^*_j, \phi] - \sum_i f[x_i, \phi]  \tag{15.16}

claim \left|\frac{\partial f[x_i, \phi]}{\partial x_i}\right| < 1  \tag{15.17}
claim |L| \le \sum_i |x^*_i - x_i|  \tag{15.17-bound}

section uniform
% Two uniform densities, a apart.
given a, z \in \mathbb{R}

\Pr[z] = \begin{cases} 0 & z < 0 \\ 1 & 0 \le z \le 1 \\ 0 & z > 1 \end{cases}

% Erratum: the last case of the second density is printed as z > a, where it is still 1. It should be z > a + 1.
refute \Pr[z - a] = 0 \quad z > a  \tag{15.19-as-printed}
claim \Pr[z - a] = \begin{cases} 0 & z < a \\ 1 & a \le z \le a + 1 \\ 0 & z > a + 1 \end{cases}  \tag{15.19}

section normal
% Two normal densities. The cheapest plan pairs their quantiles, so both are made from one draw.
given \mu_1, \mu_2 \in \mathbb{R}
given \sigma_1, \sigma_2 \in \mathbb{R}_{>0}
random z \in \mathbb{R} \sim \mathcal{N}(0, 1)

claim D_{KL}[\mathcal{N}(\mu_1, \sigma_1^2) \,\|\, \mathcal{N}(\mu_2, \sigma_2^2)]
    = \log\left[\frac{\sigma_2}{\sigma_1}\right] + \frac{\sigma_1^2 + (\mu_1 - \mu_2)^2}{2 \sigma_2^2} - \frac{1}{2}  \tag{15.20}

D_w = \mathbb{E}[((\mu_1 + \sigma_1 z) - (\mu_2 + \sigma_2 z))^2]

% Erratum: the printed form needs σ to be a variance, but it is the deviation, as in 15.20.
refute D_w = (\mu_1 - \mu_2)^2 + \sigma_1 + \sigma_2 - 2 \sqrt{\sigma_1 \sigma_2}  \tag{15.21-as-printed}
claim D_w = (\mu_1 - \mu_2)^2 + \sigma_1^2 + \sigma_2^2 - 2 \sigma_1 \sigma_2  \tag{15.21}
