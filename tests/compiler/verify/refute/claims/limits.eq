% Limits and orders. Most have an asymptotic expansion; the sequences that are sums or recurrences are estimated.
size n
given A, B \in \mathbb{R}^{n \times n}
given P \in \operatorname{SPD}(n)
given \mathbf{z}, \mathbf{h} \in \mathbb{R}^n
given t, x \in \mathbb{R}
given a \in \mathbb{R}_{>0}
given r \in (-1, 1)
given g : \mathbb{R} \to \mathbb{R}
given f : \mathbb{R}^n \to \mathbb{R}
size N

claim \lim_{u \to 0} \frac{\sin(t u)}{u} = t
refute \lim_{u \to 0} \frac{1 - \cos u}{u^2} = 1
claim \lim_{u \to 0} \frac{g(t + u) - g(t - u)}{2 u} = g'(t)
refute \lim_{u \to 0} \frac{g(t + u) - g(t - u)}{u} = g'(t)
claim \lim_{u \to 0} \frac{a^u - 1}{u} = \log a
claim \lim_{u \to 0^+} u \log u = 0
refute \lim_{u \to 0^+} u^u = 0
claim \lim_{u \to 0} \frac{\det(\mathbf{I} + u A) - 1}{u} = \operatorname{tr}(A)
refute \lim_{u \to 0} \frac{(A + u B)^{-1} - A^{-1}}{u} = -A^{-2} B
claim \lim_{u \to 0} (A^T A + u \mathbf{I})^{-1} A^T = A^{-1}
claim \lim_{u \to 0} \frac{1}{u} \int_1^{1 + u} e^{-s^2} \, ds = e^{-1}

% At infinity, and infinite.
claim \lim_{\beta \to \infty} \frac{1}{\beta} \log \sum_j e^{\beta z_j} = \max_j z_j
refute \lim_{\beta \to \infty} \frac{1}{\beta} \log \sum_j e^{\beta z_j} = \min_j z_j
refute \lim_{\beta \to \infty} \sigma(\beta t) = \mathbb{I}[t > 0]
claim \lim_{u \to -\infty} \operatorname{GELU}[u] = 0
claim \lim_{u \to \infty} \frac{u^{100}}{e^{u / 1000}} = 0
claim \lim_{u \to \infty} \frac{u^{1/1000}}{(\log u)^{50}} = \infty
refute \lim_{u \to \infty} \frac{u^{1/1000}}{(\log u)^{50}} = 0
claim \lim_{u \to \infty} u \left(\frac{\pi}{2} - \arctan u\right) = 1
claim \lim_{u \to \infty} \frac{\Gamma[u + 1]}{\sqrt{2 \pi u} (u / e)^u} = 1
claim \lim_{u \to 0^-} \frac{1}{u} = -\infty
claim \lim_{u \to \infty} \left(\sum_j |z_j|^u\right)^{1/u} = \max_j |z_j|

% No limit.
refute \lim_{u \to 0} \frac{1}{u} = \infty
refute \lim_{u \to 0} \frac{|u|}{u} = 1
refute \lim_{u \to 0} \sin \frac{1}{u} = 0
claim \lim_{u \to 0} u \sin \frac{1}{u} = 0
refute \lim_{K \to \infty} (-1)^K = 1
claim \lim_{K \to \infty} r^K = 0

% Sequences.
claim \lim_{K \to \infty} \left(1 + \frac{t}{K}\right)^K = e^t
refute \lim_{K \to \infty} \left(1 - \frac{t}{K}\right)^K = e^t
claim \lim_{K \to \infty} \sum_{k=0}^{K} r^k = \frac{1}{1 - r}
claim \lim_{K \to \infty} \frac{1}{K} \sum_{k=1}^{K} \left(\frac{k}{K}\right)^2 = \frac{1}{3}
refute \lim_{K \to \infty} \frac{1}{K} \sum_{k=1}^{K} \left(\frac{k}{K}\right)^2 = \frac{1}{2}
claim \lim_{K \to \infty} \sum_{k=1}^{K} \frac{1}{\sqrt{k}} = \infty
refute \lim_{K \to \infty} \sum_{k=1}^{K} \frac{1}{k} = 8

% Orders.
claim \log(1 + t) = t - \frac{t^2}{2} + O(t^3) \quad \text{as } t \to 0
refute \log(1 + t) = t + \frac{t^2}{2} + O(t^3) \quad \text{as } t \to 0
claim \cos t = 1 + o(t) \quad \text{as } t \to 0
refute \cos t = 1 + o(t^2) \quad \text{as } t \to 0
claim g(x + t) = g(x) + t g'(x) + O(t^2) \quad \text{as } t \to 0
refute g(x + t) = g(x) + t g'(x) + O(t^3) \quad \text{as } t \to 0
claim (\mathbf{I} + t A)^{-1} = \mathbf{I} - t A + O(t^2) \quad \text{as } t \to 0
refute (\mathbf{I} + t A)^{-1} = \mathbf{I} + t A + O(t^2) \quad \text{as } t \to 0
claim \log \det(P + t A) = \log \det P + t \operatorname{tr}(P^{-1} A) + O(t^2) \quad \text{as } t \to 0
claim f(\mathbf{z} + \mathbf{h}) = f(\mathbf{z}) + \nabla f(\mathbf{z})^T \mathbf{h} + o(\|\mathbf{h}\|) \quad \text{as } \mathbf{h} \to 0
refute f(\mathbf{z} + \mathbf{h}) = f(\mathbf{z}) + o(\|\mathbf{h}\|) \quad \text{as } \mathbf{h} \to 0
refute h_n = O(h_1) \quad \text{as } \mathbf{h} \to 0
claim \operatorname{softplus}[t] = t + O(e^{-t}) \quad \text{as } t \to \infty
refute \operatorname{softplus}[t] = t + O(e^{-2 t}) \quad \text{as } t \to \infty
refute \max(t, 0) = O(t^2) \quad \text{as } t \to 0
refute \min(t, 0) = O(t^2) \quad \text{as } t \to 0
claim \sum_{k=1}^{N} k = \frac{N^2}{2} + O(N) \quad \text{as } N \to \infty
refute \sum_{k=1}^{N} k = O(N) \quad \text{as } N \to \infty
claim \sum_{k=1}^{N} \frac{1}{k} = O(\log N) \quad \text{as } N \to \infty
refute N \log N = O(N) \quad \text{as } N \to \infty
claim \lim_{u^{(1)} \to 0} (t + 2 u^{(1)}) = t
