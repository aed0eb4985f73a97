% Linear models: least squares, ridge and logistic regression, and linear networks.

section squares
% The s rows of X are the inputs.
size s, n
given X \in \mathbb{R}^{s \times n}
given \mathbf{y} \in \mathbb{R}^s
given \mathbf{w} \in \mathbb{R}^n
given \lambda \in \mathbb{R}_{>0}

h(\mathbf{w}) = \frac{1}{2 s} \|X \mathbf{w} - \mathbf{y}\|^2
r(\mathbf{w}) = h(\mathbf{w}) + \frac{\lambda}{2} \|\mathbf{w}\|^2

% Erratum: the gradient of the mean has the factor 1 / s, and not 2.
refute \nabla h(\mathbf{w}) = 2 X^T X \mathbf{w} - 2 X^T \mathbf{y}  \tag{squares-gradient-as-printed}
claim \nabla h(\mathbf{w}) = \frac{1}{s} (X^T X \mathbf{w} - X^T \mathbf{y})  \tag{squares-gradient}

% Erratum: the solution has the pseudo-inverse, and not the transpose.
refute \nabla h(X^T \mathbf{y}) = \mathbf{0}  \tag{least-squares-as-printed}
claim \nabla h(X^+ \mathbf{y}) = \mathbf{0}  \tag{least-squares}
claim \nabla h(\mathbf{w}) = \mathbf{0} \iff \mathbf{w} = (X^T X)^{-1} X^T \mathbf{y} \quad n \le s  \tag{normal-equations}

% Erratum: with a mean in the loss, the ridge is s λ.
refute \operatorname{argmin}_{\mathbf{w}} r(\mathbf{w}) = (X^T X + \lambda \mathbf{I})^{-1} X^T \mathbf{y}  \tag{ridge-as-printed}
claim \operatorname{argmin}_{\mathbf{w}} r(\mathbf{w}) = (X^T X + s \lambda \mathbf{I})^{-1} X^T \mathbf{y}  \tag{ridge}

section logistic
size n
given \mathbf{x}, \mathbf{w} \in \mathbb{R}^n
given y \in \{0, 1\}

p = \sigma(\mathbf{w}^T \mathbf{x})
\ell = -y \log[p] - (1 - y) \log[1 - p]

claim \nabla_{\mathbf{w}} \ell = (p - y) \mathbf{x}  \tag{logistic-gradient}
claim \nabla_{\mathbf{w}}^2 \ell = p (1 - p) \mathbf{x} \mathbf{x}^T  \tag{logistic-hessian}

section single
% One linear layer. G is the mean of y xᵀ over the examples, and C that of x xᵀ.
examples i \in \{1, \dots, I\}
size m, n
given \mathbf{x}_i \in \mathbb{R}^n
given \mathbf{y}_i \in \mathbb{R}^m
param A \in \mathbb{R}^{m \times n}

G = \frac{1}{I} \sum_i \mathbf{y}_i \mathbf{x}_i^T
C = \frac{1}{I} \sum_i \mathbf{x}_i \mathbf{x}_i^T
R = \frac{1}{I} \sum_i \|\mathbf{y}_i - A \mathbf{x}_i\|^2

claim R = \operatorname{tr}[A C A^T] - 2 \operatorname{tr}[A G^T] + \text{const}_A  \tag{linear-risk}

% Caveat: without C, the inputs must be whitened.
refute \nabla_A R = 2 (A - G)  \tag{linear-gradient-whitened}
claim \nabla_A R = 2 (A C - G)  \tag{linear-gradient}

section double
% Two linear layers, on whitened inputs.
size m, k, n
given G \in \mathbb{R}^{m \times n}
param Q \in \mathbb{R}^{m \times k}, W \in \mathbb{R}^{k \times n}

A = Q W
R = \operatorname{tr}[A A^T] - 2 \operatorname{tr}[A G^T]

claim \frac{1}{2} \nabla_Q R = (A - G) W^T, \frac{1}{2} \nabla_W R = Q^T (A - G)  \tag{deep-linear}

section square
% The same with square layers.
size n
given G \in \mathbb{R}^{n \times n}
param Q, W \in \mathbb{R}^{n \times n}

R = \operatorname{tr}[(Q W) (Q W)^T] - 2 \operatorname{tr}[Q W G^T]

% Erratum: the first term ends in the transpose of W, and not that of Q.
refute \frac{1}{2} \nabla_Q R = (Q W) Q^T - G W^T  \tag{outer-layer-as-printed}
claim \frac{1}{2} \nabla_Q R = (Q W) W^T - G W^T  \tag{outer-layer}
