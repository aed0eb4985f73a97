size n, m
given a, b, t, \mu \in \mathbb{R}
given \mathbf{x}, \mathbf{y} \in \mathbb{R}^n
given \mathbf{w} \in \mathbb{R}^m
given X \in \mathbb{R}^{n \times m}
given g : \mathbb{R} \to \mathbb{R}
L = \|X \mathbf{w} - \mathbf{y}\|^2

claim \pi \approx 3.14
refute \pi \approx 3.15
refute e \approx 2.71
claim 2^{10} \approx 1.02 \times 10^3
claim \operatorname{softmax}([1; 2]) \approx [0.27; 0.73]
refute \operatorname{softmax}([1; 2]) \approx [0.27; 0.74]

claim \mathcal{N}(t; \mu, 1) \propto e^{t \mu - t^2 / 2}
refute \mathcal{N}(t; \mu, 1) \propto e^{-t^2 / 2}
claim \log \mathcal{N}(t; \mu, 1) = t \mu - \frac{t^2}{2} + \text{const}
claim \mathcal{N}(x_j; \mu, 1) \propto e^{x_j \mu - x_j^2 / 2}
claim \operatorname{softmax}_k[\mathbf{x}] \propto e^{x_k}
claim \nabla_{\mathbf{x}} \|\mathbf{x}\|^4 \propto \mathbf{x}
refute \mathbf{x} \odot \mathbf{x} \propto \mathbf{x}
claim 2 t^2 \propto t^2

claim \nabla_{\mathbf{w}} L = 0 \Rightarrow \mathbf{w} = (X^T X)^{-1} X^T \mathbf{y}
refute \nabla_{\mathbf{w}} L = 0 \quad \Longrightarrow \quad X \mathbf{w} = \mathbf{y}
claim \nabla_{\mathbf{w}} L = 0 \iff X^T X \mathbf{w} = X^T \mathbf{y}
claim t = 2 \Rightarrow t^2 = 4
refute t = 2 \Leftrightarrow t^2 = 4
refute t = 2 \Leftarrow t^2 = 4
claim a > 0, b > 0 \implies a b > 0 \implies a + b > 0
claim x_j > 0 \Rightarrow \sum_k x_k > 0
refute x_j > 0 \Rightarrow \sum_k x_k > 0 \quad j \in [n]
claim x_j > 0 \Rightarrow |x_j| = x_j \quad j \in [n]

claim b^2 - a^2 = 2 (a + t (b - a)) (b - a) \quad \text{for some } t \in (0, 1)
refute b^2 - a^2 = 2 (a + t (b - a)) (b - a) \quad \text{for some } t \in (0, 1/4)
claim \exists c \in \mathbb{R} : a + c = b
claim a < b \Rightarrow g(b) - g(a) = g'(c) (b - a) \quad \text{for some } c \in (a, b)
