% Gradients and initialisation: backpropagation, and weights that keep its variances steady.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".

\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}
a[z] = \operatorname{ReLU}[z]

section problem
% Training a network needs the derivative of each example's loss by every bias and every weight.
examples i \in \{1, \dots, I\}
size D
given \mathbf{x}_i, \mathbf{y}_i \in \mathbb{R}^D
given b_i \in \{0, 1\}
given \alpha \in \mathbb{R}
for k \in \{0, \dots, 3\}:
    param \boldsymbol{\Omega}_k \in \mathbb{R}^{D \times D}
    param \boldsymbol{\beta}_k \in \mathbb{R}^D

\mathbf{h}_1 = a[\boldsymbol{\beta}_0 + \boldsymbol{\Omega}_0 \mathbf{x}_i]  \tag{7.1}
\mathbf{h}_2 = a[\boldsymbol{\beta}_1 + \boldsymbol{\Omega}_1 \mathbf{h}_1]  \tag{7.1}
\mathbf{h}_3 = a[\boldsymbol{\beta}_2 + \boldsymbol{\Omega}_2 \mathbf{h}_2]  \tag{7.1}
\mathbf{f} = \boldsymbol{\beta}_3 + \boldsymbol{\Omega}_3 \mathbf{h}_3  \tag{7.1}
\ell_i = \|\mathbf{f} - \mathbf{y}_i\|^2
L = \sum_{i=1}^{I} \ell_i  \tag{7.2}

% A step follows the examples of a batch, which b marks. With all of them, it follows the whole loss.
\boldsymbol{\beta}'_k = \boldsymbol{\beta}_k - \alpha \sum_{i : b_i = 1} \pd{\ell_i}{\boldsymbol{\beta}_k} \quad k \in \{0, \dots, 3\}  \tag{7.3}

claim \left. \boldsymbol{\beta}'_k \right|_{b = 1} = \boldsymbol{\beta}_k - \alpha \pd{L}{\boldsymbol{\beta}_k}  \tag{7.3-full}

% In the last layer, both derivatives are easy.
claim \pd{\ell_i}{\boldsymbol{\beta}_3} = 2 (\mathbf{f} - \mathbf{y}_i),
    \pd{\ell_i}{\boldsymbol{\Omega}_3} = 2 (\mathbf{f} - \mathbf{y}_i) \mathbf{h}_3^T  \tag{7.4}

section toy
% A chain of scalar functions shows the idea. Written out in full, a derivative repeats itself.
examples i \in \{1, \dots, I\}
given x_i, y_i \in \mathbb{R}
param \beta_k, \omega_k \in \mathbb{R} \quad k \in \{0, \dots, 3\}

f[x] = \beta_3 + \omega_3 \cdot \cos[\beta_2 + \omega_2 \cdot \exp[\beta_1 + \omega_1 \cdot \sin[\beta_0 + \omega_0 \cdot x]]]  \tag{7.5}
\ell_i = (f[x_i] - y_i)^2  \tag{7.6}

claim \pd{\ell_i}{\beta_k} = 2 (f[x_i] - y_i) \pd{f[x_i]}{\beta_k}, \pd{\ell_i}{\omega_k} = 2 (f[x_i] - y_i) \pd{f[x_i]}{\omega_k}  \tag{7.7}
claim \pd{\ell_i}{\omega_0}
    = -2 (\beta_3 + \omega_3 \cdot \cos[\beta_2 + \omega_2 \cdot \exp[\beta_1 + \omega_1 \cdot \sin[\beta_0 + \omega_0 \cdot x_i]]] - y_i)
    \cdot \omega_1 \omega_2 \omega_3 \cdot x_i \cdot \cos[\beta_0 + \omega_0 \cdot x_i]
    \cdot \exp[\beta_1 + \omega_1 \cdot \sin[\beta_0 + \omega_0 \cdot x_i]]
    \cdot \sin[\beta_2 + \omega_2 \cdot \exp[\beta_1 + \omega_1 \cdot \sin[\beta_0 + \omega_0 \cdot x_i]]]  \tag{7.8}

section passes
% The forward pass names every value of that chain.
examples i \in \{1, \dots, I\}
given x_i, y_i \in \mathbb{R}
param \beta_k, \omega_k \in \mathbb{R} \quad k \in \{0, \dots, 3\}

f_0 = \beta_0 + \omega_0 \cdot x_i  \tag{7.9}
h_k = \begin{cases} \sin[f_{k-1}] & k = 1 \\ \exp[f_{k-1}] & k = 2 \\ \cos[f_{k-1}] & k = 3 \end{cases} \quad k \in \{1, 2, 3\}  \tag{7.9}
f_k = \beta_k + \omega_k \cdot h_k \quad k \in \{1, 2, 3\}  \tag{7.9}
\ell_i = (f_3 - y_i)^2  \tag{7.9}

% The backward pass visits them in the other order. Each derivative is the one before, times one local factor.
for k \in \{3, 2, 1\}:
    claim \pd{\ell_i}{h_k} = \omega_k \pd{\ell_i}{f_k}, \pd{\ell_i}{f_{k-1}} = \pd{h_k}{f_{k-1}} \pd{\ell_i}{h_k}  \tag{7.10}

claim \pd{\ell_i}{f_3} = 2 (f_3 - y_i)  \tag{7.11}
claim \pd{\ell_i}{h_3} = \pd{f_3}{h_3} \pd{\ell_i}{f_3}  \tag{7.12}
claim \pd{\ell_i}{f_2} = \pd{h_3}{f_2} \left(\pd{f_3}{h_3} \pd{\ell_i}{f_3}\right),
    \pd{\ell_i}{h_2} = \pd{f_2}{h_2} \left(\pd{h_3}{f_2} \pd{f_3}{h_3} \pd{\ell_i}{f_3}\right),
    \pd{\ell_i}{f_1} = \pd{h_2}{f_1} \left(\pd{f_2}{h_2} \pd{h_3}{f_2} \pd{f_3}{h_3} \pd{\ell_i}{f_3}\right),
    \pd{\ell_i}{h_1} = \pd{f_1}{h_1} \left(\pd{h_2}{f_1} \pd{f_2}{h_2} \pd{h_3}{f_2} \pd{f_3}{h_3} \pd{\ell_i}{f_3}\right),
    \pd{\ell_i}{f_0} = \pd{h_1}{f_0} \left(\pd{f_1}{h_1} \pd{h_2}{f_1} \pd{f_2}{h_2} \pd{h_3}{f_2} \pd{f_3}{h_3} \pd{\ell_i}{f_3}\right)
    \tag{7.13}

% One more factor leads to the parameters.
claim \pd{\ell_i}{\beta_k} = \pd{f_k}{\beta_k} \pd{\ell_i}{f_k}, \pd{\ell_i}{\omega_k} = \pd{f_k}{\omega_k} \pd{\ell_i}{f_k}
    \quad k \in \{0, \dots, 3\}  \tag{7.14}
claim \pd{f_k}{\beta_k} = 1, \pd{f_k}{\omega_k} = h_k \quad k \in \{1, 2, 3\}  \tag{7.15}
claim \pd{f_0}{\beta_0} = 1, \pd{f_0}{\omega_0} = x_i  \tag{7.16}

section vectors
% With vectors the factors are Jacobians, so their order matters. The loss l is any smooth function.
examples i \in \{1, \dots, I\}
size D_i, D_a, D_b, D_c, D_o
given \mathbf{x}_i \in \mathbb{R}^{D_i}
given y_i \in \mathbb{R}
given l : \mathbb{R}^{D_o} \times \mathbb{R} \to \mathbb{R}
param \boldsymbol{\Omega}_0 \in \mathbb{R}^{D_a \times D_i}, \boldsymbol{\beta}_0 \in \mathbb{R}^{D_a}
param \boldsymbol{\Omega}_1 \in \mathbb{R}^{D_b \times D_a}, \boldsymbol{\beta}_1 \in \mathbb{R}^{D_b}
param \boldsymbol{\Omega}_2 \in \mathbb{R}^{D_c \times D_b}, \boldsymbol{\beta}_2 \in \mathbb{R}^{D_c}
param \boldsymbol{\Omega}_3 \in \mathbb{R}^{D_o \times D_c}, \boldsymbol{\beta}_3 \in \mathbb{R}^{D_o}

\mathbf{f}_0 = \boldsymbol{\beta}_0 + \boldsymbol{\Omega}_0 \mathbf{x}_i  \tag{7.17}
\mathbf{h}_1 = a[\mathbf{f}_0]
\mathbf{f}_1 = \boldsymbol{\beta}_1 + \boldsymbol{\Omega}_1 \mathbf{h}_1
\mathbf{h}_2 = a[\mathbf{f}_1]
\mathbf{f}_2 = \boldsymbol{\beta}_2 + \boldsymbol{\Omega}_2 \mathbf{h}_2
\mathbf{h}_3 = a[\mathbf{f}_2]
\mathbf{f}_3 = \boldsymbol{\beta}_3 + \boldsymbol{\Omega}_3 \mathbf{h}_3
\ell_i = l[\mathbf{f}_3, y_i]

claim \pd{\ell_i}{\mathbf{f}_2} = \pd{\mathbf{h}_3}{\mathbf{f}_2} \pd{\mathbf{f}_3}{\mathbf{h}_3} \pd{\ell_i}{\mathbf{f}_3}  \tag{7.18}
claim \pd{\ell_i}{\mathbf{f}_1} = \pd{\mathbf{h}_2}{\mathbf{f}_1} \pd{\mathbf{f}_2}{\mathbf{h}_2}
    \left(\pd{\mathbf{h}_3}{\mathbf{f}_2} \pd{\mathbf{f}_3}{\mathbf{h}_3} \pd{\ell_i}{\mathbf{f}_3}\right)  \tag{7.19}
claim \pd{\ell_i}{\mathbf{f}_0} = \pd{\mathbf{h}_1}{\mathbf{f}_0} \pd{\mathbf{f}_1}{\mathbf{h}_1}
    \left(\pd{\mathbf{h}_2}{\mathbf{f}_1} \pd{\mathbf{f}_2}{\mathbf{h}_2} \pd{\mathbf{h}_3}{\mathbf{f}_2}
    \pd{\mathbf{f}_3}{\mathbf{h}_3} \pd{\ell_i}{\mathbf{f}_3}\right)  \tag{7.20}

% Caveat: a Jacobian has a row for each input here. The other layout, which chapter 16 uses, would give Ω itself.
refute \pd{\mathbf{f}_3}{\mathbf{h}_3} = \boldsymbol{\Omega}_3  \tag{7.21-other-layout}
claim \pd{\mathbf{f}_3}{\mathbf{h}_3} = \pd{}{\mathbf{h}_3} (\boldsymbol{\beta}_3 + \boldsymbol{\Omega}_3 \mathbf{h}_3)
    = \boldsymbol{\Omega}_3^T  \tag{7.21}

section backpropagation
% The algorithm, at any depth.
examples i \in \{1, \dots, I\}
size K, D
given \mathbf{x}_i \in \mathbb{R}^D
given y_i \in \mathbb{R}
given l : \mathbb{R}^D \times \mathbb{R} \to \mathbb{R}
for k \in \{0, \dots, K\}:
    param \boldsymbol{\Omega}_k \in \mathbb{R}^{D \times D}
    param \boldsymbol{\beta}_k \in \mathbb{R}^D

\mathbf{f}_0 = \boldsymbol{\beta}_0 + \boldsymbol{\Omega}_0 \mathbf{x}_i  \tag{7.24}
for k \in \{1, 2, \dots, K\}:
    \mathbf{h}_k = a[\mathbf{f}_{k-1}]  \tag{7.24}
    \mathbf{f}_k = \boldsymbol{\beta}_k + \boldsymbol{\Omega}_k \mathbf{h}_k  \tag{7.24} \tag{7.27}
\ell_i = l[\mathbf{f}_K, y_i]

for k \in \{K, K - 1, \dots, 1\}:
    claim \pd{\ell_i}{\boldsymbol{\beta}_k} = \pd{\mathbf{f}_k}{\boldsymbol{\beta}_k} \pd{\ell_i}{\mathbf{f}_k}
        = \left(\pd{}{\boldsymbol{\beta}_k} (\boldsymbol{\beta}_k + \boldsymbol{\Omega}_k \mathbf{h}_k)\right) \pd{\ell_i}{\mathbf{f}_k}
        = \pd{\ell_i}{\mathbf{f}_k}  \tag{7.22}

    % The derivative of a vector by a matrix has three axes, so this product is written as a sum.
    claim \pd{\ell_i}{\boldsymbol{\Omega}_k} = \sum_d \pd{f_{kd}}{\boldsymbol{\Omega}_k} \pd{\ell_i}{f_{kd}}
        = \pd{\ell_i}{\mathbf{f}_k} \mathbf{h}_k^T  \tag{7.23}

    claim \pd{\ell_i}{\boldsymbol{\beta}_k} = \pd{\ell_i}{\mathbf{f}_k},
        \pd{\ell_i}{\boldsymbol{\Omega}_k} = \pd{\ell_i}{\mathbf{f}_k} \mathbf{h}_k^T,
        \pd{\ell_i}{\mathbf{f}_{k-1}} = \mathbb{I}[\mathbf{f}_{k-1} > 0] \odot \left(\boldsymbol{\Omega}_k^T \pd{\ell_i}{\mathbf{f}_k}\right)
        \tag{7.25}

claim \pd{\ell_i}{\boldsymbol{\beta}_0} = \pd{\ell_i}{\mathbf{f}_0},
    \pd{\ell_i}{\boldsymbol{\Omega}_0} = \pd{\ell_i}{\mathbf{f}_0} \mathbf{x}_i^T  \tag{7.26}

% Each layer scales the one before it, so the first weights decide whether the values explode or vanish.
claim \pd{\mathbf{f}_k}{\mathbf{f}_{k-1}} = \operatorname{diag}[\mathbb{I}[\mathbf{f}_{k-1} > 0]] \boldsymbol{\Omega}_k^T
    \quad k \in \{1, \dots, K\}  \tag{7.27-gain}

section forward
% One layer at the start of training: the biases are zero, and the weights are independent with mean zero.
size D_h, D_{h'}
given \sigma_\Omega, \sigma_f \in \mathbb{R}_{>0}
random \boldsymbol{\Omega} \in \mathbb{R}^{D_{h'} \times D_h} \sim \mathcal{N}(0, \sigma_\Omega^2)
random \mathbf{f} \in \mathbb{R}^{D_h} \sim \mathcal{N}(0, \sigma_f^2)

\boldsymbol{\beta} = \mathbf{0}_{D_{h'}}
\mathbf{h} = a[\mathbf{f}]  \tag{7.28}
\mathbf{f}' = \boldsymbol{\beta} + \boldsymbol{\Omega} \mathbf{h}  \tag{7.28}

claim \mathbb{E}[f'_i] = \mathbb{E}\left[\beta_i + \sum_{j=1}^{D_h} \Omega_{ij} h_j\right]
    = \beta_i + \sum_{j=1}^{D_h} \mathbb{E}[\Omega_{ij} h_j]
    = \beta_i + \sum_{j=1}^{D_h} \mathbb{E}[\Omega_{ij}] \mathbb{E}[h_j] = 0  \tag{7.29}
claim \operatorname{Var}[f'_i] = \mathbb{E}[f_i'^2] - \mathbb{E}[f'_i]^2
    = \mathbb{E}\left[\left(\sum_{j=1}^{D_h} \Omega_{ij} h_j\right)^2\right]
    = \sum_{j=1}^{D_h} \mathbb{E}[\Omega_{ij}^2] \mathbb{E}[h_j^2] = \sigma_\Omega^2 \sum_{j=1}^{D_h} \mathbb{E}[h_j^2]  \tag{7.30}

% The ReLU keeps half of the second moment, and He's variance makes up for that.
claim \operatorname{Var}[f'_i] = \sigma_\Omega^2 \sum_{j=1}^{D_h} \frac{\sigma_f^2}{2}
    = \frac{1}{2} D_h \sigma_\Omega^2 \sigma_f^2  \tag{7.31}
claim \operatorname{Var}[f'_i] = \sigma_f^2 \quad \text{for } \sigma_\Omega^2 = \frac{2}{D_h}  \tag{7.32}

% The gradient passes back through the transpose, so it needs the other width.
given \sigma_g \in \mathbb{R}_{>0}
random \mathbf{g}' \in \mathbb{R}^{D_{h'}} \sim \mathcal{N}(0, \sigma_g^2)
\mathbf{g} = \mathbb{I}[\mathbf{f} > 0] \odot (\boldsymbol{\Omega}^T \mathbf{g}')

claim \operatorname{Var}[g_j] = \sigma_g^2 \quad \text{for } \sigma_\Omega^2 = \frac{2}{D_{h'}}  \tag{7.33}

% With the mean of the widths, the gains of the two directions average to 1.
claim \frac{\operatorname{Var}[f'_i]}{\sigma_f^2} + \frac{\operatorname{Var}[g_j]}{\sigma_g^2} = 2
    \quad \text{for } \sigma_\Omega^2 = \frac{4}{D_h + D_{h'}}  \tag{7.34}

section skewed
% That half, for any distribution with a mean of zero, and for any that is symmetric about zero.
random u \in \mathbb{R}
f = u - \mathbb{E}[u]
random c \in \{0, 1\} \sim \operatorname{Bernoulli}(0.5)
g = (2 c - 1) u
b = \begin{cases} 0 & g < 0 \\ g & g \ge 0 \end{cases}  \tag{7.48}

% Caveat: the distribution must be symmetric about zero. A mean of zero is not enough.
refute \mathbb{E}[a[f]^2] = \frac{1}{2} \operatorname{Var}[f]  \tag{7.31-skewed}
claim \mathbb{E}[b^2] = \frac{1}{2} \operatorname{Var}[g]  \tag{7.31-symmetric}

section small
% Two layers of two units: the derivative by a first weight has a term for each path to the output.
given x \in \mathbb{R}
param \theta_{jd} \in \mathbb{R} \quad j \in \{0, 1\}, d \in \{1, 2\}
param \psi_{jd} \in \mathbb{R} \quad j \in \{0, 1, 2\}, d \in \{1, 2\}
param \phi_d \in \mathbb{R} \quad d \in \{0, 1, 2\}

y = \phi_0 + \phi_1 a[\psi_{01} + \psi_{11} a[\theta_{01} + \theta_{11} x] + \psi_{21} a[\theta_{02} + \theta_{12} x]]
    + \phi_2 a[\psi_{02} + \psi_{12} a[\theta_{01} + \theta_{11} x] + \psi_{22} a[\theta_{02} + \theta_{12} x]]  \tag{7.35}
u_d = \psi_{0d} + \psi_{1d} a[\theta_{01} + \theta_{11} x] + \psi_{2d} a[\theta_{02} + \theta_{12} x]

claim \pd{y}{\theta_{11}}
    = x \, \mathbb{I}[\theta_{01} + \theta_{11} x > 0] \sum_{d=1}^{2} \phi_d \psi_{1d} \mathbb{I}[u_d > 0]  \tag{7.35-gradient}

section losses
% The backward pass starts at the loss. For least squares and for cross-entropy, it starts with the error.
given f, t \in \mathbb{R}
given y \in \{0, 1\}

\ell = (t - f)^2  \tag{7.36}
\operatorname{sig}[z] = \frac{1}{1 + \exp[-z]}  \tag{7.38}
\ell' = -(1 - y) \log[1 - \operatorname{sig}[f]] - y \log[\operatorname{sig}[f]]  \tag{7.37}

claim \pd{\ell}{f} = 2 (f - t)  \tag{7.36-gradient}
claim \pd{\ell'}{f} = \operatorname{sig}[f] - y  \tag{7.37-gradient}

section layer
% One linear layer, by its input and by its weights.
size M, N
given \mathbf{h} \in \mathbb{R}^N
param \boldsymbol{\Omega} \in \mathbb{R}^{M \times N}, \boldsymbol{\beta} \in \mathbb{R}^M
given l : \mathbb{R}^M \to \mathbb{R}

\mathbf{f} = \boldsymbol{\beta} + \boldsymbol{\Omega} \mathbf{h}
\ell = l[\mathbf{f}]

claim \pd{\mathbf{f}}{\mathbf{h}} = \boldsymbol{\Omega}^T  \tag{7.39}
claim \pd{\ell}{\boldsymbol{\Omega}} = \pd{\ell}{\mathbf{f}} \mathbf{h}^T  \tag{7.42}

section activations
given z, \alpha \in \mathbb{R}

% A step and a box are flat wherever they have a slope, so nothing can be learned through them.
\operatorname{Heaviside}[z] = \begin{cases} 0 & z < 0 \\ 1 & z \ge 0 \end{cases}  \tag{7.40}
\operatorname{rect}[z] = \begin{cases} 0 & z < 0 \\ 1 & 0 \le z \le 1 \\ 0 & z > 1 \end{cases}  \tag{7.41}

claim \operatorname{rect}[z] = \operatorname{Heaviside}[z] \cdot \operatorname{Heaviside}[1 - z]  \tag{7.41-steps}
claim \operatorname{Heaviside}'[z] = \operatorname{rect}'[z] = 0  \tag{7.40-flat}

% The leaky ReLU has a slope on both sides.
\operatorname{leaky}[z] = \begin{cases} \alpha \cdot z & z < 0 \\ z & z \ge 0 \end{cases}  \tag{7.43}

% Erratum: the leaky ReLU is printed under the name ReLU.
refute \operatorname{leaky}[z] = \operatorname{ReLU}[z]  \tag{7.43-as-printed}
claim \operatorname{leaky}[z] = \operatorname{ReLU}[z] - \alpha \operatorname{ReLU}[-z]  \tag{7.43-leaky}

section graph
% System: Toy sin/exp/cos chains
% A function as a graph of small steps, in which f_1 and f_3 are each used twice.
given x \in \mathbb{R}

f_1 = \exp[x]  \tag{7.45}
f_2 = f_1^2
f_3 = f_1 + f_2
f_4 = \exp[f_3]
f_5 = \sin[f_3]
y = f_4 + f_5

% As one formula, it repeats itself. So would its derivative, without the names of the steps.
g = \exp[\exp[x] + \exp[x]^2] + \sin[\exp[x] + \exp[x]^2]  \tag{7.44}

claim \pd{g}{x} = (f_1 + 2 f_2) (f_4 + \cos[f_3])  \tag{7.44-slope}

% Reverse mode differentiates the output by each step. Where a value is used twice, two terms add.
claim \pd{y}{f_5} = \pd{y}{f_4} = 1,
    \pd{y}{f_3} = \exp[f_3] \pd{y}{f_4} + \cos[f_3] \pd{y}{f_5},
    \pd{y}{f_2} = \pd{y}{f_3},
    \pd{y}{f_1} = \pd{y}{f_3} + 2 f_1 \pd{y}{f_2},
    \pd{y}{x} = \exp[x] \pd{y}{f_1}  \tag{7.46}

% Forward mode differentiates each step by the input.
claim \pd{f_1}{x} = \exp[x],
    \pd{f_2}{x} = 2 f_1 \pd{f_1}{x},
    \pd{f_3}{x} = \pd{f_1}{x} + \pd{f_2}{x},
    \pd{f_4}{x} = \exp[f_3] \pd{f_3}{x},
    \pd{f_5}{x} = \cos[f_3] \pd{f_3}{x},
    \pd{y}{x} = \pd{f_4}{x} + \pd{f_5}{x}  \tag{7.47}
