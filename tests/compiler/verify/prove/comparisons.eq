% Each `claim` must be proved. Each `refute` breaks one condition of a rule, and must not be.

section binomials
size n, m
given x, y \in \mathbb{R}
given \mathbf{a} \in \mathbb{R}^{n + 1}
claim \sum_{k=0}^{n} \binom{n}{k} = 2^n
claim \sum_{k=1}^{n+1} \binom{n}{k - 1} = 2^n
claim \sum_{k=0}^{n} \binom{n}{k} x^k = (1 + x)^n
claim \sum_{k=0}^{n} \binom{n}{k} x^k y^{n - k} = (x + y)^n
claim \sum_{k=0}^{n} \binom{n}{k} x^k (1 - x)^{n - k} = 1
claim \sum_{k=0}^{n} \binom{n}{k} (-1)^k = 0
refute \sum_{k=1}^{n} \binom{n}{k} = 2^n
refute \sum_{k=0}^{n-1} \binom{n}{k} = 2^n
refute \sum_{k=0}^{m} \binom{n}{k} = 2^n
refute \sum_{k=0}^{n} \binom{n}{k}^2 = 2^n
refute \sum_{k=0}^{n} \binom{n}{k} x^k y^k = (x + y)^n
refute \sum_{k=0}^{n} \binom{n}{k} x^{2 k} = (1 + x)^n
refute \sum_{k=0}^{n-1} \binom{n - 1}{k} (-1)^k = 0

section maxima
size n, m
given \mathbf{a}, \mathbf{b}, \mathbf{w} \in \mathbb{R}^n
given \mathbf{x} \in \mathbb{R}^m
given \mathbf{p} \in \Delta^{m}
given \mathbf{s} \in \mathbb{R}^m
given A \in \operatorname{Graph}(n)
\operatorname{ne}[i] = \{k : A_{ki} = 1\}
claim \sum_j p_j \max_k (a_k x_j + b_k) \ge \max_k \left(a_k \sum_j p_j x_j + b_k\right)
claim \sum_j p_j \min_k (a_k x_j) \le \min_k \left(a_k \sum_j p_j x_j\right)
claim \max_{k \in \operatorname{ne}[i]} a_k \ge \frac{1}{|\operatorname{ne}[i]|} \sum_{k \in \operatorname{ne}[i]} a_k \quad i \in [n]
refute \sum_j p_j \max_k (a_k x_j) \le \max_k \left(a_k \sum_j p_j x_j\right)
refute \sum_j s_j \max_k (a_k x_j) \ge \max_k \left(a_k \sum_j s_j x_j\right)
refute \sum_j p_j \max_{k \in \{1, \dots, n - 1\}} (a_k x_j) \ge \max_k \left(a_k \sum_j p_j x_j\right) \quad n > 1
refute \max_{k \in \operatorname{ne}[i]} a_k \ge \frac{1}{1 + |\operatorname{ne}[i]|} \sum_{k \in \operatorname{ne}[i]} a_k \quad i \in [n]

section marginals
size M, N
given p(x, y) \quad x \in [M], y \in [N]
given Q \in \mathbb{R}^{M \times N}
assume \sum_{i,j} Q_{ij} = 1
claim H(x) \ge 0
claim \sum_y p(x, y) \le 1 \quad x \in [M]
refute \sum_y p(x, y) < 1 \quad x \in [M]
refute \sum_j Q_{ij} \le 1 \quad i \in [M]

section kinks
given x, y, a, c \in \mathbb{R}
claim |\max(a, c x) - \max(a, c y)| \le |c| \cdot |x - y|
claim |\min(x, a) - \min(a, y)| \le |x - y|
refute |\max(a, x) - \max(c, y)| \le |x - y|
refute |\max(a, x) + \max(a, y)| \le |x - y|
refute |2 \max(a, x) - 2 \max(a, y)| \le |x - y|
refute |\max(a, x) - \max(a, y)| \ge |x - y|

section ratios
given a, b, c, d \in \mathbb{R}_{>0}
given s \in (0, 1)
given u \in \mathbb{R}
claim a \log\left[\frac{a}{a + b}\right] + b \log\left[\frac{b}{a + b}\right] \ge a \log[s] + b \log[1 - s]
refute a \log\left[\frac{a}{a + b}\right] + b \log\left[\frac{b}{a + b}\right] \le a \log[s] + b \log[1 - s]
refute u \log[a] - u \log[b] + \log[c] - \log[d] \ge u + 1 - \frac{u b}{a} - \frac{d}{c}
refute \log[u^2] - \log[b] + \log[c] - \log[d] \ge 2 + \frac{b}{u^2} - \frac{d}{c}

section squares
given t, r, g \in \mathbb{R}_{>0}
given u \in \mathbb{R}
claim \frac{\sqrt{t} g}{r} \le 1 \Rightarrow t \le \frac{r^2}{g^2}
claim g \sqrt{t} \le u \Rightarrow g^2 t \le u^2
refute u \sqrt{t} \le r \Rightarrow u^2 t \le r^2
refute u \le \sqrt{t} \Rightarrow u^2 \le t
refute g \sqrt{t} \le r \Rightarrow g^2 t < r^2
refute g \sqrt{t} \le r \Rightarrow u g^2 t \le u r^2

section minimisers
given a, b \in \mathbb{R}
given s \in \mathbb{R}_{>0}
param w_j \in \mathbb{R} \quad j \in \{0, 1\}
u_j = \begin{cases} b & j = 0 \\ 1 / a & j = 1 \end{cases} \quad j \in \{0, 1\}
v_j = \begin{cases} b / a & j = 0 \\ 1 / a & j = 1 \end{cases} \quad j \in \{0, 1\}
claim \operatorname{argmin}_{\mathbf{w}} [(a w_0 - b)^2 + (a w_1 - 1)^2] = \mathbf{v}
claim \operatorname{argmin}_{\mathbf{w}} [(w_0 + a w_1)^2 + w_1^4] = \operatorname{argmin}_{\mathbf{w}} [s (w_0 + a w_1)^2 + s w_1^4]
claim \operatorname{argmin}_{t \in \mathbb{R}_{>0}} \left[\log[t] + \frac{s}{t}\right] = s
refute \operatorname{argmin}_{\mathbf{w}} [(a w_1 - b)^2 + (a w_0 - 1)^2] = \mathbf{v}
refute \operatorname{argmin}_{\mathbf{w}} [a^2 (w_0 - b)^2 + (a w_1 - 1)^2 + (1 - \operatorname{sign}[a]^2) (w_0 - b - 1)^2] = \mathbf{u}
refute \operatorname{argmin}_{\mathbf{w}} [(w_0 + a w_1)^2 + w_1^4] = \operatorname{argmin}_{\mathbf{w}} [b (w_0 + a w_1)^2 + b w_1^4]
refute \operatorname{argmax}_{t \in \mathbb{R}_{>0}} \left[\log[t] + \frac{s}{t}\right] = s
