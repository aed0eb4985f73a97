% Adversarial games on the line. The generator shifts a standard normal draw by θ, to match data about the mean μ.

train with steps = 500, batch-size = 256
examples i \in \{1, \dots, I\}
const \mu = 3
random x_i \in \mathbb{R} \sim \mathcal{N}(\mu, 1)
random z_i \in \mathbb{R} \sim \mathcal{N}(0, 1)
param \theta \in \mathbb{R}
\mathrm{sample}_i = z_i + \theta

section minimax
% System: Minimax / non-saturating GAN
% With s = 0, the generator raises the discriminator's loss, and learns little while it is easily caught. With s = 1,
% it lowers the loss of passing for real, which is steepest just then.
const s = 1
param w, b \in \mathbb{R}

p[x] = \operatorname{sig}[w x + b]
L = -\frac{1}{I} \sum_i (\log[p[x_i]] + \log[1 - p[\mathrm{sample}_i]])
G = \frac{1}{I} \sum_i ((1 - s) \log[1 - p[\mathrm{sample}_i]] - s \log[p[\mathrm{sample}_i]])
minimize L over w, b with \operatorname{SGD}[\alpha = 0.3]
minimize G over \theta with \operatorname{SGD}[\alpha = 0.1]

section wasserstein
% System: Wasserstein GAN
% The critic's greatest gain W is the distance between the two distributions, if its slope is at most 1. Clipping
% its weight to the declared interval sees to that.
param w \in [-1, 1]

f[x] = w x
report W = \frac{1}{I} \sum_i (f[x_i] - f[\mathrm{sample}_i])
maximize W over w with \operatorname{SGD}[\alpha = 10]
minimize W over \theta with \operatorname{SGD}[\alpha = 2 / (t + 10)]

section penalised
% In place of clipping, a penalty on slopes above 1, at points between a real example and a generated one.
size H = 8
const \lambda = 10
param \mathbf{u}, \mathbf{w}, \mathbf{b} \in \mathbb{R}^H \sim \mathcal{N}(0, 1 / H)
random \epsilon_i \in \mathbb{R} \sim \operatorname{Uniform}(0, 1)

f[x] = \mathbf{w}^T \operatorname{softplus}[x \mathbf{u} + \mathbf{b}]
\hat{x}_i = \epsilon_i x_i + (1 - \epsilon_i) \mathrm{sample}_i
report W = \frac{1}{I} \sum_i (f[x_i] - f[\mathrm{sample}_i])
P = \frac{1}{I} \sum_i \operatorname{ReLU}[|f'[\hat{x}_i]| - 1]^2
maximize W - \lambda P over \mathbf{u}, \mathbf{w}, \mathbf{b} with \operatorname{Adam}[\alpha = 0.05, \beta = 0]
minimize W over \theta with \operatorname{SGD}[\alpha = 2 / (t + 10)]
