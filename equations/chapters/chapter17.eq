% Variational autoencoders: latent variables, the evidence lower bound, and estimates of it by sampling.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".

\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}

section latent
% The density of the data is what remains of a joint density when the latent variable is integrated out.
size D, D_z
given \mathbf{x} \in \mathbb{R}^D, \mathbf{z} \in \mathbb{R}^{D_z}
given \Pr(\mathbf{x}, \mathbf{z})

m = \int \Pr(\mathbf{x}, \mathbf{z}) \, d\mathbf{z}  \tag{17.1}

claim m = \int \Pr(\mathbf{x} | \mathbf{z}) \Pr(\mathbf{z}) \, d\mathbf{z}  \tag{17.2}

section mixture
% A latent class picks one of N normal distributions.
size N
given x \in \mathbb{R}
given \boldsymbol{\lambda} \in \Delta^N
given \boldsymbol{\mu} \in \mathbb{R}^N
given \boldsymbol{\sigma} \in \mathbb{R}_{>0}^N

random z \in [N] \sim \operatorname{Categorical}(\boldsymbol{\lambda})  \tag{17.3}
\operatorname{likelihood}[x, n] = \operatorname{Norm}_x[\mu_n, \sigma_n^2]  \tag{17.3}

claim \mathbb{E}[\operatorname{likelihood}[x, z]] = \sum_{n=1}^{N} \operatorname{likelihood}[x, n] \cdot \Pr(z = n)
    = \sum_{n=1}^{N} \lambda_n \cdot \operatorname{Norm}_x[\mu_n, \sigma_n^2]  \tag{17.4}

section nonlinear
% A normal latent variable passes through any network. Training maximises the evidence.
examples i \in \{1, \dots, I\}
size D, D_z, P
given \mathbf{x}_i \in \mathbb{R}^D
param \boldsymbol{\phi} \in \mathbb{R}^P
given \sigma \in \mathbb{R}_{>0}
given \mathbf{f} : \mathbb{R}^{D_z} \times \mathbb{R}^P \to \mathbb{R}^D
given \mathbf{z} \in \mathbb{R}^{D_z}

given \Pr(\mathbf{z}) = \operatorname{Norm}_{\mathbf{z}}[\mathbf{0}, \mathbf{I}]  \tag{17.5}
given \Pr(\mathbf{x} | \mathbf{z}, \boldsymbol{\phi}) = \operatorname{Norm}_{\mathbf{x}}[\mathbf{f}[\mathbf{z}, \boldsymbol{\phi}], \sigma^2 \mathbf{I}]  \tag{17.6}

m_i = \int \Pr(\mathbf{x}_i | \mathbf{z}, \boldsymbol{\phi}) \cdot \Pr(\mathbf{z}) \, d\mathbf{z}  \tag{17.7}
\hat{\boldsymbol{\phi}} = \operatorname{argmax}_{\boldsymbol{\phi}} \left[\sum_{i=1}^{I} \log[m_i]\right]  \tag{17.8}

claim \hat{\boldsymbol{\phi}} = \operatorname{argmax}_{\boldsymbol{\phi}} \left[\prod_{i=1}^{I} \Pr(\mathbf{x}_i | \boldsymbol{\phi})\right]  \tag{17.8-likelihood}

section linear
% Only a linear network has an evidence in closed form.
size D, D_z
given \mathbf{x}, \boldsymbol{\beta} \in \mathbb{R}^D
given \boldsymbol{\Omega} \in \mathbb{R}^{D \times D_z}
given \sigma \in \mathbb{R}_{>0}

\mathbf{f}[\mathbf{z}] = \boldsymbol{\beta} + \boldsymbol{\Omega} \mathbf{z}

claim \int_{\mathbb{R}^{D_z}} \operatorname{Norm}_{\mathbf{x}}[\mathbf{f}[\mathbf{z}], \sigma^2 \mathbf{I}] \cdot \operatorname{Norm}_{\mathbf{z}}[\mathbf{0}, \mathbf{I}] \, d\mathbf{z}
    = \operatorname{Norm}_{\mathbf{x}}[\boldsymbol{\beta}, \boldsymbol{\Omega} \boldsymbol{\Omega}^T + \sigma^2 \mathbf{I}]  \tag{17.9}

section jensen
% The mean of a concave function is at most the function of the mean. A minimum of lines is concave.
size K
random y \in \mathbb{R}
given \mathbf{a}, \mathbf{b} \in \mathbb{R}^K
given u : \mathbb{R} \to \mathbb{R}

\operatorname{concave}[y] = \min_k (a_k y + b_k)
\operatorname{convex}[y] = \max_k (a_k y + b_k)

% Caveat: the function must be concave.
refute u[\mathbb{E}[y]] \ge \mathbb{E}[u[y]]  \tag{17.10-any-function}
claim \operatorname{concave}[\mathbb{E}[y]] \ge \mathbb{E}[\operatorname{concave}[y]]  \tag{17.10}

% Caveat: the function must be convex.
refute u[\mathbb{E}[y]] \le \mathbb{E}[u[y]]  \tag{17.31-any-function}
claim \operatorname{convex}[\mathbb{E}[y]] \le \mathbb{E}[\operatorname{convex}[y]]  \tag{17.31}

section logarithm
random u \in \mathbb{R}_{>0}
given y \in \mathbb{R}
given \Pr(y)
given h : \mathbb{R} \to \mathbb{R}_{>0}

claim \log[\mathbb{E}[u]] \ge \mathbb{E}[\log[u]]  \tag{17.11}

% A density is over all of ℝ, so a positive variable is written as an exponential.
claim \log\left[\int \Pr(y) e^y \, dy\right] \ge \int \Pr(y) \log[e^y] \, dy  \tag{17.12}
claim \log\left[\int \Pr(y) h[y] \, dy\right] \ge \int \Pr(y) \log[h[y]] \, dy  \tag{17.13}

section bound
% Any density q of the latent variable gives a lower bound on the evidence.
size D, D_z, P
param \boldsymbol{\theta}, \boldsymbol{\phi} \in \mathbb{R}^P
given \mathbf{x} \in \mathbb{R}^D, \mathbf{z} \in \mathbb{R}^{D_z}
given \Pr(\mathbf{z}), \Pr(\mathbf{x} | \mathbf{z}, \boldsymbol{\phi}), q(\mathbf{z} | \boldsymbol{\theta})

claim \log[\Pr(\mathbf{x} | \boldsymbol{\phi})] = \log\left[\int \Pr(\mathbf{x}, \mathbf{z} | \boldsymbol{\phi}) \, d\mathbf{z}\right]
    = \log\left[\int q(\mathbf{z} | \boldsymbol{\theta}) \frac{\Pr(\mathbf{x}, \mathbf{z} | \boldsymbol{\phi})}{q(\mathbf{z} | \boldsymbol{\theta})} \, d\mathbf{z}\right]  \tag{17.14}
claim \log\left[\int q(\mathbf{z} | \boldsymbol{\theta}) \frac{\Pr(\mathbf{x}, \mathbf{z} | \boldsymbol{\phi})}{q(\mathbf{z} | \boldsymbol{\theta})} \, d\mathbf{z}\right]
    \ge \int q(\mathbf{z} | \boldsymbol{\theta}) \log\left[\frac{\Pr(\mathbf{x}, \mathbf{z} | \boldsymbol{\phi})}{q(\mathbf{z} | \boldsymbol{\theta})}\right] d\mathbf{z}  \tag{17.15}

\mathrm{ELBO} = \int q(\mathbf{z} | \boldsymbol{\theta}) \log\left[\frac{\Pr(\mathbf{x}, \mathbf{z} | \boldsymbol{\phi})}{q(\mathbf{z} | \boldsymbol{\theta})}\right] d\mathbf{z}  \tag{17.16}

% The bound is tight where q is the posterior.
claim \mathrm{ELBO}
    = \int q(\mathbf{z} | \boldsymbol{\theta}) \log\left[\frac{\Pr(\mathbf{z} | \mathbf{x}, \boldsymbol{\phi}) \Pr(\mathbf{x} | \boldsymbol{\phi})}{q(\mathbf{z} | \boldsymbol{\theta})}\right] d\mathbf{z}
    = \log[\Pr(\mathbf{x} | \boldsymbol{\phi})] + \int q(\mathbf{z} | \boldsymbol{\theta}) \log\left[\frac{\Pr(\mathbf{z} | \mathbf{x}, \boldsymbol{\phi})}{q(\mathbf{z} | \boldsymbol{\theta})}\right] d\mathbf{z}
    = \log[\Pr(\mathbf{x} | \boldsymbol{\phi})] - D_{KL}[q(\mathbf{z} | \boldsymbol{\theta}) \| \Pr(\mathbf{z} | \mathbf{x}, \boldsymbol{\phi})]  \tag{17.17}

% It is also a reconstruction term, less the distance from the prior.
claim \mathrm{ELBO}
    = \int q(\mathbf{z} | \boldsymbol{\theta}) \log\left[\frac{\Pr(\mathbf{x} | \mathbf{z}, \boldsymbol{\phi}) \Pr(\mathbf{z})}{q(\mathbf{z} | \boldsymbol{\theta})}\right] d\mathbf{z}
    = \int q(\mathbf{z} | \boldsymbol{\theta}) \log[\Pr(\mathbf{x} | \mathbf{z}, \boldsymbol{\phi})] \, d\mathbf{z} - D_{KL}[q(\mathbf{z} | \boldsymbol{\theta}) \| \Pr(\mathbf{z})]  \tag{17.18}
claim \Pr(\mathbf{z} | \mathbf{x}, \boldsymbol{\phi}) = \frac{\Pr(\mathbf{x} | \mathbf{z}, \boldsymbol{\phi}) \Pr(\mathbf{z})}{\Pr(\mathbf{x} | \boldsymbol{\phi})}  \tag{17.19}

section amortised
% An encoder gives each x its own q. One draw z from it estimates the bound without bias.
size D, D_z, P
param \boldsymbol{\theta}, \boldsymbol{\phi} \in \mathbb{R}^P
given \mathbf{x} \in \mathbb{R}^D, \mathbf{z} \in \mathbb{R}^{D_z}
given \Pr(\mathbf{z}), \Pr(\mathbf{x} | \mathbf{z}, \boldsymbol{\phi}), q(\mathbf{z} | \mathbf{x}, \boldsymbol{\theta})
given \beta \in [1, \infty)

\mathrm{ELBO} = \int q(\mathbf{z} | \mathbf{x}, \boldsymbol{\theta}) \log\left[\frac{\Pr(\mathbf{x}, \mathbf{z} | \boldsymbol{\phi})}{q(\mathbf{z} | \mathbf{x}, \boldsymbol{\theta})}\right] d\mathbf{z}
\mathrm{KL} = D_{KL}[q(\mathbf{z} | \mathbf{x}, \boldsymbol{\theta}) \| \Pr(\mathbf{z})]

claim \mathrm{ELBO} = \int q(\mathbf{z} | \mathbf{x}, \boldsymbol{\theta}) \log[\Pr(\mathbf{x} | \mathbf{z}, \boldsymbol{\phi})] \, d\mathbf{z} - \mathrm{KL}  \tag{17.21}
claim \mathrm{ELBO} = \mathbb{E}_{q(\mathbf{z} | \mathbf{x}, \boldsymbol{\theta})}[\log[\Pr(\mathbf{x} | \mathbf{z}, \boldsymbol{\phi})] - \mathrm{KL}]  \tag{17.23}

% A weight β above 1 on the divergence still gives a bound.
claim \mathrm{ELBO} \ge \mathbb{E}_{q(\mathbf{z} | \mathbf{x}, \boldsymbol{\theta})}[\log[\Pr(\mathbf{x} | \mathbf{z}, \boldsymbol{\phi})] - \beta \cdot \mathrm{KL}]  \tag{17.30}
claim D_{KL}[q(\mathbf{z} | \mathbf{x}, \boldsymbol{\theta}) \| \Pr(\mathbf{z} | \mathbf{x}, \boldsymbol{\phi})]
    = \int q(\mathbf{z} | \mathbf{x}, \boldsymbol{\theta}) \log\left[\frac{q(\mathbf{z} | \mathbf{x}, \boldsymbol{\theta})}{\Pr(\mathbf{z} | \mathbf{x}, \boldsymbol{\phi})}\right] d\mathbf{z}
    = \log[\Pr(\mathbf{x} | \boldsymbol{\phi})] - \mathrm{ELBO}  \tag{17.32}

section estimate
% The mean of N draws from any distribution has no bias.
size D_z, N
given a : \mathbb{R}^{D_z} \to \mathbb{R}
random \mathbf{z}^*_n \in \mathbb{R}^{D_z} \quad n \in \{1, \dots, N\}

claim \mathbb{E}[a[\mathbf{z}^*_1]] = \mathbb{E}\left[\frac{1}{N} \sum_{n=1}^{N} a[\mathbf{z}^*_n]\right]  \tag{17.22}

section normal
% The encoder's distribution is normal. Its divergence from the prior has a closed form.
size D_z
given \boldsymbol{\mu} \in \mathbb{R}^{D_z}
given \boldsymbol{\Sigma} \in \operatorname{SPD}(D_z)
random \boldsymbol{\epsilon}^* \in \mathbb{R}^{D_z} \sim \mathcal{N}(0, 1)

random \mathbf{z} \in \mathbb{R}^{D_z} \sim \mathcal{N}(\boldsymbol{\mu}, \boldsymbol{\Sigma})  \tag{17.20}

claim \mathbb{E}\left[\log\left[\frac{\operatorname{Norm}_{\mathbf{z}}[\boldsymbol{\mu}, \boldsymbol{\Sigma}]}{\operatorname{Norm}_{\mathbf{z}}[\mathbf{0}, \mathbf{I}]}\right]\right]
    = \frac{1}{2} \left(\operatorname{Tr}[\boldsymbol{\Sigma}] + \boldsymbol{\mu}^T \boldsymbol{\mu} - D_z - \log[\det[\boldsymbol{\Sigma}]]\right)  \tag{17.24}

% Drawn this way, z has the same distribution and a derivative by μ and Σ.
\mathbf{z}^* = \boldsymbol{\mu} + \boldsymbol{\Sigma}^{1/2} \boldsymbol{\epsilon}^*  \tag{17.25}

claim \mathbf{z}^* \sim \mathcal{N}(\boldsymbol{\mu}, \boldsymbol{\Sigma})  \tag{17.25-normal}

section sampling
% The evidence is a mean over the prior, so draws from the prior estimate it without bias.
size D, D_z, N
given \mathbf{x} \in \mathbb{R}^D, \mathbf{z} \in \mathbb{R}^{D_z}
given \Pr(\mathbf{z}) = \mathcal{N}(\mathbf{0}, \mathbf{I})
given \Pr(\mathbf{x} | \mathbf{z})
random \mathbf{z}'_n \in \mathbb{R}^{D_z} \sim \mathcal{N}(0, 1) \quad n \in \{1, \dots, N\}

m = \mathbb{E}_{\Pr(\mathbf{z})}[\Pr(\mathbf{x} | \mathbf{z})]  \tag{17.26}

claim m = \mathbb{E}\left[\frac{1}{N} \sum_{n=1}^{N} \Pr(\mathbf{x} | \mathbf{z}'_n)\right]  \tag{17.27}

section importance
% It is also a mean over any other density q, with weights. So N draws from q estimate it without bias.
size D, D_z, N
given \mathbf{x} \in \mathbb{R}^D, \mathbf{z} \in \mathbb{R}^{D_z}
given \Pr(\mathbf{z}), \Pr(\mathbf{x} | \mathbf{z}), q(\mathbf{z})
given \mathbf{u}_n \in \mathbb{R}^{D_z} \quad n \in \{1, \dots, N\}
given p(\mathbf{u}_n) = q(\mathbf{z} = \mathbf{u}_n) \quad n \in \{1, \dots, N\}

claim \Pr(\mathbf{x}) = \int \frac{\Pr(\mathbf{x} | \mathbf{z}) \Pr(\mathbf{z})}{q(\mathbf{z})} q(\mathbf{z}) \, d\mathbf{z}
    = \mathbb{E}_{q(\mathbf{z})}\left[\frac{\Pr(\mathbf{x} | \mathbf{z}) \Pr(\mathbf{z})}{q(\mathbf{z})}\right]
    = \mathbb{E}_{p(\mathbf{u}_{1:N})}\left[\frac{1}{N} \sum_{n=1}^{N} \frac{\Pr(\mathbf{x} | \mathbf{z} = \mathbf{u}_n) \Pr(\mathbf{z} = \mathbf{u}_n)}{q(\mathbf{z} = \mathbf{u}_n)}\right]  \tag{17.28}

section disentangling
% The loss may add a penalty r_1 on each q(z | x), and r_2 on their average q(z). If both are divergences from the
% prior, the first is the second plus the information that z has about x.
size D, D_z
given \mathbf{x} \in \mathbb{R}^D, \mathbf{z} \in \mathbb{R}^{D_z}
given q(\mathbf{x}), q(\mathbf{z} | \mathbf{x}), \Pr(\mathbf{z}), \Pr(\mathbf{x} | \mathbf{z})
given \lambda_1, \lambda_2 \in \mathbb{R}

\mathrm{ELBO} = \mathbb{E}_{q(\mathbf{x}, \mathbf{z})}\left[\log\left[\frac{\Pr(\mathbf{x}, \mathbf{z})}{q(\mathbf{z} | \mathbf{x})}\right]\right]
r_2 = D_{KL}[q(\mathbf{z}) \| \Pr(\mathbf{z})]
L_{\text{new}} = -\mathrm{ELBO} + \lambda_1 \mathbb{E}_{q(\mathbf{x})}[D_{KL}[q(\mathbf{z} | \mathbf{x}) \| \Pr(\mathbf{z})]] + \lambda_2 r_2  \tag{17.29}

claim L_{\text{new}} = -\mathrm{ELBO} + \lambda_1 D_{KL}[q(\mathbf{x}, \mathbf{z}) \| q(\mathbf{x}) q(\mathbf{z})] + (\lambda_1 + \lambda_2) r_2  \tag{17.29-information}

section score
% The derivative of a mean is itself a mean, so samples can estimate it.
size P
param \boldsymbol{\phi} \in \mathbb{R}^P
given x \in \mathbb{R}
given \Pr(x | \boldsymbol{\phi})
given f : \mathbb{R} \to \mathbb{R}

\mathbf{g} = \pd{}{\boldsymbol{\phi}} \mathbb{E}_{\Pr(x | \boldsymbol{\phi})}[f[x]]  \tag{17.33}

claim \mathbf{g} = \mathbb{E}_{\Pr(x | \boldsymbol{\phi})}\left[f[x] \pd{}{\boldsymbol{\phi}} \log[\Pr(x | \boldsymbol{\phi})]\right]  \tag{17.34}
