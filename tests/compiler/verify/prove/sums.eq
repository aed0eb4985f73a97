% Each `claim` must be proved. Each `refute` is false, mostly by a little, and must not be.

section ranges
size N
given x, y \in \mathbb{R}^{N}
given r \in \mathbb{R}^{N+1}
given A \in \mathbb{R}^{N \times N}
m = \frac{1}{N} \sum_{i=1}^{N} x_i
claim \sum_{i=1}^{N} i^2 = \frac{N (N + 1) (2N + 1)}{6}
claim \sum_{i=1}^{N} (r_{i+1} - r_i) = r_{N+1} - r_1
claim \sum_{i=1}^{N} x_i = \sum_{i=1}^{N} x_{N+1-i}
claim \sum_{i=1}^{N} (x_i - m)^2 = \sum_{i=1}^{N} x_i^2 - N m^2
claim \sum_{i=1}^{N} \sum_{j=1}^{N} (x_i - x_j)^2 = 2 N \sum_{i=1}^{N} (x_i - m)^2
claim \sum_{i=1}^{N} \sum_{j=i}^{N} A_{ij} = \sum_{j=1}^{N} \sum_{i=1}^{j} A_{ij}
claim \sum_{i=1}^{N} \sum_{j=1}^{i} x_j = \sum_{j=1}^{N} (N - j + 1) x_j
claim \left(\sum_{i=1}^{N} x_i\right)^2 = \sum_{i=1}^{N} x_i^2 + 2 \sum_{i=1}^{N} \sum_{j=1}^{i-1} x_i x_j
claim \sum_{i=1}^{N} \sum_{j=1}^{i} A_{ij} = \sum_{i=1}^{N} \sum_{j=1}^{i-1} A_{ij} + \operatorname{tr}[A]
claim \sum_{j \ne i} x_j = N m - x_i \quad i \in \{1, \dots, N\}
claim \log \prod_{i=1}^{N} \exp[x_i] = N m
claim \log \prod_{i=1}^{N} \mathcal{N}(y_i; x_i, 1) = -\frac{N}{2} \log(2 \pi) - \frac{1}{2} \sum_{i=1}^{N} (y_i - x_i)^2
claim \sum_{i=1}^{N} \sigma(x_i) + \sum_{i=1}^{N} \sigma(-x_i) = N
claim \sum_{i=1}^{N} |x_i| \ge \sum_{i=1}^{N} x_i
claim \sum_{i=1}^{N} (x_i - y_i)^2 \ge 0
claim \frac{1}{N} \sum_{i=1}^{N} x_i^2 \ge m^2
refute \sum_{i=1}^{t} \frac{1}{t} = 1 \quad t \in \{0, \dots, N\}
refute \sum_{i=1}^{t} \frac{\exp[x_i]}{\sum_{j=1}^{t} \exp[x_j]} = 1 \quad t \in \{0, \dots, N\}
refute \sum_{t=1}^{N} \sum_{i=1}^{t-1} \frac{\exp[x_i]}{\sum_{j=1}^{t-1} \exp[x_j]} = N
refute \sum_{i=1}^{N} \begin{cases} \frac{1}{\sum_{j=1}^{N} \mathbb{I}[x_j > 0]} & x_i > 0 \\ 0 & \text{otherwise} \end{cases} = 1
refute \sum_{i=3}^{N} 1 = N - 2
refute \sum_{i=3}^{N} r_i = \sum_{i=1}^{N} r_i - r_1 - r_2
refute \sum_{i=1}^{N} x_i y_i = \sum_{i=1}^{N} x_i y_{N+1-i}
refute \sum_{i=1}^{N} \sum_{j=i}^{N} A_{ij} = \sum_{i=1}^{N} \sum_{j=1}^{i} A_{ij}
refute \left(\sum_{i=1}^{N} x_i\right)^2 \ge \sum_{i=1}^{N} x_i^2
refute \sum_{i=2}^{N} \exp[x_i] > 0
refute \prod_{i=2}^{N} \sigma(x_i) < 1

section softmax
size K
given \mathbf{z} \in \mathbb{R}^{K}
given \mathbf{y} \in \Delta^{K}
given c \in \mathbb{R}
\mathbf{s} = \operatorname{softmax}[\mathbf{z}]
claim \sum_{k=1}^{K} s_k = 1
claim \operatorname{softmax}[\mathbf{z} + c \mathbf{1}] = \mathbf{s}
claim \operatorname{softmax}[\mathbf{z} - \max_k z_k \cdot \mathbf{1}] = \mathbf{s}
claim \nabla_{\mathbf{z}} \left(-\sum_k y_k \log s_k\right) = \mathbf{s} - \mathbf{y}
claim \nabla_{\mathbf{z}} \log \sum_k \exp[z_k] = \mathbf{s}
claim \nabla^2_{\mathbf{z}} \log \sum_k \exp[z_k] = \operatorname{diag}[\mathbf{s}] - \mathbf{s} \mathbf{s}^T
claim \frac{\partial}{\partial z_j} \left(-\sum_k s_k \log s_k\right) = -s_j \left(\log s_j - \sum_k s_k \log s_k\right) \quad j \in [K]
claim s_k > 0 \quad k \in [K]
refute \operatorname{softmax}[c \mathbf{z}] = \mathbf{s}
refute s_k < 1 \quad k \in [K]
refute y_k > 0 \quad k \in [K]

section normalised
size N
given \mathbf{x}, \mathbf{g} \in \mathbb{R}^{N}
given \epsilon \in \mathbb{R}_{>0}
\mu = \frac{1}{N} \sum_i x_i
v = \frac{1}{N} \sum_i (x_i - \mu)^2
h_i = \frac{x_i - \mu}{\sqrt{v + \epsilon}} \quad i \in [N]
L = \sum_i g_i h_i
claim \sum_i h_i = 0
claim \frac{1}{N} \sum_i h_i^2 = \frac{v}{v + \epsilon}
claim \frac{\partial L}{\partial x_j} = \frac{1}{\sqrt{v + \epsilon}} \left(g_j - \frac{1}{N} \sum_i g_i - \frac{h_j}{N} \sum_i g_i h_i\right) \quad j \in [N]
refute \frac{\partial L}{\partial x_j} = \frac{1}{\sqrt{v + \epsilon}} \left(g_j - \frac{1}{N} \sum_i g_i\right) \quad j \in [N]

section convolution
size N, K
given x \in \mathbb{R}^{N+K-1}
given w \in \mathbb{R}^{K}
z_i = \sum_{k=1}^{K} w_k x_{i+k-1} \quad i \in [N]
L = \sum_{i=1}^{N} \sin(z_i)
claim \frac{\partial L}{\partial w_k} = \sum_{i=1}^{N} \frac{\partial L}{\partial z_i} x_{i+k-1} \quad k \in [K]
claim \frac{\partial L}{\partial x_j} = \sum_{i=1}^{N} \sum_{k=1}^{K} \mathbb{I}[i + k - 1 = j] \cos(z_i) w_k \quad j \in \{1, \dots, N + K - 1\}
refute \frac{\partial L}{\partial w_k} = \sum_{i=1}^{N} \frac{\partial L}{\partial z_i} x_{i+K-k} \quad k \in [K]

section averages
size T
given g \in \mathbb{R}^{T}
given \beta, c \in \mathbb{R}
m_0 = 0
m_t = \beta m_{t-1} + (1 - \beta) g_t \quad t \in [T]
u_0 = 0
u_t = \beta u_{t-1} + (1 - \beta) c \quad t \in [T]
G_{T+1} = 0
G_t = g_t + \beta G_{t+1} \quad t \in [T]
claim m_t = (1 - \beta) \sum_{s=1}^{t} \beta^{t-s} g_s \quad t \in [T]
claim u_t = (1 - \beta^t) c \quad t \in [T]
claim u_T = (1 - \beta^T) c
claim G_t = \sum_{s=t}^{T} \beta^{s-t} g_s \quad t \in [T]
claim (1 - \beta) \sum_{k=0}^{T-1} \beta^k = 1 - \beta^T
claim \frac{\partial m_t}{\partial g_s} = 0 \quad s \in [T], t \in \{0, \dots, s - 1\}
refute u_t = (1 - \beta^t) c + \beta^t \quad t \in [T]
refute m_t = (1 - \beta) \sum_{s=1}^{t} \beta^{s-1} g_s \quad t \in [T]
refute m_t = \beta m_{t-1} + (1 - \beta) g_1 \quad t \in [T]
refute \frac{\partial m_T}{\partial m_t} = \beta \quad t \in [T]

section recurrent
size T, D
given \mathbf{x}_t \in \mathbb{R}^{D} \quad t \in [T]
param \mathbf{W}, \mathbf{U} \in \mathbb{R}^{D \times D}
\mathbf{h}_0 = \mathbf{0}_D
for t \in [T]:
    \mathbf{a}_t = \mathbf{W} \mathbf{h}_{t-1} + \mathbf{U} \mathbf{x}_t
    \mathbf{h}_t = \tanh[\mathbf{a}_t]
L = \sum_{t=1}^{T} \|\mathbf{h}_t\|^2
\boldsymbol{\delta}_T = 2 \mathbf{h}_T
\boldsymbol{\delta}_t = 2 \mathbf{h}_t + \mathbf{W}^T ((1 - \mathbf{h}_{t+1} \odot \mathbf{h}_{t+1}) \odot \boldsymbol{\delta}_{t+1}) \quad t \in \{1, \dots, T - 1\}
claim \frac{\partial L}{\partial \mathbf{h}_T} = 2 \mathbf{h}_T
claim \frac{\partial L}{\partial \mathbf{h}_t} = 2 \mathbf{h}_t + \mathbf{W}^T \frac{\partial L}{\partial \mathbf{a}_{t+1}} \quad t \in \{1, \dots, T - 1\}
claim \frac{\partial L}{\partial \mathbf{W}} = \sum_{t=1}^{T} \frac{\partial L}{\partial \mathbf{a}_t} \mathbf{h}_{t-1}^T
claim \frac{\partial \mathbf{h}_t}{\partial \mathbf{h}_{t-1}} = \mathbf{W}^T \operatorname{diag}[1 - \mathbf{h}_t \odot \mathbf{h}_t] \quad t \in [T]
claim \frac{\partial L}{\partial \mathbf{h}_t} = \boldsymbol{\delta}_t \quad t \in [T]
refute \frac{\partial L}{\partial \mathbf{h}_t} = 2 \mathbf{h}_t \quad t \in [T]
refute \frac{\partial L}{\partial \mathbf{W}} = \sum_{t=1}^{T} \frac{\partial L}{\partial \mathbf{a}_t} \mathbf{h}_t^T
refute \frac{\partial L}{\partial \mathbf{h}_t} = 2 \mathbf{h}_t + \mathbf{W} \frac{\partial L}{\partial \mathbf{a}_{t+1}} \quad t \in \{1, \dots, T - 1\}

section linear
size T
given g, r \in \mathbb{R}^{T}
given \beta, a, w \in \mathbb{R}
given \gamma \in [0, 1)
m_0 = 0
\phi_0 = a
h_0 = 0
for t \in [T]:
    m_t = \gamma m_{t-1} + (1 - \gamma) g_t
    \phi_t = \phi_{t-1} - m_t
    h_t = \tanh(w h_{t-1} + g_t)
G_T = r_T
G_t = r_t + \beta G_{t+1} \quad t \in \{T - 1, \dots, 1\}
u = \frac{\partial h_T}{\partial w}
claim \phi_t = a - \sum_{s=1}^{t} (1 - \gamma^{t+1-s}) g_s \quad t \in [T]
claim \frac{m_t}{1 - \gamma^t} = \frac{\sum_{s=1}^{t} \gamma^{t-s} g_s}{\sum_{s=1}^{t} \gamma^{t-s}} \quad t \in [T]
claim G_1 = \sum_{k=1}^{T} \beta^{k-1} r_k
claim (1 - \beta) \sum_{k=0}^{T} \beta^k = 1 - \beta^{T+1}
claim u = \sum_{j=1}^{T} \left(w^{T-j} h_{j-1} \prod_{s=j}^{T} (1 - h_s^2)\right)
refute \phi_t = a - \sum_{s=1}^{t} (1 - \gamma^{t-s}) g_s \quad t \in [T]
claim \frac{\partial h_T}{\partial h_t} = w^{T-t} \prod_{s=t+1}^{T} (1 - h_s^2) \quad t \in [T]
refute \frac{\partial h_T}{\partial h_t} = w^{T-t} \prod_{s=t+2}^{T} (1 - h_s^2) \quad t \in [T]
refute G_1 = \sum_{k=1}^{T} \beta^{k} r_k
refute (1 - \beta) \sum_{k=3}^{T} \beta^k = \beta^3 - \beta^{T+1}
refute u = \sum_{j=1}^{T} \left(w^{T-j} h_{j-1} \prod_{s=j+1}^{T} (1 - h_s^2)\right)

section extremes
size N
given x, y \in \mathbb{R}^{N}
c = \operatorname{argmax}_{k} x_k
claim \max_i x_i \le \log \sum_i \exp[x_i]
claim \min_i x_i \le \frac{1}{N} \sum_i x_i \le \max_i x_i
claim \max_i (x_i + y_i) \le \left(\max_i x_i\right) + \max_i y_i
claim x_c \ge x_j \quad j \in [N]
claim x_c = \max_i x_i
claim \operatorname{softmax}[x]_j \le 1 \quad j \in [N]
refute \max_i x_i < \log \sum_i \exp[x_i]
refute \max_i (x_i + y_i) = \left(\max_i x_i\right) + \max_i y_i
refute y_c \ge y_j \quad j \in [N]
refute \max_{i < j} x_i \ge \min_i x_i \quad j \in [N]
refute \max_{i \le j} x_i \ge x_N \quad j \in [N]

section examples
examples i \in \{1, \dots, I\}
size K
given x_i \in \mathbb{R}
param b_k \in \mathbb{R} \quad k \in [K]
f_0 = x_i
f_k = \sin(f_{k-1}) + b_k \quad k \in [K]
\ell_i = f_K^2
z = f_K - \frac{1}{I} \sum_i f_K
n_i = z^2
claim \frac{\partial \ell_i}{\partial b_k} = \frac{\partial \ell_i}{\partial f_k} \quad k \in [K]
refute \frac{\partial n_i}{\partial b_k} = \frac{\partial n_i}{\partial f_k} \quad k \in [K]

section neighbours
size N
given \mathbf{A} \in \operatorname{Graph}(N)
given \mathbf{h} \in \mathbb{R}^N
given \mathbf{z} \in \mathbb{R}^3
given \mathbf{k} \in \{0, 1, 2\}^N
given f : \mathbb{R} \to \mathbb{R}
claim f[\sum_{m : A_{mn} = 1} h_m] = f[\sum_m A_{mn} h_m] \quad n \in [N]
claim f[\sum_{m : A_{mn} = 0} h_m] = f[\sum_m (1 - A_{mn}) h_m] \quad n \in [N]
claim \max_{j \ne 3} z_j \ge z_2
refute \max_{j \ne 3} z_j \ge z_3
refute \sum_{m : k_m = 1} h_m = \sum_m k_m h_m

section a bar on part of a recurrence
given a, b \in \mathbb{R}
h_0 = b
h_t = 2 h_{t-1} \quad t \in \{1, \dots, 3\}
claim \left. h_3 \right|_{h_1 = a} = 4 a
claim \left. h_3 + h_0 \right|_{h_1 = a, b = 1} = 4 a + 1
refute \left. h_3 \right|_{h_1 = a} = h_3
