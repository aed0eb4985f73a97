% Supervised learning: a model, its loss, and the line of least squares.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".

section prediction
% A model turns an input into a prediction. Where the input moves, the prediction follows the Jacobian.
size D_i, D_o
given \mathbf{x}, \mathbf{v} \in \mathbb{R}^{D_i}
given s \in \mathbb{R}
given \mathbf{f} : \mathbb{R}^{D_i} \to \mathbb{R}^{D_o}

\mathbf{y} = \mathbf{f}[\mathbf{x}]  \tag{2.1}

claim \left. \frac{\partial \mathbf{f}[\mathbf{x} + s \mathbf{v}]}{\partial s} \right|_{s = 0}
    = \left(\frac{\partial \mathbf{y}}{\partial \mathbf{x}}\right)^T \mathbf{v}  \tag{2.1-direction}

section parameters
% Parameters choose one model from a family. Training looks for those with the least loss.
size D_i, D_o, N
given \mathbf{x} \in \mathbb{R}^{D_i}
given \mathbf{t} \in \mathbb{R}^{D_o}
param \boldsymbol{\phi} \in \mathbb{R}^N
given \mathbf{f} : \mathbb{R}^{D_i} \times \mathbb{R}^N \to \mathbb{R}^{D_o}

\mathbf{y} = \mathbf{f}[\mathbf{x}, \boldsymbol{\phi}]  \tag{2.2}

claim \frac{\partial \|\mathbf{y} - \mathbf{t}\|^2}{\partial \boldsymbol{\phi}}
    = 2 \frac{\partial \mathbf{y}}{\partial \boldsymbol{\phi}} (\mathbf{y} - \mathbf{t})  \tag{2.2-gradient}

section training
% Training looks for the parameters with the least loss. There the loss is level.
size N
param \boldsymbol{\phi} \in \mathbb{R}^N
given L : \mathbb{R}^N \to \mathbb{R}

\hat{\boldsymbol{\phi}} = \operatorname{argmin}_{\boldsymbol{\phi}} [L[\boldsymbol{\phi}]]  \tag{2.3}

claim \nabla L(\hat{\boldsymbol{\phi}}) = \mathbf{0}  \tag{2.3-level}

section line
% A line has an intercept and a slope, and its loss adds up the squared errors.
examples i \in \{1, \dots, I\}
given x_i, y_i \in \mathbb{R}
param \phi_j \in \mathbb{R} \quad j \in \{0, 1\}

f[x, \boldsymbol{\phi}] = \phi_0 + \phi_1 x  \tag{2.4}
L[\boldsymbol{\phi}] = \sum_{i=1}^{I} (f[x_i, \boldsymbol{\phi}] - y_i)^2  \tag{2.5}
minimize L[\boldsymbol{\phi}]

% The best line passes through the means.
\bar{x} = \frac{1}{I} \sum_i x_i
\bar{y} = \frac{1}{I} \sum_i y_i
s = \frac{\sum_i (x_i - \bar{x}) (y_i - \bar{y})}{\sum_i (x_i - \bar{x})^2}
\hat{\phi}_j = \begin{cases} \bar{y} - s \bar{x} & j = 0 \\ s & j = 1 \end{cases} \quad j \in \{0, 1\}

claim \left. \frac{\partial L[\boldsymbol{\phi}]}{\partial \boldsymbol{\phi}} \right|_{\boldsymbol{\phi} = \hat{\boldsymbol{\phi}}}
    = \mathbf{0}  \tag{2.6-stationary}
claim \hat{\boldsymbol{\phi}} = \operatorname{argmin}_{\boldsymbol{\phi}} [L[\boldsymbol{\phi}]]
    = \operatorname{argmin}_{\boldsymbol{\phi}} \left[\sum_{i=1}^{I} (\phi_0 + \phi_1 x_i - y_i)^2\right]  \tag{2.6}
