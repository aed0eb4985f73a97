% Each `claim` must be proved. Each `refute` is false, mostly by a little, and must not be.

section general
size m, n
given A, B \in \mathbb{R}^{n \times n}
given X \in \mathbb{R}^{m \times n}
given \mathbf{x}, \mathbf{w} \in \mathbb{R}^{n}
given \mathbf{y} \in \mathbb{R}^{m}
given c \in \mathbb{R}
claim (A B)^T = B^T A^T
claim (A B)^{-1} = B^{-1} A^{-1}
claim (A^T)^{-1} = (A^{-1})^T
claim (A^{-1})^{-1} = A
claim A^{-1} - B^{-1} = A^{-1} (B - A) B^{-1}
claim \det[c A] = c^n \det[A]
claim \det[A^{-1}] = \frac{1}{\det[A]}
claim \det[B^{-1} A B] = \det[A]
claim \det[\operatorname{diag}[\mathbf{x}]] = \prod_i x_i
claim \operatorname{tr}[B^{-1} A B] = \operatorname{tr}[A]
claim \nabla_A \det[A] = \det[A] \cdot A^{-T}
claim \nabla_A \log|\det[A]| = A^{-T}
claim \nabla_A (\mathbf{x}^T A^{-1} \mathbf{w}) = -A^{-T} \mathbf{x} \mathbf{w}^T A^{-T}
claim \nabla_A \operatorname{tr}[A B A^T] = A (B + B^T)
claim \nabla_X \log \det[X^T X] = 2 X (X^T X)^{-1}
claim \nabla_{\mathbf{w}} \|X \mathbf{w} - \mathbf{y}\|^2 = 2 X^T (X \mathbf{w} - \mathbf{y})
claim \nabla^2_{\mathbf{w}} \|X \mathbf{w} - \mathbf{y}\|^2 = 2 X^T X
claim \nabla_{\mathbf{x}} \|\mathbf{x}\| = \frac{\mathbf{x}}{\|\mathbf{x}\|}
claim X^T (X (X^T X)^{-1} X^T \mathbf{y} - \mathbf{y}) = \mathbf{0}
claim \|X\|_F^2 = \operatorname{tr}[X^T X]
claim (X^T X + c \mathbf{I})^{-1} X^T = X^T (X X^T + c \mathbf{I})^{-1}
claim (A + \mathbf{x} \mathbf{w}^T)^{-1} = A^{-1} - \frac{A^{-1} \mathbf{x} \mathbf{w}^T A^{-1}}{1 + \mathbf{w}^T A^{-1} \mathbf{x}}
claim \left. (\mathbf{w}^T A \mathbf{w}) \right|_{\mathbf{w} = 2 \mathbf{x}} = 4 \mathbf{x}^T A \mathbf{x}
claim X^T X \succeq 0
claim \mathbf{x}^T X^T X \mathbf{x} \ge 0
refute A B = B A
refute (A B)^{-1} = A^{-1} B^{-1}
refute (A + B)^{-1} = A^{-1} + B^{-1}
refute \det[c A] = c \det[A]
refute \det[-A] = \det[A]
refute \det[X X^T] = \det[X^T X]
refute X (X^T X)^{-1} X^T = \mathbf{I}
refute \operatorname{tr}[A B A^T B^T] = \operatorname{tr}[A A^T B B^T]
refute X^T X \succ 0
refute A A \succeq 0
refute \mathbf{x}^T A \mathbf{x} \ge 0

section structured
size n
given Q \in \operatorname{Orth}(n)
given P \in \operatorname{Perm}(n)
given S \in \operatorname{Sym}(n)
given C \in \operatorname{SPD}(n)
given \mathbf{x}, \boldsymbol{\mu} \in \mathbb{R}^{n}
claim \|Q \mathbf{x}\| = \|\mathbf{x}\|
claim Q^{-1} = Q^T
claim \det[Q]^2 = 1
claim \det[Q S Q^T] = \det[S]
claim P^T P = \mathbf{I}
claim \operatorname{softmax}[P \mathbf{x}] = P \operatorname{softmax}[\mathbf{x}]
claim \sum_i \tanh[P \mathbf{x}]_i = \sum_i \tanh(x_i)
claim \nabla_{\mathbf{x}} (\mathbf{x}^T S \mathbf{x}) = 2 S \mathbf{x}
claim \nabla_{\boldsymbol{\mu}} \log \mathcal{N}(\mathbf{x}; \boldsymbol{\mu}, C) = C^{-1} (\mathbf{x} - \boldsymbol{\mu})
claim \nabla_C \log \mathcal{N}(\mathbf{x}; \boldsymbol{\mu}, C) = \frac{1}{2} (C^{-1} (\mathbf{x} - \boldsymbol{\mu}) (\mathbf{x} - \boldsymbol{\mu})^T C^{-1} - C^{-1})
claim \log \mathcal{N}(\mathbf{x}; \boldsymbol{\mu}, C) = -\frac{1}{2} \mathbf{x}^T C^{-1} \mathbf{x} + \mathbf{x}^T C^{-1} \boldsymbol{\mu} + \text{const}_{\mathbf{x}}
claim \mathbf{x}^T C \mathbf{x} \ge 0
claim C^{1/2} C^{1/2} = C
claim S C S + C \succ 0
refute \det[Q] = 1
refute P P = \mathbf{I}
refute \operatorname{softmax}[Q \mathbf{x}] = Q \operatorname{softmax}[\mathbf{x}]
refute S C = C S
refute \mathbf{x}^T C \mathbf{x} > 0
refute \mathbf{x}^T S \mathbf{x} \ge 0
refute \mathcal{N}(\mathbf{x}; \boldsymbol{\mu}, C) \propto_{\mathbf{x}} \exp[-\mathbf{x}^T C^{-1} \mathbf{x} / 2]

section assumed
size m, n
given U \in \mathbb{R}^{m \times n}
given A, B, K \in \mathbb{R}^{n \times n}
given \mathbf{v} \in \mathbb{R}^{n}
given \lambda \in \mathbb{R}
assume U^T U = \mathbf{I}
assume A = A^T
assume K \succ 0
assume B \mathbf{v} = \lambda \mathbf{v}
claim (U U^T) (U U^T) = U U^T
claim \nabla_{\mathbf{v}} (\mathbf{v}^T A \mathbf{v}) = 2 A \mathbf{v}
claim B B \mathbf{v} = \lambda^2 \mathbf{v}
claim \det[K] > 0
refute U U^T = \mathbf{I}
refute B^T \mathbf{v} = \lambda \mathbf{v}
refute \nabla_B (\mathbf{v}^T B \mathbf{v}) = \mathbf{0}

section small
given a, b, c, d \in \mathbb{R}
M = \begin{bmatrix} a & b \\ c & d \end{bmatrix}
claim \det[M] = a d - b c
claim M^{-1} = \frac{1}{a d - b c} \begin{bmatrix} d & -b \\ -c & a \end{bmatrix}
claim \nabla_a \det[M] = d
refute M^{-1} = \frac{1}{a d - b c} \begin{bmatrix} d & -c \\ -b & a \end{bmatrix}

section updates
size n, k
given A \in \mathbb{R}^{n \times n}
given U \in \mathbb{R}^{n \times k}
given V \in \mathbb{R}^{k \times n}
given u, v \in \mathbb{R}^n
given d \in \mathbb{R}_{>0}^n
given z \in \mathbb{R}
claim (A + U V)^{-1} = A^{-1} - A^{-1} U (\mathbf{I} + V A^{-1} U)^{-1} V A^{-1}
claim \det[\mathbf{I} + u v^T] = 1 + v^T u
claim \det[A + u v^T] = (1 + v^T A^{-1} u) \det[A]
claim \sigma(z) \cdot (1 - \sigma(z)) u u^T \succeq 0
claim \operatorname{diag}[d]^{-1/2} u = u / \sqrt{d}
refute \det[A + u v^T] = (1 + u^T A^{-1} v) \det[A]
refute \det[A + u v^T] = (1 + v^T u) \det[A]
refute z \cdot (1 - z) u u^T \succeq 0
