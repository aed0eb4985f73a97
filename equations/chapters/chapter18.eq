% Diffusion models: an encoder that adds noise, and a decoder that learns to take it away.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".

\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}

section encoder
% Each step shrinks the signal and adds noise. A fraction α_t of the data's variance is left after t steps.
size D, T
given \mathbf{x} \in \mathbb{R}^D
for t \in \{1, \dots, T\}:
    given \beta_t \in (0, 1)
    random \boldsymbol{\epsilon}_t \in \mathbb{R}^D \sim \mathcal{N}(0, 1)
    \alpha_t = \prod_{s=1}^{t} (1 - \beta_s)

\mathbf{z}_1 = \sqrt{1 - \beta_1} \cdot \mathbf{x} + \sqrt{\beta_1} \cdot \boldsymbol{\epsilon}_1  \tag{18.1}
\mathbf{z}_t = \sqrt{1 - \beta_t} \cdot \mathbf{z}_{t-1} + \sqrt{\beta_t} \cdot \boldsymbol{\epsilon}_t \quad t \in \{2, \dots, T\}  \tag{18.1}

claim \mathbf{z}_1 \sim \mathcal{N}(\sqrt{1 - \beta_1} \mathbf{x}, \beta_1 \mathbf{I})  \tag{18.2}
claim \mathbf{z}_t \sim \mathcal{N}(\sqrt{\alpha_t} \cdot \mathbf{x}, (1 - \alpha_t) \mathbf{I})  \tag{18.8}
claim \sqrt{\frac{\alpha_t}{\alpha_{t-1}}} = \sqrt{1 - \beta_t} \quad t \in \{2, \dots, T\}  \tag{18.49}
claim \frac{(1 - \alpha_{t-1}) (1 - \beta_t) + \beta_t}{(1 - \alpha_t) \sqrt{1 - \beta_t}} = \frac{1}{\sqrt{1 - \beta_t}}
    \quad t \in \{2, \dots, T\}  \tag{18.50}

section steps
% The first steps, written out. Their noises merge into one, so any step is one jump from the data.
size D
given \mathbf{x} \in \mathbb{R}^D
given \beta_1, \beta_2, \beta_3 \in (0, 1)
random \boldsymbol{\epsilon}, \boldsymbol{\epsilon}_1, \boldsymbol{\epsilon}_2, \boldsymbol{\epsilon}_3 \in \mathbb{R}^D \sim \mathcal{N}(0, 1)

\mathbf{z}_1 = \sqrt{1 - \beta_1} \cdot \mathbf{x} + \sqrt{\beta_1} \cdot \boldsymbol{\epsilon}_1  \tag{18.4}
\mathbf{z}_2 = \sqrt{1 - \beta_2} \cdot \mathbf{z}_1 + \sqrt{\beta_2} \cdot \boldsymbol{\epsilon}_2  \tag{18.4}
\mathbf{z}_3 = \sqrt{1 - \beta_3} \cdot \mathbf{z}_2 + \sqrt{\beta_3} \cdot \boldsymbol{\epsilon}_3

claim \mathbf{z}_2 = \sqrt{1 - \beta_2} \left(\sqrt{1 - \beta_1} \cdot \mathbf{x} + \sqrt{1 - (1 - \beta_1)} \cdot \boldsymbol{\epsilon}_1\right)
    + \sqrt{\beta_2} \cdot \boldsymbol{\epsilon}_2
    = \sqrt{(1 - \beta_2) (1 - \beta_1)} \cdot \mathbf{x} + \sqrt{1 - \beta_2 - (1 - \beta_2) (1 - \beta_1)} \cdot \boldsymbol{\epsilon}_1
    + \sqrt{\beta_2} \cdot \boldsymbol{\epsilon}_2  \tag{18.5}

% With the merged noise ε, the sides are equal in distribution.
claim \mathbf{z}_2 \overset{d}{=} \sqrt{(1 - \beta_2) (1 - \beta_1)} \cdot \mathbf{x} + \sqrt{1 - (1 - \beta_2) (1 - \beta_1)} \cdot \boldsymbol{\epsilon}  \tag{18.6}
claim \mathbf{z}_3 \overset{d}{=} \sqrt{(1 - \beta_3) (1 - \beta_2) (1 - \beta_1)} \cdot \mathbf{x}
    + \sqrt{1 - (1 - \beta_3) (1 - \beta_2) (1 - \beta_1)} \cdot \boldsymbol{\epsilon}  \tag{18.45}

section variances
given a, b \in \mathbb{R}
given \beta_t \in (0, 1)
random \epsilon_1, \epsilon_2, \epsilon_t \in \mathbb{R} \sim \mathcal{N}(0, 1)

z = a \cdot \epsilon_1 + b \cdot \epsilon_2  \tag{18.43}

claim \mathbb{E}[z] = 0, \operatorname{Var}[z] = a^2 + b^2  \tag{18.44}

% A step keeps a variance of 1, whatever the distribution of the x before it.
random x \in \mathbb{R}
x' = \sqrt{1 - \beta_t} \cdot x + \sqrt{\beta_t} \cdot \epsilon_t  \tag{18.42}

claim \operatorname{Var}[x'] - 1 = (1 - \beta_t) (\operatorname{Var}[x] - 1)  \tag{18.42-variance}

section chains
% Any encoder q and any decoder Pr, of T steps each.
size D, T
given \mathbf{x} \in \mathbb{R}^D
given \mathbf{z}_t \in \mathbb{R}^D \quad t \in \{1, \dots, T\}
given q(\mathbf{x}), q(\mathbf{z}_1 | \mathbf{x}), q(\mathbf{z}_t | \mathbf{z}_{t-1}) \quad t \in \{2, \dots, T\}  \tag{18.3}
given \Pr(\mathbf{z}_T), \Pr(\mathbf{z}_{t-1} | \mathbf{z}_t), \Pr(\mathbf{x} | \mathbf{z}_1) \quad t \in \{2, \dots, T\}  \tag{18.17}

for t \in \{2, \dots, T\}:
    m_t = \iint q(\mathbf{z}_{1 \dots t} | \mathbf{x}) q(\mathbf{x}) \, d\mathbf{z}_{1 \dots t-1} \, d\mathbf{x}  \tag{18.9}

    claim m_t = \int q(\mathbf{z}_t | \mathbf{x}) q(\mathbf{x}) \, d\mathbf{x}  \tag{18.10}
    claim q(\mathbf{z}_{t-1} | \mathbf{z}_t) = \frac{q(\mathbf{z}_t | \mathbf{z}_{t-1}) q(\mathbf{z}_{t-1})}{q(\mathbf{z}_t)}  \tag{18.11}
    claim q(\mathbf{z}_t | \mathbf{z}_{t-1}) = q(\mathbf{z}_t | \mathbf{z}_{t-1}, \mathbf{x})
        = \frac{q(\mathbf{z}_{t-1} | \mathbf{z}_t, \mathbf{x}) q(\mathbf{z}_t | \mathbf{x})}{q(\mathbf{z}_{t-1} | \mathbf{x})}  \tag{18.23}

e = \int \Pr(\mathbf{x}, \mathbf{z}_{1 \dots T}) \, d\mathbf{z}_{1 \dots T}  \tag{18.18}

claim \int e \, d\mathbf{x} = 1  \tag{18.18-total}

section bound
% The evidence lower bound, for any encoder and any decoder.
size D, T, P
param \boldsymbol{\phi} \in \mathbb{R}^P
given \mathbf{x} \in \mathbb{R}^D
given \mathbf{z}_t \in \mathbb{R}^D \quad t \in \{1, \dots, T\}
given q(\mathbf{z}_1 | \mathbf{x}), q(\mathbf{z}_t | \mathbf{z}_{t-1}) \quad t \in \{2, \dots, T\}
given \Pr(\mathbf{z}_T), \Pr(\mathbf{z}_{t-1} | \mathbf{z}_t, \boldsymbol{\phi}), \Pr(\mathbf{x} | \mathbf{z}_1, \boldsymbol{\phi}) \quad t \in \{2, \dots, T\}

R = \log\left[\frac{\Pr(\mathbf{x}, \mathbf{z}_{1 \dots T} | \boldsymbol{\phi})}{q(\mathbf{z}_{1 \dots T} | \mathbf{x})}\right]
\mathrm{ELBO} = \int q(\mathbf{z}_{1 \dots T} | \mathbf{x}) R \, d\mathbf{z}_{1 \dots T}  \tag{18.21}

claim \log[\Pr(\mathbf{x} | \boldsymbol{\phi})] = \log\left[\int q(\mathbf{z}_{1 \dots T} | \mathbf{x}) \frac{\Pr(\mathbf{x}, \mathbf{z}_{1 \dots T} | \boldsymbol{\phi})}{q(\mathbf{z}_{1 \dots T} | \mathbf{x})} \, d\mathbf{z}_{1 \dots T}\right]
    \ge \mathrm{ELBO}  \tag{18.20}
claim R = \log\left[\frac{\Pr(\mathbf{x} | \mathbf{z}_1, \boldsymbol{\phi})}{q(\mathbf{z}_1 | \mathbf{x})}\right]
    + \log\left[\frac{\prod_{t=2}^{T} \Pr(\mathbf{z}_{t-1} | \mathbf{z}_t, \boldsymbol{\phi})}{\prod_{t=2}^{T} q(\mathbf{z}_t | \mathbf{z}_{t-1})}\right]
    + \log[\Pr(\mathbf{z}_T)]  \tag{18.22}

% The book drops the last term of these two, which vanishes once the noise has drowned the data.
claim R = \log[\Pr(\mathbf{x} | \mathbf{z}_1, \boldsymbol{\phi})]
    + \left(\sum_{t=2}^{T} \log\left[\frac{\Pr(\mathbf{z}_{t-1} | \mathbf{z}_t, \boldsymbol{\phi})}{q(\mathbf{z}_{t-1} | \mathbf{z}_t, \mathbf{x})}\right]\right)
    + \log\left[\frac{\Pr(\mathbf{z}_T)}{q(\mathbf{z}_T | \mathbf{x})}\right]  \tag{18.24}
claim \mathrm{ELBO} = \mathbb{E}_{q(\mathbf{z}_1 | \mathbf{x})}[\log[\Pr(\mathbf{x} | \mathbf{z}_1, \boldsymbol{\phi})]]
    - \left(\sum_{t=2}^{T} \mathbb{E}_{q(\mathbf{z}_t | \mathbf{x})}[D_{KL}[q(\mathbf{z}_{t-1} | \mathbf{z}_t, \mathbf{x}) \| \Pr(\mathbf{z}_{t-1} | \mathbf{z}_t, \boldsymbol{\phi})]]\right)
    - D_{KL}[q(\mathbf{z}_T | \mathbf{x}) \| \Pr(\mathbf{z}_T)]  \tag{18.25}

section training
% The decoder is fitted by making the data likely.
examples i \in \{1, \dots, I\}
size D, P
given \mathbf{x}_i \in \mathbb{R}^D
param \boldsymbol{\phi} \in \mathbb{R}^P
given \Pr(\mathbf{x} | \boldsymbol{\phi})

\hat{\boldsymbol{\phi}} = \operatorname{argmax}_{\boldsymbol{\phi}} \left[\sum_{i=1}^{I} \log[\Pr(\mathbf{x}_i | \boldsymbol{\phi})]\right]  \tag{18.19}

claim \sum_{i=1}^{I} \left. \pd{\log[\Pr(\mathbf{x}_i | \boldsymbol{\phi})]}{\boldsymbol{\phi}} \right|_{\boldsymbol{\phi} = \hat{\boldsymbol{\phi}}} = \mathbf{0}  \tag{18.19-level}

section normals
% Three facts about normal densities.
size d, m
given \mathbf{w}, \mathbf{a}, \mathbf{b} \in \mathbb{R}^d
given \mathbf{A}, \mathbf{B} \in \operatorname{SPD}(d)
random \mathbf{u} \in \mathbb{R}^d \sim \mathcal{N}(\mathbf{a}, \mathbf{A})

\mathbf{C} = (\mathbf{A}^{-1} + \mathbf{B}^{-1})^{-1}

claim \operatorname{Norm}_{\mathbf{w}}[\mathbf{a}, \mathbf{A}] \cdot \operatorname{Norm}_{\mathbf{w}}[\mathbf{b}, \mathbf{B}]
    \propto_{\mathbf{w}} \operatorname{Norm}_{\mathbf{w}}[\mathbf{C} (\mathbf{A}^{-1} \mathbf{a} + \mathbf{B}^{-1} \mathbf{b}), \mathbf{C}]  \tag{18.14} \tag{18.47}
claim \mathbb{E}\left[\log\left[\frac{\operatorname{Norm}_{\mathbf{u}}[\mathbf{a}, \mathbf{A}]}{\operatorname{Norm}_{\mathbf{u}}[\mathbf{b}, \mathbf{B}]}\right]\right]
    = \frac{1}{2} \left(\operatorname{tr}[\mathbf{B}^{-1} \mathbf{A}] - d + (\mathbf{a} - \mathbf{b})^T \mathbf{B}^{-1} (\mathbf{a} - \mathbf{b})
    + \log\left[\frac{\det \mathbf{B}}{\det \mathbf{A}}\right]\right)  \tag{18.48}

section change
size m, n
given \mathbf{v} \in \mathbb{R}^m
given \mathbf{w} \in \mathbb{R}^n
given \mathbf{A} \in \mathbb{R}^{m \times n}
given \mathbf{B} \in \operatorname{SPD}(m)
assume n \le m

\mathbf{C} = (\mathbf{A}^T \mathbf{B}^{-1} \mathbf{A})^{-1}

claim \operatorname{Norm}_{\mathbf{v}}[\mathbf{A} \mathbf{w}, \mathbf{B}]
    \propto_{\mathbf{w}} \operatorname{Norm}_{\mathbf{w}}[\mathbf{C} \mathbf{A}^T \mathbf{B}^{-1} \mathbf{v}, \mathbf{C}]  \tag{18.13} \tag{18.46}

section reversal
% The encoder as densities. Given the data too, a step back is normal.
size D, T, P
given \mathbf{x} \in \mathbb{R}^D
param \boldsymbol{\phi} \in \mathbb{R}^P
for t \in \{1, \dots, T\}:
    given \mathbf{z}_t \in \mathbb{R}^D
    given \beta_t \in (0, 1)
    given \sigma_t \in \mathbb{R}_{>0}
    given \mathbf{f}_t : \mathbb{R}^D \times \mathbb{R}^P \to \mathbb{R}^D
    \alpha_t = \prod_{s=1}^{t} (1 - \beta_s)

given q(\mathbf{z}_1 | \mathbf{x}) = \operatorname{Norm}_{\mathbf{z}_1}[\sqrt{1 - \beta_1} \mathbf{x}, \beta_1 \mathbf{I}]  \tag{18.2}
given q(\mathbf{z}_t | \mathbf{z}_{t-1}) = \operatorname{Norm}_{\mathbf{z}_t}[\sqrt{1 - \beta_t} \mathbf{z}_{t-1}, \beta_t \mathbf{I}] \quad t \in \{2, \dots, T\}  \tag{18.2}

claim q(\mathbf{z}_t | \mathbf{x}) = \operatorname{Norm}_{\mathbf{z}_t}[\sqrt{\alpha_t} \cdot \mathbf{x}, (1 - \alpha_t) \mathbf{I}] \quad t \in \{1, \dots, T\}  \tag{18.8-density}

for t \in \{2, \dots, T\}:
    \mathbf{m}_t = \frac{1 - \alpha_{t-1}}{1 - \alpha_t} \sqrt{1 - \beta_t} \mathbf{z}_t + \frac{\sqrt{\alpha_{t-1}} \beta_t}{1 - \alpha_t} \mathbf{x}  \tag{18.27}
    v_t = \frac{\beta_t (1 - \alpha_{t-1})}{1 - \alpha_t}  \tag{18.27}

    claim q(\mathbf{z}_{t-1} | \mathbf{z}_t, \mathbf{x}) \propto_{\mathbf{z}_{t-1}} q(\mathbf{z}_t | \mathbf{z}_{t-1}) q(\mathbf{z}_{t-1} | \mathbf{x})
        \propto_{\mathbf{z}_{t-1}} \operatorname{Norm}_{\mathbf{z}_{t-1}}\left[\frac{1}{\sqrt{1 - \beta_t}} \mathbf{z}_t, \frac{\beta_t}{1 - \beta_t} \mathbf{I}\right]
        \operatorname{Norm}_{\mathbf{z}_{t-1}}[\sqrt{\alpha_{t-1}} \cdot \mathbf{x}, (1 - \alpha_{t-1}) \mathbf{I}]  \tag{18.12}
    claim q(\mathbf{z}_{t-1} | \mathbf{z}_t, \mathbf{x}) = \operatorname{Norm}_{\mathbf{z}_{t-1}}[\mathbf{m}_t, v_t \mathbf{I}]  \tag{18.15}

    % The decoder's step is normal about the network's output, so the divergence is a squared distance.
    claim D_{KL}[\mathcal{N}(\mathbf{m}_t, v_t \mathbf{I}) \| \mathcal{N}(\mathbf{f}_t[\mathbf{z}_t, \boldsymbol{\phi}], \sigma_t^2 \mathbf{I})]
        = \frac{1}{2 \sigma_t^2} \|\mathbf{m}_t - \mathbf{f}_t[\mathbf{z}_t, \boldsymbol{\phi}]\|^2 + \text{const}_{\boldsymbol{\phi}}  \tag{18.28}

section target
% One step, where α' is α_{t-1}. The mean that the decoder aims at can be written with the noise in place of the data.
size D
given \mathbf{x}, \boldsymbol{\epsilon} \in \mathbb{R}^D
given \beta, \alpha' \in (0, 1)

\alpha = \alpha' (1 - \beta)
\mathbf{z} = \sqrt{\alpha} \cdot \mathbf{x} + \sqrt{1 - \alpha} \cdot \boldsymbol{\epsilon}  \tag{18.7} \tag{18.30}
\mathbf{m} = \frac{1 - \alpha'}{1 - \alpha} \sqrt{1 - \beta} \mathbf{z} + \frac{\sqrt{\alpha'} \beta}{1 - \alpha} \mathbf{x}

claim \mathbf{x} = \frac{1}{\sqrt{\alpha}} \cdot \mathbf{z} - \frac{\sqrt{1 - \alpha}}{\sqrt{\alpha}} \cdot \boldsymbol{\epsilon}  \tag{18.31}
claim \mathbf{m} = \frac{1 - \alpha'}{1 - \alpha} \sqrt{1 - \beta} \mathbf{z} + \frac{\beta}{1 - \alpha}
    \left(\frac{1}{\sqrt{1 - \beta}} \mathbf{z} - \frac{\sqrt{1 - \alpha}}{\sqrt{1 - \beta}} \boldsymbol{\epsilon}\right)  \tag{18.32}
claim \mathbf{m} = \frac{(1 - \alpha') (1 - \beta) + \beta}{(1 - \alpha) \sqrt{1 - \beta}} \mathbf{z}
    - \frac{\beta}{\sqrt{1 - \alpha} \sqrt{1 - \beta}} \boldsymbol{\epsilon}
    = \frac{1}{\sqrt{1 - \beta}} \mathbf{z} - \frac{\beta}{\sqrt{1 - \alpha} \sqrt{1 - \beta}} \boldsymbol{\epsilon}  \tag{18.33}

section losses
% The loss in all its forms, for any networks g_t that guess the noise.
examples i \in \{1, \dots, I\}
size D, T, P
given \mathbf{x}_i \in \mathbb{R}^D
param \boldsymbol{\phi} \in \mathbb{R}^P
for t \in \{1, \dots, T\}:
    given \beta_t \in (0, 1)
    given \sigma_t \in \mathbb{R}_{>0}
    given \boldsymbol{\epsilon}_{it} \in \mathbb{R}^D
    given \mathbf{g}_t : \mathbb{R}^D \times \mathbb{R}^P \to \mathbb{R}^D
    \alpha_t = \prod_{s=1}^{t} (1 - \beta_s)
    \mathbf{z}_t = \sqrt{\alpha_t} \cdot \mathbf{x}_i + \sqrt{1 - \alpha_t} \cdot \boldsymbol{\epsilon}_{it}
    \mathbf{f}_t = \frac{1}{\sqrt{1 - \beta_t}} \mathbf{z}_t
        - \frac{\beta_t}{\sqrt{1 - \alpha_t} \sqrt{1 - \beta_t}} \mathbf{g}_t[\mathbf{z}_t, \boldsymbol{\phi}]  \tag{18.35}
    w_t = \frac{\beta_t^2}{(1 - \alpha_t) (1 - \beta_t) 2 \sigma_t^2}
    E_t = \|\mathbf{g}_t[\mathbf{z}_t, \boldsymbol{\phi}] - \boldsymbol{\epsilon}_{it}\|^2

% The last step of the decoder gives the data.
p = \operatorname{Norm}_{\mathbf{x}_i}[\mathbf{f}_1, \sigma_1^2 \mathbf{I}]  \tag{18.16} \tag{18.26}
L = \sum_{i=1}^{I} \left(-\log[p] + \sum_{t=2}^{T} \frac{1}{2 \sigma_t^2} \left\|\frac{1 - \alpha_{t-1}}{1 - \alpha_t} \sqrt{1 - \beta_t} \mathbf{z}_t
    + \frac{\sqrt{\alpha_{t-1}} \beta_t}{1 - \alpha_t} \mathbf{x}_i - \mathbf{f}_t\right\|^2\right)  \tag{18.29}
L' = \sum_{i=1}^{I} \left(-\log[p] + \sum_{t=2}^{T} \frac{1}{2 \sigma_t^2} \left\|\left(\frac{1}{\sqrt{1 - \beta_t}} \mathbf{z}_t
    - \frac{\beta_t}{\sqrt{1 - \alpha_t} \sqrt{1 - \beta_t}} \boldsymbol{\epsilon}_{it}\right) - \mathbf{f}_t\right\|^2\right)

claim L = L'  \tag{18.34}

% Erratum: some copies show the loss as its own reciprocal.
refute L' = \frac{1}{\sum_{i=1}^{I} \left(-\log[p] + \sum_{t=2}^{T} w_t E_t\right)}  \tag{18.36-as-printed}
claim L' = \sum_{i=1}^{I} \left(-\log[p] + \sum_{t=2}^{T} w_t E_t\right)  \tag{18.36}
claim L' = \sum_{i=1}^{I} \left(\frac{1}{2 \sigma_1^2} \|\mathbf{x}_i - \mathbf{f}_1\|^2 + \sum_{t=2}^{T} w_t E_t\right)
    + \text{const}_{\boldsymbol{\phi}}  \tag{18.37}

% The first term has the same form as the rest.
claim \frac{1}{2 \sigma_1^2} \|\mathbf{x}_i - \mathbf{f}_1\|^2 = \frac{1}{2 \sigma_1^2}
    \left\|\frac{\beta_1}{\sqrt{1 - \alpha_1} \sqrt{1 - \beta_1}} \mathbf{g}_1[\mathbf{z}_1, \boldsymbol{\phi}]
    - \frac{\beta_1}{\sqrt{1 - \alpha_1} \sqrt{1 - \beta_1}} \boldsymbol{\epsilon}_{i1}\right\|^2  \tag{18.38}
claim L' = \left(\sum_{i=1}^{I} \sum_{t=1}^{T} w_t E_t\right) + \text{const}_{\boldsymbol{\phi}}  \tag{18.39}

% In practice the weights are dropped.
S = \sum_{i=1}^{I} \sum_{t=1}^{T} \left\|\mathbf{g}_t[\sqrt{\alpha_t} \cdot \mathbf{x}_i
    + \sqrt{1 - \alpha_t} \cdot \boldsymbol{\epsilon}_{it}, \boldsymbol{\phi}] - \boldsymbol{\epsilon}_{it}\right\|^2  \tag{18.40}

claim \pd{S}{\boldsymbol{\phi}} = 2 \sum_{i=1}^{I} \sum_{t=1}^{T} \pd{\mathbf{g}_t[\mathbf{z}_t, \boldsymbol{\phi}]}{\boldsymbol{\phi}}
    (\mathbf{g}_t[\mathbf{z}_t, \boldsymbol{\phi}] - \boldsymbol{\epsilon}_{it})  \tag{18.40-gradient}

section guidance
% A classifier tilts the decoder's step. Where its log-probability is linear, that only moves the mean.
size D
given \mathbf{z}, \hat{\mathbf{z}}, \mathbf{w} \in \mathbb{R}^D
given b \in \mathbb{R}
given \sigma \in \mathbb{R}_{>0}

\Pr[\mathbf{u}] = \exp[b + \mathbf{w}^T \mathbf{u}]

claim \operatorname{Norm}_{\mathbf{z}}[\hat{\mathbf{z}}, \sigma^2 \mathbf{I}] \cdot \Pr(\mathbf{z}) \propto_{\mathbf{z}}
    \operatorname{Norm}_{\mathbf{z}}\left[\hat{\mathbf{z}} + \sigma^2 \pd{\log[\Pr(\hat{\mathbf{z}})]}{\hat{\mathbf{z}}}, \sigma^2 \mathbf{I}\right]  \tag{18.41}
