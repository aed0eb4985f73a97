% Premises that a point must be moved onto, and claims that hold for some value.
size n, m
given U \in \mathbb{R}^{n \times m}
given A \in \mathbb{R}^{n \times n}
given W \in \operatorname{Sym}(n)
given P \in \operatorname{SPD}(n)
given \mathbf{a}, \mathbf{b}, \mathbf{v} \in \mathbb{R}^n
given \mathbf{w} \in \mathbb{R}^m
given x, y, \lambda, \mu \in \mathbb{R}
given f : \mathbb{R} \to \mathbb{R}
L = \|U \mathbf{w} - \mathbf{a}\|^2

claim \nabla_{\mathbf{w}} L = 0 \implies \mathbf{w} = (U^T U)^{-1} U^T \mathbf{a}
refute \nabla_{\mathbf{w}} L = 0 \implies U \mathbf{w} = \mathbf{a}
claim A \mathbf{v} = \lambda \mathbf{v} \implies A A \mathbf{v} = \lambda^2 \mathbf{v}
refute A \mathbf{v} = \lambda \mathbf{v} \implies A^T \mathbf{v} = \lambda \mathbf{v}
refute A \mathbf{v} = \lambda \mathbf{v} \implies \det(A - \lambda \mathbf{I}) = 0
claim W \mathbf{a} = \lambda \mathbf{a}, W \mathbf{b} = \mu \mathbf{b}, \lambda \ne \mu \implies \mathbf{a}^T \mathbf{b} = 0
refute W \mathbf{a} = \lambda \mathbf{a}, W \mathbf{b} = \mu \mathbf{b} \implies \mathbf{a}^T \mathbf{b} = 0
refute A \mathbf{a} = \lambda \mathbf{a}, A \mathbf{b} = \mu \mathbf{b}, \lambda \ne \mu \implies \mathbf{a}^T \mathbf{b} = 0
refute A \mathbf{v} = 0 \implies \mathbf{v} = 0
claim P \mathbf{v} = 0 \implies \mathbf{v} = 0
refute A A = A \implies A = A^T

% Each branch of the solutions.
claim x^2 = 4 \implies |x| = 2
refute x^2 = 4 \implies x = 2
refute x^2 = 4 \implies x = -2
refute x^2 = 2 \implies x > 0
refute x y = 0 \implies x = 0
refute x^3 = x \implies x^2 = 1
refute \sin x = 0 \implies |x| < 10
refute (x - 1) (x - 2) (x - 50) = 0 \implies x < 3
refute x^2 = y^2 \implies x = y
refute a_j = 0 \implies a_j b_j = 1
claim a_j = b_j \implies a_j^2 = a_j b_j
refute a_j^2 = 3 \implies a_j > 0

% For some value.
claim f(y) - f(x) = f'(x + t (y - x)) (y - x) \quad \text{for some } t \in (0, 1)
refute f(y) - f(x) = f'(x + t (y - x)) \quad \text{for some } t \in (0, 1)
claim e^x = 1 + x + \frac{x^2}{2} e^{t x} \quad \text{for some } t \in (0, 1)
refute e^x = 1 + x + x^2 e^{t x} \quad \text{for some } t \in (0, 1)
claim U^T \mathbf{a} = U^T U \mathbf{z} \quad \text{for some } \mathbf{z} \in \mathbb{R}^m
refute \mathbf{a} = U \mathbf{z} \quad \text{for some } \mathbf{z} \in \mathbb{R}^m
claim P \succeq c \mathbf{I} \quad \text{for some } c > 0
claim t^2 + x t < 1 \quad \text{for some } t \in \mathbb{R}
refute t^2 + x t < 0 \quad \text{for some } t \in \mathbb{R}
