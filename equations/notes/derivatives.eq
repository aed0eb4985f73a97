% Calculus: the rules of differentiation, derivatives by vectors and matrices, and finite differences.

\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}

section rules
given f, g : \mathbb{R} \to \mathbb{R}
given F : \mathbb{R} \times \mathbb{R} \to \mathbb{R}
given x, y, n \in \mathbb{R}

claim \pd{}{x} x^n = n x^{n-1} \quad x > 0  \tag{power-rule}
claim \pd{}{x} [f(x) g(x)] = f(x) g'(x) + g(x) f'(x)  \tag{product-rule}
claim \pd{}{x} \frac{f(x)}{g(x)} = \frac{g(x) f'(x) - f(x) g'(x)}{g(x)^2}  \tag{quotient-rule}

% Erratum: the outer function is differentiated by its own argument. By x, the inner factor comes in twice.
refute \pd{f(g(x))}{x} = \pd{f(g(x))}{x} \cdot \pd{g(x)}{x}  \tag{chain-rule-as-printed}
claim (f \circ g)' = (f' \circ g) \cdot g'  \tag{chain-rule}
claim \pd{}{x} \pd{F(x, y)}{y} = \pd{}{y} \pd{F(x, y)}{x}  \tag{schwarz}
claim \pd{}{x} \int_0^1 F(x, t) \, dt = \int_0^1 \pd{F(x, t)}{x} \, dt  \tag{leibniz}

section activations
size K
given z \in \mathbb{R}
given \mathbf{u} \in \mathbb{R}^K
random Z \in \mathbb{R} \sim \mathcal{N}(0, 1)

claim \sigma(z) + \sigma(-z) = 1  \tag{sigmoid-symmetry}
claim \sigma'(z) = \sigma(z) (1 - \sigma(z)), \sigma''(z) = \sigma(z) (1 - \sigma(z)) (1 - 2 \sigma(z))  \tag{sigmoid-derivatives}
claim \log\left[\frac{\sigma(z)}{1 - \sigma(z)}\right] = z  \tag{logit}
claim \tanh(z) = \frac{e^z - e^{-z}}{e^z + e^{-z}} = 2 \sigma(2 z) - 1  \tag{tanh-sigmoid}
claim \tanh'(z) = 1 - \tanh^2(z)  \tag{tanh-derivative}
claim \operatorname{softplus}'(z) = \sigma(z)  \tag{softplus-derivative}
claim \pd{\sigma(\mathbf{u})}{\mathbf{u}} = \operatorname{diag}[\sigma(\mathbf{u}) \odot (1 - \sigma(\mathbf{u}))]  \tag{sigmoid-jacobian}
claim \pd{\operatorname{softmax}[\mathbf{u}]}{\mathbf{u}} = \operatorname{diag}[\operatorname{softmax}[\mathbf{u}]]
    - \operatorname{softmax}[\mathbf{u}] \operatorname{softmax}[\mathbf{u}]^T  \tag{softmax-jacobian}

% Erratum: the inequality in GELU is the wrong way round.
refute \operatorname{GELU}[z] = z \Pr(z \le Z)  \tag{gelu-as-printed}
claim \operatorname{GELU}[z] = z \Pr(Z \le z)  \tag{gelu}

section vectors
% A Jacobian has a row for each input here.
size m, n
given \mathbf{x}, \mathbf{a} \in \mathbb{R}^n
given \mathbf{b}, \mathbf{d} \in \mathbb{R}^m
given S \in \mathbb{R}^{n \times n}
given A, D \in \mathbb{R}^{m \times n}
given C \in \mathbb{R}^{m \times m}
given \mathbf{f}, \mathbf{g} : \mathbb{R}^n \to \mathbb{R}^m
given u, v : \mathbb{R}^n \to \mathbb{R}

claim \pd{\mathbf{a}^T \mathbf{x}}{\mathbf{x}} = \pd{\mathbf{x}^T \mathbf{a}}{\mathbf{x}} = \mathbf{a}  \tag{gradient-linear}
claim \pd{\mathbf{x}^T \mathbf{x}}{\mathbf{x}} = 2 \mathbf{x}  \tag{gradient-square}
claim \pd{\mathbf{b}^T A \mathbf{x}}{\mathbf{x}} = A^T \mathbf{b}  \tag{gradient-bilinear}
claim \pd{\mathbf{x}^T S \mathbf{x}}{\mathbf{x}} = (S + S^T) \mathbf{x}  \tag{gradient-quadratic}
claim \pd{(A \mathbf{x} + \mathbf{b})^T C (D \mathbf{x} + \mathbf{d})}{\mathbf{x}}
    = A^T C (D \mathbf{x} + \mathbf{d}) + D^T C^T (A \mathbf{x} + \mathbf{b})  \tag{gradient-affine-form}
claim \pd{[u(\mathbf{x}) v(\mathbf{x})]}{\mathbf{x}}
    = u(\mathbf{x}) \pd{v(\mathbf{x})}{\mathbf{x}} + v(\mathbf{x}) \pd{u(\mathbf{x})}{\mathbf{x}}  \tag{gradient-product}
claim \pd{\mathbf{f}(\mathbf{x})^T C \mathbf{g}(\mathbf{x})}{\mathbf{x}} = \pd{\mathbf{f}(\mathbf{x})}{\mathbf{x}} C \mathbf{g}(\mathbf{x})
    + \pd{\mathbf{g}(\mathbf{x})}{\mathbf{x}} C^T \mathbf{f}(\mathbf{x})  \tag{gradient-form}
claim \pd{\|\mathbf{f}(\mathbf{x})\|^2}{\mathbf{x}} = 2 \pd{\mathbf{f}(\mathbf{x})}{\mathbf{x}} \mathbf{f}(\mathbf{x})  \tag{gradient-norm}

section jacobians
% A Jacobian has a row for each output here.
layout numerator
size l, m, n
given \mathbf{x}, \mathbf{a} \in \mathbb{R}^n
given A \in \mathbb{R}^{m \times n}
given \mathbf{g} : \mathbb{R}^n \to \mathbb{R}^m
given \mathbf{f} : \mathbb{R}^m \to \mathbb{R}^l

\mathbf{y} = \mathbf{g}(\mathbf{x})

% Erratum: the Jacobian of a map from n numbers to m is m × n, and not n × m.
refute \pd{A \mathbf{x}}{\mathbf{x}} = A^T  \tag{jacobian-shape-as-printed}
claim \pd{A \mathbf{x}}{\mathbf{x}} = A, \left[\pd{\mathbf{y}}{\mathbf{x}}\right]_{jk} = \pd{y_j}{x_k}  \tag{jacobian-shape}
claim \pd{\mathbf{x}}{\mathbf{x}} = \mathbf{I}, \pd{(\mathbf{x} \odot \mathbf{a})}{\mathbf{x}} = \operatorname{diag}[\mathbf{a}]  \tag{jacobian-elementwise}
claim \pd{\mathbf{f}(\mathbf{y})}{\mathbf{x}} = \pd{\mathbf{f}(\mathbf{y})}{\mathbf{y}} \pd{\mathbf{y}}{\mathbf{x}}  \tag{jacobian-chain}

section matrices
size m, n
given X \in \mathbb{R}^{m \times n}
given B \in \mathbb{R}^{n \times m}
given D \in \mathbb{R}^{m \times m}
given A, S \in \mathbb{R}^{n \times n}
given \mathbf{a}, \mathbf{c} \in \mathbb{R}^n
given \mathbf{b} \in \mathbb{R}^m

claim \pd{\mathbf{b}^T X \mathbf{a}}{X} = \mathbf{b} \mathbf{a}^T  \tag{matrix-bilinear}

% Erratum: with the matrix transposed, so is the derivative.
refute \pd{\mathbf{a}^T A^T \mathbf{c}}{A} = \mathbf{a} \mathbf{c}^T  \tag{matrix-transposed-as-printed}
claim \pd{\mathbf{a}^T X^T \mathbf{b}}{X} = \mathbf{b} \mathbf{a}^T  \tag{matrix-transposed}
claim \pd{\mathbf{a}^T X^T X \mathbf{c}}{X} = X (\mathbf{a} \mathbf{c}^T + \mathbf{c} \mathbf{a}^T)  \tag{matrix-gram}
claim \pd{\mathbf{a}^T X^T D X \mathbf{c}}{X} = D^T X \mathbf{a} \mathbf{c}^T + D X \mathbf{c} \mathbf{a}^T  \tag{matrix-quadratic}
claim \nabla_A \operatorname{tr}[A] = \mathbf{I}, \nabla_X \operatorname{tr}[X B] = B^T, \nabla_X \operatorname{tr}[X X^T] = 2 X  \tag{gradient-trace}
claim \nabla_X \operatorname{tr}[D X B] = D^T B^T, \nabla_X \operatorname{tr}[B^T X^T D] = D B^T  \tag{gradient-trace-product}

% Caveat: without the transpose, A and S must be symmetric.
refute \nabla_A \operatorname{tr}[S A^{-1}] = -A^{-1} S A^{-1}  \tag{gradient-inverse-symmetric}
claim \nabla_A \operatorname{tr}[S A^{-1}] = -(A^{-1} S A^{-1})^T  \tag{gradient-inverse}

% Caveat: without the transpose, A must be symmetric.
refute \nabla_A \log \det A = A^{-1}  \tag{gradient-determinant-symmetric}
claim \nabla_A \log \det A = A^{-T}  \tag{gradient-determinant}

section differences
% The error of a finite difference falls with a power of its step, for any smooth function.
given f : \mathbb{R} \to \mathbb{R}
given x \in \mathbb{R}
given h \in \mathbb{R}_{>0}

claim f'(x) = \lim_{s \to 0} \frac{f(x + s) - f(x)}{s}  \tag{difference-quotient}
claim f(x + h) = f(x) + f'(x) h + \frac{f''(x)}{2} h^2 + \frac{f'''(x)}{6} h^3 + O(h^4) \quad \text{as } h \to 0  \tag{taylor}

% Caveat: the central difference is exact only up to degree 2.
refute f'(x) = \frac{f(x + h) - f(x - h)}{2 h}  \tag{central-difference-exact}
claim \frac{f(x + h) - f(x - h)}{2 h} = f'(x) + \frac{h^2}{6} f'''(x) + O(h^4) \quad \text{as } h \to 0  \tag{central-difference}

% Caveat: the forward second difference is exact only up to degree 2.
refute f''(x) = \frac{f(x + 2 h) - 2 f(x + h) + f(x)}{h^2}  \tag{forward-second-difference-exact}
claim \frac{f(x + 2 h) - 2 f(x + h) + f(x)}{h^2} = f''(x) + h f'''(x) + O(h^2) \quad \text{as } h \to 0  \tag{forward-second-difference}

% Caveat: the central second difference is exact only up to degree 3.
refute f''(x) = \frac{f(x + h) - 2 f(x) + f(x - h)}{h^2}  \tag{central-second-difference-exact}
claim \frac{f(x + h) - 2 f(x) + f(x - h)}{h^2} = f''(x) + O(h^2) \quad \text{as } h \to 0  \tag{central-second-difference}
