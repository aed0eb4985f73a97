% Information theory: entropies, divergences and the losses made of them.

\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}

section entropy
size M, N
given p(x, y) \quad x \in [M], y \in [N]

% The entropy is that of an even guess, less the divergence from that guess.
claim H(x) = \log[M] - \sum_x p(x) \log\left[\frac{p(x)}{1 / M}\right]  \tag{entropy}
claim H(x) \ge 0  \tag{entropy-positive}

% Erratum: the entropy taken away is that of the condition.
refute H(x | y) = H(x, y) - H(x)  \tag{conditional-entropy-as-printed}
claim H(x | y) = -\sum_{x, y} p(x, y) \log\left[\frac{p(x, y)}{p(y)}\right] = H(x, y) - H(y)  \tag{conditional-entropy}
claim H(y | x) = H(x | y) - H(x) + H(y)  \tag{entropy-bayes}
claim D_{KL}[p(x, y) \| p(x) p(y)] = H(x) - H(x | y)  \tag{mutual-information}
claim \log\left[\frac{p(x, y)}{p(x) p(y)}\right] = \log\left[\frac{p(x | y)}{p(x)}\right]  \tag{pointwise-information}

section divergence
size M
given p(x), q(x) \quad x \in [M]

C = -\sum_x p(x) \log[q(x)]

claim C = H_p(x) + D_{KL}[p(x) \| q(x)]  \tag{cross-entropy}
claim D_{KL}[p(x) \| q(x)] \ge 0  \tag{gibbs}
refute D_{KL}[p(x) \| q(x)] = D_{KL}[q(x) \| p(x)]  \tag{divergence-asymmetric}

% Erratum: splitting the divergence in two keeps the logarithms.
refute D_{KL}[p(x) \| q(x)] = \mathbb{E}_{p(x)}[p(x)] - \mathbb{E}_{p(x)}[q(x)]  \tag{divergence-split-as-printed}
claim D_{KL}[p(x) \| q(x)] = \mathbb{E}_{p(x)}[\log[p(x)]] - \mathbb{E}_{p(x)}[\log[q(x)]]  \tag{divergence-split}

section adversarial
% The best discriminator between p and q measures their Jensen-Shannon divergence.
size M
given \mathbf{p}, \mathbf{q} \in \Delta^M
assume \mathbf{p} > 0, \mathbf{q} > 0

m_x = \frac{p_x + q_x}{2}
D_x = \frac{p_x}{p_x + q_x}
\mathrm{JS} = \frac{1}{2} \left(\sum_x p_x \log\left[\frac{p_x}{m_x}\right]\right) + \frac{1}{2} \sum_x q_x \log\left[\frac{q_x}{m_x}\right]

% Erratum: the value of the game lacks both its logarithms.
refute \sum_x (p_x D_x + q_x (1 - D_x)) = 2 \mathrm{JS} - 2 \log[2]  \tag{game-value-as-printed}
claim \sum_x (p_x \log[D_x] + q_x \log[1 - D_x]) = 2 \mathrm{JS} - 2 \log[2]  \tag{game-value}

section perplexity
% A model that guesses evenly among K words has the perplexity K.
size K

H = -\sum_{k=1}^{K} \frac{1}{K} \log\left[\frac{1}{K}\right]

% Caveat: the base 2 needs an entropy in bits.
refute 2^H = K  \tag{perplexity-mixed}
claim \exp[H] = K  \tag{perplexity}

section logits
size K
given z \in \mathbb{R}
given b \in \{0, 1\}
given \mathbf{F}, \mathbf{G} \in \mathbb{R}^K
given y \in [K]
given T, q \in \mathbb{R}_{>0}

claim -b \log[\sigma(z)] - (1 - b) \log[1 - \sigma(z)] = -\log[\sigma((2 b - 1) z)]  \tag{logistic-loss}
claim -\log[\operatorname{softmax}_y[\mathbf{G}]] = -G_y + \log\left[\sum_k \exp[G_k]\right]  \tag{softmax-loss}

% Distillation fits a student's logits G to a teacher's F, at a temperature T.
\mathbf{p} = \operatorname{softmax}[\mathbf{F} / T]
\mathbf{s} = \operatorname{softmax}[\mathbf{G} / T]
\ell = -\sum_k p_k \log[s_k]

% Erratum: the distillation loss lacks its minus sign.
refute \ell = \sum_k p_k \left(\frac{G_k}{T} - \log\left[\sum_j \exp[G_j / T]\right]\right)  \tag{distillation-as-printed}
claim \ell = -\sum_k p_k \left(\frac{G_k}{T} - \log\left[\sum_j \exp[G_j / T]\right]\right)  \tag{distillation}

% Caveat: the factor q in its gradient, which is never defined, must be 1.
refute -\pd{\ell}{\mathbf{G}} = \frac{q}{T} (\operatorname{softmax}[q \mathbf{F} / T] - \mathbf{s})  \tag{distillation-gradient-scaled}
claim -\pd{\ell}{\mathbf{G}} = \frac{1}{T} (\mathbf{p} - \mathbf{s})  \tag{distillation-gradient}

section negatives
% Negative sampling scores a context z against a noise word v, where the true word is w.
size V, D
given X \in \mathbb{R}^{V \times D}
given \mathbf{z} \in \mathbb{R}^D
given \mathbf{p} \in \Delta^V
given w \in [V]
random v \in [V] \sim \operatorname{Categorical}(\mathbf{p})

% Erratum: the noise word must appear inside its own expectation.
refute \mathbb{E}[\log[\sigma(-X_v^T \mathbf{z})]] = \log[\sigma(-X_w^T \mathbf{z})]  \tag{negative-sampling-as-printed}
claim \mathbb{E}[\log[\sigma(-X_v^T \mathbf{z})]] = \sum_u p_u \log[1 - \sigma(X_u^T \mathbf{z})]  \tag{negative-sampling}
