% Kernels: Gram matrices, Gaussian processes and the neural tangent kernel.

\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}

section features
% The rows of Φ are the features of s inputs.
size s, n
given \Phi \in \mathbb{R}^{s \times n}
given \mathbf{y}, \boldsymbol{\alpha} \in \mathbb{R}^s
given \mathbf{u}, \mathbf{v} \in \mathbb{R}^n
given \lambda, \sigma \in \mathbb{R}_{>0}

K = \Phi \Phi^T

claim \boldsymbol{\alpha}^T K \boldsymbol{\alpha} = \|\Phi^T \boldsymbol{\alpha}\|^2 \ge 0  \tag{kernel-positive}
claim (\mathbf{u}^T \mathbf{v})^2 = \operatorname{tr}[(\mathbf{u} \mathbf{u}^T) (\mathbf{v} \mathbf{v}^T)]  \tag{kernel-quadratic}
claim \exp[-\lambda \|\mathbf{u} - \mathbf{v}\|^2]
    = \exp[-\lambda \|\mathbf{u}\|^2] \exp[2 \lambda \mathbf{u}^T \mathbf{v}] \exp[-\lambda \|\mathbf{v}\|^2]  \tag{kernel-gaussian}

% Ridge regression needs the features only through K.
claim (\Phi^T \Phi + \lambda \mathbf{I}) \Phi^T (K + \lambda \mathbf{I})^{-1} \mathbf{y} = \Phi^T \mathbf{y}  \tag{kernel-ridge}

% A linear unit with random weights is a Gaussian process.
random \mathbf{w} \in \mathbb{R}^n \sim \mathcal{N}(0, \sigma^2 / n)

claim \mathbb{E}[(\mathbf{w}^T \mathbf{u}) (\mathbf{w}^T \mathbf{v})] = \frac{\sigma^2}{n} \mathbf{u}^T \mathbf{v}  \tag{kernel-linear}

section process
% A process has the covariance K on the data, k between the data and a new input, and c at that input.
% A prediction aᵀy has the mean squared error E.
size s
given K \in \operatorname{SPD}(s)
given \mathbf{k}, \mathbf{a} \in \mathbb{R}^s
given c \in \mathbb{R}

E(\mathbf{a}) = c - 2 \mathbf{a}^T \mathbf{k} + \mathbf{a}^T K \mathbf{a}

claim \operatorname{argmin}_{\mathbf{a}} E(\mathbf{a}) = K^{-1} \mathbf{k}  \tag{process-mean}
claim \min_{\mathbf{a}} E(\mathbf{a}) = c - \mathbf{k}^T K^{-1} \mathbf{k}  \tag{process-variance}

section tangent
% The outputs f of a network on s inputs, and the kernel of their gradients.
size s, n
param \boldsymbol{\theta} \in \mathbb{R}^n
given \mathbf{F} : \mathbb{R}^n \to \mathbb{R}^s
given \mathbf{y} \in \mathbb{R}^s

\mathbf{f} = \mathbf{F}(\boldsymbol{\theta})
J = \pd{\mathbf{f}}{\boldsymbol{\theta}}
K = J^T J
\dot{\boldsymbol{\theta}} = -\nabla_{\boldsymbol{\theta}} \left(\frac{1}{2} \|\mathbf{f} - \mathbf{y}\|^2\right)

claim \dot{\boldsymbol{\theta}} = \sum_j (y_j - f_j) \nabla_{\boldsymbol{\theta}} f_j  \tag{gradient-flow}
claim J^T \dot{\boldsymbol{\theta}} = K (\mathbf{y} - \mathbf{f})  \tag{function-flow}

section linearised
% The linearised network fits its data. It started with the outputs f, and the rows of Φ are their gradients.
size s, n
given \Phi \in \mathbb{R}^{s \times n}
given \mathbf{f}, \mathbf{y} \in \mathbb{R}^s
assume s \le n

K = \Phi \Phi^T

% Erratum: the prediction includes the network's first output.
refute K K^{-1} (\mathbf{y} - \mathbf{f}) = \mathbf{y}  \tag{tangent-regression-as-printed}
claim \mathbf{f} + \Phi (\Phi^T K^{-1} (\mathbf{y} - \mathbf{f})) = \mathbf{y}  \tag{tangent-regression}
