% Each `claim` must be proved. Each `refute` breaks one condition of a rule, and must not be.

section numbers
size n
given f : \mathbb{R} \to \mathbb{R}
given t, a \in \mathbb{R}
given s \in \mathbb{R}_{>0}
given r \in (-1, 1)
claim \lim_{h \to 0} \frac{(t + h)^3 - t^3}{h} = 3 t^2
claim \lim_{h \to 0} \frac{(t + h)^n - t^n}{h} = n t^{n-1}
claim \lim_{h \to 0} \frac{f(t + h) - 2 f(t) + f(t - h)}{h^2} = f''(t)
claim \lim_{h \to 0} \frac{\sin h}{h} = 1
claim \lim_{h \to 0} \frac{s^h - 1}{h} = \log s
claim \lim_{h \to 0} h \log h = 0
claim \lim_{h \to 0} h \sin \frac{1}{h} = 0
claim \lim_{h \to 0^+} \frac{1}{h} = \infty
claim \lim_{k \to \infty} \left(1 + \frac{t}{k}\right)^k = e^t
claim \lim_{\beta \to \infty} \frac{1}{\beta} \log(1 + e^{\beta t}) = \max(t, 0)
claim \lim_{\beta \to \infty} \tanh(\beta t) = \operatorname{sign}[t]
claim \lim_{x \to -\infty} \sigma(x) = 0
claim \lim_{x \to \infty} x^s e^{-x} = 0
claim \lim_{x \to \infty} \frac{\log x}{x^s} = 0
claim \lim_{x \to \infty} (\sqrt{x^2 + x} - x) = \frac{1}{2}
claim \lim_{k \to \infty} r^k = 0
claim \lim_{K \to \infty} \sum_{k=0}^{K} r^k = \frac{1}{1 - r}
claim e^t = 1 + t + \frac{t^2}{2} + O(t^3) \quad \text{as } t \to 0
claim \log(1 + t) = t + o(t) \quad \text{as } t \to 0
claim f(a + t) = f(a) + t f'(a) + \frac{t^2}{2} f''(a) + O(t^3) \quad \text{as } t \to 0
claim \frac{f(a + t) - f(a - t)}{2 t} = f'(a) + O(t^2) \quad \text{as } t \to 0
claim \operatorname{softplus}[t] = t + O(e^{-t}) \quad \text{as } t \to \infty
claim \sum_{k=1}^{n} k^2 = \frac{n^3}{3} + O(n^2) \quad \text{as } n \to \infty
claim \operatorname{lgamma}[n + 1] = n \log n - n + O(\log n) \quad \text{as } n \to \infty
refute \lim_{h \to 0} \frac{|h|}{h} = 1
refute \lim_{h \to 0} \frac{1}{h} = \infty
refute \lim_{h \to 0} \sin \frac{1}{h} = 0
refute \lim_{\beta \to \infty} \sigma(\beta t) = \mathbb{I}[t > 0]
refute \lim_{x \to \infty} \frac{a x + 1}{a x + 2} = 1
refute \lim_{x \to \infty} x^a = \infty
refute \lim_{k \to \infty} (-1)^k = 1
refute \lim_{K \to \infty} \sum_{k=1}^{K} \frac{1}{K + k} = 0
refute e^t = 1 + t + o(t^2) \quad \text{as } t \to 0
refute t \log |t| = O(t) \quad \text{as } t \to 0
refute t^2 = O(a t) \quad \text{as } t \to 0
refute t^2 = O(t \sin(1 / t)) \quad \text{as } t \to 0
refute \max(t, 0) = t + O(t^2) \quad \text{as } t \to 0

section tensors
size n, m
given g : \mathbb{R}^n \to \mathbb{R}
given A, B \in \mathbb{R}^{n \times n}
given U \in \mathbb{R}^{n \times m}
given \mathbf{x}, \mathbf{h} \in \mathbb{R}^n
given t \in \mathbb{R}
claim \lim_{s \to 0} \frac{g(\mathbf{x} + s \mathbf{h}) - g(\mathbf{x})}{s} = \nabla g(\mathbf{x})^T \mathbf{h}
claim \lim_{\tau \to \infty} \operatorname{softmax}[\mathbf{x} / \tau]_k = \frac{1}{n}
claim \lim_{\beta \to \infty} \frac{1}{\beta} \log \sum_i e^{\beta x_i} = \max_i x_i
claim \lim_{\lambda \to 0} (U^T U + \lambda \mathbf{I})^{-1} U^T = (U^T U)^{-1} U^T
claim \lim_{\lambda \to \infty} \lambda \cdot (A + \lambda \mathbf{I})^{-1} = \mathbf{I}
claim \det(\mathbf{I} + t A) = 1 + t \operatorname{tr}(A) + O(t^2) \quad \text{as } t \to 0
claim \log \det(\mathbf{I} + t A) = t \operatorname{tr}(A) - \frac{t^2}{2} \operatorname{tr}(A A) + O(t^3) \quad \text{as } t \to 0
claim (A + t B)^{-1} = A^{-1} - t A^{-1} B A^{-1} + O(t^2) \quad \text{as } t \to 0
claim \operatorname{expm}[t A] = \mathbf{I} + t A + O(t^2) \quad \text{as } t \to 0
claim g(\mathbf{x} + \mathbf{h}) = g(\mathbf{x}) + \nabla g(\mathbf{x})^T \mathbf{h} + o(\|\mathbf{h}\|) \quad \text{as } \mathbf{h} \to 0
claim g(\mathbf{x} + \mathbf{h}) = g(\mathbf{x}) + \nabla g(\mathbf{x})^T \mathbf{h} + \frac{1}{2} \mathbf{h}^T \nabla^2 g(\mathbf{x}) \mathbf{h} + O(\|\mathbf{h}\|^3) \quad \text{as } \mathbf{h} \to 0
claim (A + B)^{-1} = A^{-1} - A^{-1} B A^{-1} + O(\|B\|_F^2) \quad \text{as } B \to 0
refute \lim_{\lambda \to 0^+} \lambda \cdot (U^T U + \lambda \mathbf{I})^{-1} = \mathbf{0}
refute \lim_{\beta \to \infty} \operatorname{softmax}[\beta \mathbf{x}]_k = \mathbb{I}[x_k = \max_i x_i]
refute \det(\mathbf{I} + t A) = 1 + t \operatorname{tr}(A) + O(t^3) \quad \text{as } t \to 0
refute \|\mathbf{h}\|^2 = O(h_1) \quad \text{as } \mathbf{h} \to 0
refute \frac{\|\mathbf{h}\|^4}{h_1} = O(\|\mathbf{h}\|) \quad \text{as } \mathbf{h} \to 0

section branches and integrals
g(x) = \begin{cases} 1 & \sqrt{x} < 1 \\ 0 & \text{otherwise} \end{cases}
k(x) = \begin{cases} g(x) & x > 0 \\ 0 & \text{otherwise} \end{cases}
claim \lim_{h \to 0^+} k(h) = 1
claim \lim_{h \to 0} \int_0^1 h e^{h \sin t} / (1 + t) \, dt = 0
refute \lim_{h \to 0} k(h) = 1
refute \lim_{h \to 0} \int_0^1 h^2 e^{-h^4 / t^2} / t^2 \, dt = 0

section what is assumed of the variable
size n, m
given a, t \in \mathbb{R}_{>0}
assume n \le m
assume a \le t
claim n = o(m) \quad \text{as } m \to \infty
claim a = o(t) \quad \text{as } t \to \infty
refute m = o(n) \quad \text{as } n \to \infty
refute t = o(a) \quad \text{as } t \to 0
