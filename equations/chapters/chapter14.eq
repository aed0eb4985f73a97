% Unsupervised learning: the likelihood of a generative model, and the inception score of its samples.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".

examples i \in \{1, \dots, I\}

section likelihood
% A probabilistic model is fitted by making the data likely.
size D, N
given \mathbf{x}_i \in \mathbb{R}^D
param \boldsymbol{\phi} \in \mathbb{R}^N
given \Pr(\mathbf{x} | \boldsymbol{\phi})

L[\boldsymbol{\phi}] = -\sum_{i=1}^{I} \log[\Pr(\mathbf{x}_i | \boldsymbol{\phi})]  \tag{14.1}

claim \operatorname{argmin}_{\boldsymbol{\phi}} [L[\boldsymbol{\phi}]] = \operatorname{argmax}_{\boldsymbol{\phi}} \left[\prod_{i=1}^{I} \Pr(\mathbf{x}_i | \boldsymbol{\phi})\right]  \tag{14.1-likelihood}

section inception
% A classifier gives sample i the class probabilities p_i. Good samples are each of one class, and cover all K evenly.
size K
given \mathbf{p}_i \in \Delta^K

\bar{\mathbf{p}} = \frac{1}{I} \sum_{i=1}^{I} \mathbf{p}_i  \tag{14.3}
\mathrm{IS} = \exp\left[\frac{1}{I} \sum_{i=1}^{I} \sum_k p_{ik} \log\left[\frac{p_{ik}}{\bar{p}_k}\right]\right]  \tag{14.2}

claim \sum_k \bar{p}_k = 1  \tag{14.3-total}

% Its logarithm is the entropy of the mean, less the mean of the entropies.
claim \log[\mathrm{IS}] = \frac{1}{I} \sum_{i,k} (p_{ik} \log[p_{ik}]) - \sum_{k'} \bar{p}_{k'} \log[\bar{p}_{k'}]  \tag{14.2-entropies}
claim 1 \le \mathrm{IS} \le K  \tag{14.2-range}
