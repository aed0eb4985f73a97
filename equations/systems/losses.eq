% Losses: the likelihoods of several kinds of output, distillation, and three ways round an unknown normaliser.
% The models under them are linear, so that each optimum is known. Any network can take their place.

examples i \in \{1, \dots, I\}

section heteroscedastic
% System: Least squares / Gaussian NLL / heteroscedastic
% The model predicts a variance as well as a mean. With u held at 0, the loss is least squares.
size D
given \mathbf{x}_i \in \mathbb{R}^D
given y_i \in \mathbb{R}
param \mathbf{w}, \mathbf{u} \in \mathbb{R}^D

\mu_i = \mathbf{w}^T \mathbf{x}_i
v_i = \exp[\mathbf{u}^T \mathbf{x}_i]
L = -\frac{1}{I} \sum_i \log \mathcal{N}(y_i; \mu_i, v_i)
minimize L with \operatorname{Momentum}[\alpha = 0.5, \beta = 0.7]

section entropy
% System: Binary cross-entropy
% System: Multiclass cross-entropy
% Written as in a textbook, both stay finite for any logits.
size K
given f_i \in \mathbb{R}, b_i \in \{0, 1\}
given \mathbf{z}_i \in \mathbb{R}^K, y_i \in [K]

\mathrm{binary} = \sum_i -(1 - b_i) \log[1 - \operatorname{sig}[f_i]] - b_i \log[\operatorname{sig}[f_i]]
\mathrm{multiclass} = -\sum_i \log[\operatorname{softmax}_{y_i}[\mathbf{z}_i]]

section direction
% System: Von Mises NLL
% An angle has the mean direction μ and the concentration κ.
import special
given y_i \in \mathbb{R}
param \mu \in \mathbb{R}, \kappa \in \mathbb{R}_{>0}

L = \log[2 \pi \operatorname{BesselI}[0, \kappa]] - \frac{\kappa}{I} \sum_i \cos[y_i - \mu]
minimize L with \operatorname{Momentum}[\alpha = 2, \beta = 0.7]

section counts
% System: Poisson NLL
size D
given \mathbf{x}_i \in \mathbb{R}^D
given y_i \in \mathbb{N}
param \mathbf{w} \in \mathbb{R}^D

\lambda_i = \exp[\mathbf{w}^T \mathbf{x}_i]
L = -\frac{1}{I} \sum_i \log \operatorname{Poisson}(y_i; \lambda_i)
minimize L with \operatorname{Momentum}[\alpha = 0.5, \beta = 0.7]

section distillation
% System: Distillation
% A student learns a fixed teacher's probabilities, both softened by the temperature τ. The factor τ² keeps the
% gradient's size.
size D, K
const \tau = 2
given \mathbf{x}_i \in \mathbb{R}^D
param \mathbf{F}, \mathbf{G} \in \mathbb{R}^{K \times D}

\mathbf{q} = \operatorname{sg}[\operatorname{softmax}[\mathbf{F} \mathbf{x}_i / \tau]]
\mathbf{p} = \operatorname{softmax}[\mathbf{G} \mathbf{x}_i / \tau]
L = -\frac{\tau^2}{I} \sum_{i,k} q_k \log[p_k]
minimize L with \operatorname{Momentum}[\alpha = 3, \beta = 0.5]

section score
% System: Score matching
% The slope of a log-density does not depend on its normaliser. Integrating by parts removes the data's own slope.
size D
given \mathbf{x}_i \in \mathbb{R}^D
param \boldsymbol{\mu} \in \mathbb{R}^D, \mathbf{A} \in \mathbb{R}^{D \times D} = \mathbf{I}

E[\mathbf{x}] = \frac{1}{2} (\mathbf{x} - \boldsymbol{\mu})^T \mathbf{A} (\mathbf{x} - \boldsymbol{\mu})
\boldsymbol{\psi} = -\nabla E(\mathbf{x}_i)
L = \frac{1}{I} \sum_i \left(\operatorname{tr}\left[\frac{\partial \boldsymbol{\psi}}{\partial \mathbf{x}_i}\right] + \frac{1}{2} \|\boldsymbol{\psi}\|^2\right)
minimize L with \operatorname{Momentum}[\alpha = 0.5, \beta = 0.5]

section contrastive
% System: Noise-contrastive estimation
% A classifier tells the data from noise of a known density. The log-normaliser -c is one more thing that it learns.
given x_i \in \mathbb{R}
param \mu, c \in \mathbb{R}, a \in \mathbb{R}_{>0}
random z_i \in \mathbb{R} \sim \mathcal{N}(0, 4)

f[x] = c - \frac{a}{2} (x - \mu)^2 - \log \mathcal{N}(x; 0, 4)
L = -\frac{1}{I} \sum_i (\log[\operatorname{sig}[f[x_i]]] + \log[1 - \operatorname{sig}[f[z_i]]])
minimize L with \operatorname{Momentum}[\alpha = 2, \beta = 0.7]

section energy
% System: Energy-model likelihood gradient
% The likelihood's gradient lowers the energy of the data, and raises that of the model's own samples. With M states,
% those can be drawn exactly. They are held fixed in the gradient.
size M
given x_i \in [M]
param \mathbf{E} \in \mathbb{R}^M

\mathbf{p} = \operatorname{softmax}[-\mathbf{E}]
random \mathrm{sample}_i \in [M] \sim \operatorname{Categorical}(\operatorname{sg}[\mathbf{p}])
C = \frac{1}{I} \sum_i (E_{x_i} - E_{\mathrm{sample}_i})
minimize C with \operatorname{SGD}[\alpha = 20 / (t + 10)]
report L = -\frac{1}{I} \sum_i \log p_{x_i}

section multitask
% System: Multi-task / semi-supervised objective
% Two tasks share the code h. Every example is reconstructed from it, and those that m marks have a label too.
size D, H = 2, K = 2
const \lambda = 0.5
given \mathbf{x}_i \in \mathbb{R}^D
given y_i \in [K], m_i \in \{0, 1\}
param \mathbf{U} \in \mathbb{R}^{H \times D}, \mathbf{V} \in \mathbb{R}^{D \times H}, \mathbf{W} \in \mathbb{R}^{K \times H}

\mathbf{h} = \mathbf{U} \mathbf{x}_i
\mathbf{p} = \operatorname{softmax}[\mathbf{W} \mathbf{h}]
L = -\frac{\sum_{i : m_i = 1} \log p_{y_i}}{\max(1, \sum_i m_i)} + \frac{\lambda}{I} \sum_i \|\mathbf{x}_i - \mathbf{V} \mathbf{h}\|^2
minimize L with \operatorname{Adam}[\alpha = 0.05]
report \mathrm{accuracy} = \frac{1}{I} \sum_i \mathbb{I}[\operatorname{argmax}_k p_k = y_i]
