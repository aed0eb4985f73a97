% A Gaussian process, whose length scale and noise are fitted by its marginal likelihood.
size N, D = 8
given \mathbf{x} \in \mathbb{R}^{N \times D}
given \mathbf{y} \in \mathbb{R}^N
param a, b \in \mathbb{R} = 0

K_{mn} = \exp[-\exp[a] \sum_d (x_{md} - x_{nd})^2] + \exp[b] \delta_{mn}
L = \frac{1}{2} \mathbf{y}^\top \mathbf{K}^{-1} \mathbf{y} + \frac{1}{2} \log \det \mathbf{K}
minimize L with \operatorname{Adam}[\alpha = 0.00001]
