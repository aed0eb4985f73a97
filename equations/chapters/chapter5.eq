% Loss functions: maximum likelihood, and the losses that it gives for regression and classification.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".

examples i \in \{1, \dots, I\}
size D, N
given \mathbf{x}_i \in \mathbb{R}^D

section likelihood
% The network computes the parameters θ of a distribution over the outputs.
size D_o, P
given \mathbf{y}_i \in \mathbb{R}^{D_o}
param \boldsymbol{\phi} \in \mathbb{R}^N
given \mathbf{f} : \mathbb{R}^D \times \mathbb{R}^N \to \mathbb{R}^P
given \boldsymbol{\theta} \in \mathbb{R}^P
given \Pr(\mathbf{y} | \boldsymbol{\theta})

\hat{\boldsymbol{\phi}} = \operatorname{argmax}_{\boldsymbol{\phi}} \left[\prod_{i=1}^{I} \Pr(\mathbf{y}_i | \mathbf{f}[\mathbf{x}_i, \boldsymbol{\phi}])\right]  \tag{5.1}

% The logarithm is increasing, so it keeps the maximum in place, and it turns the product into a sum.
claim \hat{\boldsymbol{\phi}} = \operatorname{argmax}_{\boldsymbol{\phi}} \left[\log\left[\prod_{i=1}^{I} \Pr(\mathbf{y}_i | \mathbf{f}[\mathbf{x}_i, \boldsymbol{\phi}])\right]\right]
    = \operatorname{argmax}_{\boldsymbol{\phi}} \left[\sum_{i=1}^{I} \log[\Pr(\mathbf{y}_i | \mathbf{f}[\mathbf{x}_i, \boldsymbol{\phi}])]\right]  \tag{5.3}

% A change of sign makes it a loss.
L[\boldsymbol{\phi}] = -\sum_{i=1}^{I} \log[\Pr(\mathbf{y}_i | \mathbf{f}[\mathbf{x}_i, \boldsymbol{\phi}])]  \tag{5.4}

claim \hat{\boldsymbol{\phi}} = \operatorname{argmin}_{\boldsymbol{\phi}} [L[\boldsymbol{\phi}]]  \tag{5.6}

section inference
% The prediction is the likeliest output. Among K classes, it has at least an even share of the probability.
size K, P
given \hat{\boldsymbol{\phi}} \in \mathbb{R}^N
given \mathbf{f} : \mathbb{R}^D \times \mathbb{R}^N \to \mathbb{R}^P
given \boldsymbol{\theta} \in \mathbb{R}^P
given \Pr(y | \boldsymbol{\theta}) \quad y \in [K]

\hat{y}_i = \operatorname{argmax}_k \Pr(y = k | \mathbf{f}[\mathbf{x}_i, \hat{\boldsymbol{\phi}}])  \tag{5.5}

claim \Pr(y = \hat{y}_i | \mathbf{f}[\mathbf{x}_i, \hat{\boldsymbol{\phi}}]) \ge \frac{1}{K}  \tag{5.5-share}

section independence
% The product comes from independence: each of J outputs depends on its own input only.
size J, D_o
for j \in \{1, \dots, J\}:
    given \mathbf{u}_j \in \mathbb{R}^D, \mathbf{y}_j \in \mathbb{R}^{D_o}
    given \Pr(\mathbf{y}_j | \mathbf{u}_j)  \tag{5.2}

claim \log[\Pr(\mathbf{y}_1, \dots, \mathbf{y}_J | \mathbf{u}_1, \dots, \mathbf{u}_J)] = \sum_{j=1}^{J} \log[\Pr(\mathbf{y}_j | \mathbf{u}_j)]  \tag{5.2-logarithm}

section regression
% A real output has a normal distribution, and the network predicts its mean.
given y_i, \mu \in \mathbb{R}
given \sigma \in \mathbb{R}_{>0}
param \boldsymbol{\phi} \in \mathbb{R}^N
given f : \mathbb{R}^D \times \mathbb{R}^N \to \mathbb{R}

\Pr[y | \mu, v] = \frac{1}{\sqrt{2 \pi v}} \exp\left[-\frac{(y - \mu)^2}{2 v}\right]  \tag{5.7}

claim \int_{-\infty}^{\infty} \Pr(u | \mu, \sigma^2) \, du = 1, \int_{-\infty}^{\infty} u \Pr(u | \mu, \sigma^2) \, du = \mu,
    \int_{-\infty}^{\infty} (u - \mu)^2 \Pr(u | \mu, \sigma^2) \, du = \sigma^2  \tag{5.7-moments}

p_i = \Pr(y_i | f[\mathbf{x}_i, \boldsymbol{\phi}], \sigma^2)  \tag{5.8}
L = -\sum_{i=1}^{I} \log[p_i]  \tag{5.9}

% Neither a constant term nor a positive factor moves the minimum. What remains is least squares.
S = \sum_{i=1}^{I} (y_i - f[\mathbf{x}_i, \boldsymbol{\phi}])^2  \tag{5.11}

claim \operatorname{argmin}_{\boldsymbol{\phi}} [L]
    = \operatorname{argmin}_{\boldsymbol{\phi}} \left[-\sum_{i=1}^{I} \left(\log\left[\frac{1}{\sqrt{2 \pi \sigma^2}}\right]
    - \frac{(y_i - f[\mathbf{x}_i, \boldsymbol{\phi}])^2}{2 \sigma^2}\right)\right]
    = \operatorname{argmin}_{\boldsymbol{\phi}} \left[-\sum_{i=1}^{I} -\frac{(y_i - f[\mathbf{x}_i, \boldsymbol{\phi}])^2}{2 \sigma^2}\right]
    = \operatorname{argmin}_{\boldsymbol{\phi}} [S]  \tag{5.10}

% The likeliest output is the mean.
claim \operatorname{argmax}_{u \in \mathbb{R}} [\Pr(u | f[\mathbf{x}_i, \boldsymbol{\phi}], \sigma^2)] = f[\mathbf{x}_i, \boldsymbol{\phi}]  \tag{5.12}

% If the variance is learned too, its best value is the mean squared error.
claim \operatorname{argmin}_{v \in \mathbb{R}_{>0}} \left[-\sum_{i=1}^{I} \log[\Pr(y_i | f[\mathbf{x}_i, \boldsymbol{\phi}], v)]\right] = \frac{S}{I} \quad S > 0  \tag{5.13}

section heteroscedastic
% A second output of the network gives each input a variance of its own. Squaring keeps that positive.
given y_i \in \mathbb{R}
param \boldsymbol{\phi} \in \mathbb{R}^N
given f_1, f_2 : \mathbb{R}^D \times \mathbb{R}^N \to \mathbb{R}

\mu_i = f_1[\mathbf{x}_i, \boldsymbol{\phi}]  \tag{5.14}
v_i = f_2[\mathbf{x}_i, \boldsymbol{\phi}]^2  \tag{5.14}

claim \operatorname{argmax}_{\boldsymbol{\phi}} \left[\prod_{i=1}^{I} \mathcal{N}(y_i; \mu_i, v_i)\right]
    = \operatorname{argmin}_{\boldsymbol{\phi}} \left[-\sum_{i=1}^{I} \left(\log\left[\frac{1}{\sqrt{2 \pi f_2[\mathbf{x}_i, \boldsymbol{\phi}]^2}}\right]
    - \frac{(y_i - f_1[\mathbf{x}_i, \boldsymbol{\phi}])^2}{2 f_2[\mathbf{x}_i, \boldsymbol{\phi}]^2}\right)\right]  \tag{5.15}

section binary
% Two classes have a Bernoulli distribution, and the sigmoid makes the network's output a probability.
given y_i \in \{0, 1\}
given \lambda \in [0, 1]
given z \in \mathbb{R}
param \boldsymbol{\phi} \in \mathbb{R}^N
given f : \mathbb{R}^D \times \mathbb{R}^N \to \mathbb{R}

\Pr[y | \lambda] = \begin{cases} 1 - \lambda & y = 0 \\ \lambda & y = 1 \end{cases}  \tag{5.16}

claim \Pr(y | \lambda) = (1 - \lambda)^{1 - y} \cdot \lambda^y  \tag{5.17}

\operatorname{sig}[z] = \frac{1}{1 + \exp[-z]}  \tag{5.18}
p_i = \operatorname{sig}[f[\mathbf{x}_i, \boldsymbol{\phi}]]
\mathrm{likelihood}_i = (1 - p_i)^{1 - y_i} \cdot p_i^{y_i}  \tag{5.19}

claim -\sum_{i=1}^{I} \log[\mathrm{likelihood}_i] = \sum_{i=1}^{I} -(1 - y_i) \log[1 - p_i] - y_i \log[p_i]  \tag{5.20}

% The sigmoid lies strictly between 0 and 1, and the loss of one example is a softplus.
claim 0 < \operatorname{sig}[z] < 1  \tag{5.32}
claim -(1 - y_i) \log[1 - p_i] - y_i \log[p_i] = \operatorname{softplus}[(1 - 2 y_i) f[\mathbf{x}_i, \boldsymbol{\phi}]]  \tag{5.33}

section multiclass
% K classes have a categorical distribution, and the softmax makes K outputs into its probabilities.
size K
given y_i \in [K]
given \boldsymbol{\lambda} \in \Delta^K
param \boldsymbol{\phi} \in \mathbb{R}^N
given \mathbf{f} : \mathbb{R}^D \times \mathbb{R}^N \to \mathbb{R}^K
random u \in [K] \sim \operatorname{Categorical}(\boldsymbol{\lambda})  \tag{5.21}

claim \operatorname{Var}[\mathbb{I}[u = k]] = \lambda_k (1 - \lambda_k)  \tag{5.21-variance}

\operatorname{softmax}_k[\mathbf{z} \in \mathbb{R}^K] = \frac{\exp[z_k]}{\sum_{k'=1}^{K} \exp[z_{k'}]}  \tag{5.22}
p_{ik} = \operatorname{softmax}_k[\mathbf{f}[\mathbf{x}_i, \boldsymbol{\phi}]]  \tag{5.23}

claim \sum_k p_{ik} = 1  \tag{5.23-total}
claim -\sum_{i=1}^{I} \log[p_{i, y_i}] = -\sum_{i=1}^{I} \left(f_{y_i}[\mathbf{x}_i, \boldsymbol{\phi}]
    - \log\left[\sum_{k'=1}^{K} \exp[f_{k'}[\mathbf{x}_i, \boldsymbol{\phi}]]\right]\right)  \tag{5.24}

section outputs
% Several outputs are taken to be independent, so their losses add.
size D_o, K
given \mathbf{y}_i \in [K]^{D_o}
param \boldsymbol{\phi} \in \mathbb{R}^N
given \mathbf{f} : \mathbb{R}^D \times \mathbb{R}^N \to \mathbb{R}^{D_o}
given \theta \in \mathbb{R}
given \Pr(k | \theta) \quad k \in [K]

p_i = \prod_d \Pr(y_{id} | f_d[\mathbf{x}_i, \boldsymbol{\phi}])  \tag{5.25}

claim -\sum_{i=1}^{I} \log[p_i] = -\sum_{i=1}^{I} \sum_d \log[\Pr(y_{id} | f_d[\mathbf{x}_i, \boldsymbol{\phi}])]  \tag{5.26}

section divergence
% The divergence of two densities is a difference of two integrals. It is never negative.
given z \in \mathbb{R}
given q(z), p(z)

\mathrm{KL} = \int_{-\infty}^{\infty} q(z) \log[q(z)] \, dz - \int_{-\infty}^{\infty} q(z) \log[p(z)] \, dz  \tag{5.27}

claim \mathrm{KL} = D_{KL}[q(z) \| p(z)] \ge 0  \tag{5.27-positive}

section closest
% The model that is closest to the data's density q has the least cross-entropy, since q's own entropy is fixed.
size P
param \boldsymbol{\theta} \in \mathbb{R}^P
given y \in \mathbb{R}
given q(y), \Pr(y | \boldsymbol{\theta})

claim \operatorname{argmin}_{\boldsymbol{\theta}} \left[\int_{-\infty}^{\infty} q(y) \log[q(y)] \, dy - \int_{-\infty}^{\infty} q(y) \log[\Pr(y | \boldsymbol{\theta})] \, dy\right]
    = \operatorname{argmin}_{\boldsymbol{\theta}} \left[-\int_{-\infty}^{\infty} q(y) \log[\Pr(y | \boldsymbol{\theta})] \, dy\right]  \tag{5.29}

section crossentropy
% The data's own distribution has a point mass at each example. On K classes, that is an indicator.
size K, P
given y_i \in [K]
param \boldsymbol{\theta} \in \mathbb{R}^P
given \Pr(y | \boldsymbol{\theta})
param \boldsymbol{\phi} \in \mathbb{R}^N
given \mathbf{f} : \mathbb{R}^D \times \mathbb{R}^N \to \mathbb{R}^P

q_k = \frac{1}{I} \sum_{i=1}^{I} \mathbb{I}[k = y_i] \quad k \in [K]  \tag{5.28}

claim \operatorname{argmin}_{\boldsymbol{\theta}} \left[-\sum_k q_k \log[\Pr(k | \boldsymbol{\theta})]\right]
    = \operatorname{argmin}_{\boldsymbol{\theta}} \left[-\frac{1}{I} \sum_{i=1}^{I} \log[\Pr(y_i | \boldsymbol{\theta})]\right]
    = \operatorname{argmin}_{\boldsymbol{\theta}} \left[-\sum_{i=1}^{I} \log[\Pr(y_i | \boldsymbol{\theta})]\right]  \tag{5.30}

% With a θ for each input, these cross-entropies add up to the negative log-likelihood.
claim \operatorname{argmin}_{\boldsymbol{\phi}} \left[-\sum_{i=1}^{I} \sum_{k=1}^{K} \mathbb{I}[k = y_i] \log[\Pr(k | \mathbf{f}[\mathbf{x}_i, \boldsymbol{\phi}])]\right]
    = \operatorname{argmin}_{\boldsymbol{\phi}} \left[-\sum_{i=1}^{I} \log[\Pr(y_i | \mathbf{f}[\mathbf{x}_i, \boldsymbol{\phi}])]\right]  \tag{5.31}

section direction
% An angle has a von Mises distribution. A Bessel function makes it integrate to 1.
given \mu \in [-\pi, \pi]
given \kappa \in (0, 10)

\operatorname{Bessel}[\kappa] = \frac{1}{2 \pi} \int_{-\pi}^{\pi} \exp[\kappa \cos[t]] \, dt
\Pr[y | \mu, \kappa] = \frac{\exp[\kappa \cos[y - \mu]]}{2 \pi \cdot \operatorname{Bessel}[\kappa]}  \tag{5.34}

claim \int_{-\pi}^{\pi} \Pr(y | \mu, \kappa) \, dy = 1  \tag{5.34-total}

section mixture
% An output with two modes has a mixture of two normal distributions.
given \mu_1, \mu_2 \in \mathbb{R}
given \sigma_1, \sigma_2 \in \mathbb{R}_{>0}
given \lambda \in [0, 1]

\Pr[y] = \frac{\lambda}{\sqrt{2 \pi \sigma_1^2}} \exp\left[\frac{-(y - \mu_1)^2}{2 \sigma_1^2}\right]
    + \frac{1 - \lambda}{\sqrt{2 \pi \sigma_2^2}} \exp\left[\frac{-(y - \mu_2)^2}{2 \sigma_2^2}\right]  \tag{5.35}

claim \int_{-\infty}^{\infty} \Pr(y) \, dy = 1,
    \int_{-\infty}^{\infty} y \Pr(y) \, dy = \lambda \mu_1 + (1 - \lambda) \mu_2  \tag{5.35-mean}

section counts
% A count has a Poisson distribution, whose parameter is its mean.
given \lambda \in \mathbb{R}_{>0}

\Pr[k] = \frac{\lambda^k e^{-\lambda}}{k!}  \tag{5.36}

claim \sum_{k=0}^{\infty} \Pr(k) = 1  \tag{5.36-total}
claim \sum_{k=0}^{\infty} k \Pr(k) = \lambda  \tag{5.36-mean}
