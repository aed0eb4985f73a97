% Measuring performance: the test error as noise, bias and variance, and the room in many dimensions.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".

section mean
% The outputs at an input x have any density. No prediction c has a smaller mean squared error than their mean.
given x, y, c \in \mathbb{R}
given \Pr(y | x)

\mu = \int y \Pr(y | x) \, dy  \tag{8.1}

claim \int (c - y)^2 \Pr(y | x) \, dy = (c - \mu)^2 + \int (\mu - y)^2 \Pr(y | x) \, dy  \tag{8.1-least}

section noise
% At one input x, the output y has any distribution. Its variance is a loss that no model avoids.
size N
given x \in \mathbb{R}
param \boldsymbol{\phi} \in \mathbb{R}^N
given f : \mathbb{R} \times \mathbb{R}^N \to \mathbb{R}
random y \in \mathbb{R}

\mu = \mathbb{E}_y[y]
\sigma = \sqrt{\mathbb{E}_y[(\mu - y)^2]}
L = (f[x, \boldsymbol{\phi}] - y)^2

claim L = ((f[x, \boldsymbol{\phi}] - \mu) + (\mu - y))^2
    = (f[x, \boldsymbol{\phi}] - \mu)^2 + 2 (f[x, \boldsymbol{\phi}] - \mu) (\mu - y) + (\mu - y)^2  \tag{8.2}
claim \mathbb{E}_y[L] = \mathbb{E}_y[(f[x, \boldsymbol{\phi}] - \mu)^2 + 2 (f[x, \boldsymbol{\phi}] - \mu) (\mu - y) + (\mu - y)^2]
    = (f[x, \boldsymbol{\phi}] - \mu)^2 + 2 (f[x, \boldsymbol{\phi}] - \mu) (\mu - \mathbb{E}_y[y]) + \mathbb{E}_y[(\mu - y)^2]
    = (f[x, \boldsymbol{\phi}] - \mu)^2 + \sigma^2  \tag{8.3}

section variance
% The training set 𝒟 is random too, and independent of the test output. Training is any map φ from it to parameters.
size M, N
given x \in \mathbb{R}
given f : \mathbb{R} \times \mathbb{R}^N \to \mathbb{R}
given \boldsymbol{\phi} : \mathbb{R}^M \to \mathbb{R}^N
random \mathcal{D} \in \mathbb{R}^M
random y \in \mathbb{R}

\mu = \mathbb{E}_y[y]
\sigma = \sqrt{\mathbb{E}_y[(\mu - y)^2]}
L = (f[x, \boldsymbol{\phi}[\mathcal{D}]] - y)^2
f_\mu = \mathbb{E}_{\mathcal{D}}[f[x, \boldsymbol{\phi}[\mathcal{D}]]]  \tag{8.4}

claim (f[x, \boldsymbol{\phi}[\mathcal{D}]] - \mu)^2 = ((f[x, \boldsymbol{\phi}[\mathcal{D}]] - f_\mu) + (f_\mu - \mu))^2
    = (f[x, \boldsymbol{\phi}[\mathcal{D}]] - f_\mu)^2 + 2 (f[x, \boldsymbol{\phi}[\mathcal{D}]] - f_\mu) (f_\mu - \mu) + (f_\mu - \mu)^2  \tag{8.5}
claim \mathbb{E}_{\mathcal{D}}[(f[x, \boldsymbol{\phi}[\mathcal{D}]] - \mu)^2]
    = \mathbb{E}_{\mathcal{D}}[(f[x, \boldsymbol{\phi}[\mathcal{D}]] - f_\mu)^2] + (f_\mu - \mu)^2  \tag{8.6}
claim \mathbb{E}_{\mathcal{D}}[\mathbb{E}_y[L]]
    = \underbrace{\mathbb{E}_{\mathcal{D}}[(f[x, \boldsymbol{\phi}[\mathcal{D}]] - f_\mu)^2]}_{\text{variance}}
    + \underbrace{(f_\mu - \mu)^2}_{\text{bias}} + \underbrace{\sigma^2}_{\text{noise}}  \tag{8.7}

section ball
% The volume of a ball in D dimensions. Nearly all of it lies near the surface, once D is large.
size D
given r \in \mathbb{R}_{>0}

\operatorname{Vol}[r] = \frac{r^D \pi^{D/2}}{\Gamma[D/2 + 1]}  \tag{8.8}

claim \operatorname{Vol}[r] = \pi r^2 \quad \text{for } D = 2  \tag{8.8-disc}
claim \operatorname{Vol}[r] = \frac{4}{3} \pi r^3 \quad \text{for } D = 3  \tag{8.8-sphere}
claim \frac{\operatorname{Vol}[r] - \operatorname{Vol}[0.99 r]}{\operatorname{Vol}[r]} = 1 - 0.99^D  \tag{8.8-shell}
