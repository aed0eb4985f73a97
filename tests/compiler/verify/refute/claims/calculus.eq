% Derivatives of higher order, by defined names and through unspecified functions; and relations up to a constant.

section functions
size m, n
given f : \mathbb{R}^m \to \mathbb{R}
given g : \mathbb{R}^n \to \mathbb{R}^m
given u, v : \mathbb{R} \to \mathbb{R}
given x \in \mathbb{R}^n
given t \in \mathbb{R}
y = g(x)
claim \frac{\partial f(y)}{\partial x} = \frac{\partial y}{\partial x} \frac{\partial f(y)}{\partial y}
refute \nabla_x^2 f(y) = \frac{\partial y}{\partial x} \left(\nabla_y^2 f(y)\right) \left(\frac{\partial y}{\partial x}\right)^T
claim \frac{\partial^2}{\partial t^2} u(v(t)) = u''(v(t)) v'(t)^2 + u'(v(t)) v''(t)
refute \frac{\partial}{\partial t} u(v(t)) = u'(t) v'(t)
refute u(t) = u(0) + u'(0) t + \frac{u''(0)}{2} t^2 + \frac{u'''(0)}{6} t^3

section bars
given x, a \in \mathbb{R}
y = x^3
z = y \operatorname{sg}[y] + x
claim \frac{\partial z}{\partial x} = 3 x^5 + 1
claim \frac{\partial z}{\partial y} = y
claim \left. \frac{\partial y}{\partial x} \right|_{x = 2 x} = 12 x^2
claim \frac{\partial}{\partial x} \left. y \right|_{x = 2 x} = 24 x^2
claim \frac{\partial}{\partial x} \log \Gamma[x + 1] = \frac{1}{x} + \frac{\partial}{\partial x} \log \Gamma[x]
refute \frac{\partial}{\partial a} x^a = a x^{a - 1}

section descent
size K, D
given w \in \mathbb{R}^D
given \alpha \in \mathbb{R}
x_0 = w
for k \in \{0, \dots, K - 1\}:
    E_k = \frac{1}{2} \|x_k\|^2
    x_{k+1} = x_k - \alpha \frac{\partial E_k}{\partial x_k}
claim x_K = (1 - \alpha)^K w
claim \frac{\partial x_K}{\partial \alpha} = -K (1 - \alpha)^{K - 1} w
refute x_K = (1 - K \alpha) w

section batch
size D
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^D
given y_i \in \mathbb{R}
param w \in \mathbb{R}^D
\ell_i = (w^T x_i - y_i)^2
L = \frac{1}{I} \sum_i \ell_i
claim \frac{\partial L}{\partial x_i} = \frac{2}{I} (w^T x_i - y_i) w
refute \frac{\partial L}{\partial w} = 2 \sum_i (w^T x_i - y_i) x_i

section constants
size K
given x, \mu \in \mathbb{R}
given s \in \mathbb{R}_{>0}
given z \in \mathbb{R}^K
claim \mathcal{N}(x; \mu, s) \propto_x \exp\left[-\frac{x^2 - 2 \mu x}{2 s}\right]
refute \mathcal{N}(x; \mu, s) \propto_s \exp\left[-\frac{(x - \mu)^2}{2 s}\right]
claim \log \mathcal{N}(x; \mu, s) = -\frac{(x - \mu)^2}{2 s} + \text{const}_\mu
refute \log \mathcal{N}(x; \mu, s) = -\frac{(x - \mu)^2}{s} + \text{const}_\mu
claim \operatorname{softmax}_k[z] \propto_k e^{z_k} \quad k \in [K]
refute \operatorname{softmax}_k[z] \propto_k z_k \quad k \in [K]
refute |x| \propto_x x

section a bar on part of a recurrence
given a, b \in \mathbb{R}
h_0 = b
h_t = 2 h_{t-1} \quad t \in \{1, \dots, 3\}
claim \left. h_3 \right|_{h_1 = a} = 4 a
claim \left. h_3 + h_0 \right|_{h_1 = a, b = 1} = 4 a + 1
refute \left. h_3 \right|_{h_1 = a} = h_3
