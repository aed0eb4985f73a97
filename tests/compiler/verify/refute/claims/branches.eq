% Claims that fail only in one branch, at a tie, at an end or at a stationary point.

section ties
given x, y, z \in \mathbb{R}
refute \frac{\partial}{\partial x} \operatorname{ReLU}[x] = \mathbb{I}[x \ge 0]
claim \frac{\partial}{\partial x} \operatorname{ReLU}[x] = \mathbb{I}[x > 0]
refute \frac{\partial}{\partial x} \max(x, y) = \mathbb{I}[x > y]
claim \frac{\partial}{\partial x} \max(x, y) = \mathbb{I}[x \ge y]
refute \mathbb{I}[17 x + 3 y > 101 z + 13] = \mathbb{I}[17 x + 3 y \ge 101 z + 13]
refute \mathbb{I}[x^2 > 2] = \mathbb{I}[x^2 \ge 2]
refute \mathbb{I}[e^x > 7] + \mathbb{I}[e^x < 7] = 1
refute \mathbb{I}[123.4 < 7 x < 123.5] = 0
refute \mathbb{I}[x = 17 y + 5 \land y = 13 z + 7 \land z > 19] = 0
refute \mathbb{I}[(x - 7.3)^2 + (y + 11.9)^2 < 0.0001] = 0
refute \operatorname{sign}[x]^2 = 1
refute \lfloor x \rfloor + \lfloor -x \rfloor = -1
refute \sqrt{x^2} = x
claim \max(x, y) = \frac{x + y + |x - y|}{2}
claim \log[x^2] = 2 \log |x|

section huber
given x \in \mathbb{R}
given \delta \in \mathbb{R}_{>0}
h = \begin{cases} \frac{1}{2} x^2 & |x| \le \delta \\ \delta \cdot (|x| - \frac{\delta}{2}) & \text{otherwise} \end{cases}
claim \frac{\partial h}{\partial x} = \max(-\delta, \min(\delta, x))
refute \frac{\partial h}{\partial x} = \min(\delta, x)

section ends
given p \in [0, 1]
given q \in (0, 1)
given \theta \in [0, \pi]
given \phi \in (0, \pi)
refute p \cdot (1 - p) > 0
claim q \cdot (1 - q) > 0
refute \lfloor p \rfloor = 0
refute \cos \theta > -1
claim \sin \phi > 0
claim p^0 = 1

section stationary
given x, y \in \mathbb{R}
given r \in \mathbb{R}_{>0}
refute (7 x - 3)^2 > 0
refute \sin x < 1
refute r \log r > -\frac{1}{e}
claim r \log r \ge -\frac{1}{e}
refute (x^2 - 2)^2 + (y - x)^2 > 0
refute x^3 \ne 5
claim r^2 > 0
claim e^x > 0
claim e^x \ne 0
claim \frac{\sin x}{x} < 1
claim \sin x < 1 + 10^{-100}
refute 100 (y - x^2)^2 + (1.7 - x)^2 \ge 10^{-6}

section narrow
given x, y \in \mathbb{R}
refute \sqrt{x - 1000} + \sqrt{1000.5 - x} \le 0.9
claim \sqrt{x - 1000} + \sqrt{1000.5 - x} \le 1
refute \log[x - 50] + \log[y + x - 700] = \log[(x - 50) (y + x - 701)]

section sizes
size n
given x \in \mathbb{R}^n
refute 2^n \ge n^2
refute n! \le n^4
refute \min(n, 50) = n
refute \|x\|_1 \le 3 \|x\|_2
refute \sum_{k=1}^{n} k^2 = \frac{5 n^2 - 7 n + 4}{2}
claim \sum_{k=1}^{n} k^3 = \left(\frac{n \cdot (n + 1)}{2}\right)^2
claim \sum_{k=0}^{n} \binom{n}{k} = 2^n
refute \frac{\partial}{\partial x_k} \max_j x_j = \mathbb{I}[x_k = \max_j x_j] \quad k \in [n]
claim \operatorname{argmax}_k \operatorname{softmax}_k[x] = \operatorname{argmax}_k x_k

section recurrence
size T
given r \in \mathbb{R}^T
given \gamma \in (0, 1)
G_T = r_T
G_t = r_t + \gamma G_{t+1} \quad t \in \{1, \dots, T - 1\}
claim G_t = \sum_{k=t}^{T} \gamma^{k-t} r_k \quad t \in \{1, \dots, T\}
refute G_t = r_t + \gamma \operatorname{pad}[G]_{t+1} + \mathbb{I}[t = T] \gamma \quad t \in \{1, \dots, T\}
refute G_t = \sum_{k=t}^{\min(T, t + 5)} \gamma^{k-t} r_k \quad t \in \{1, \dots, T\}

section integers
given k \in \mathbb{N}
given s \in \{-1, 1\}
given c \in \{3, \dots, 40\}
refute k^2 > 0
claim s^2 = 1
claim k \cdot (k + 1) \bmod 2 = 0
refute c^2 \ne 841
refute c < 40
