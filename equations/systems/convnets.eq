% The well-known convolutional networks, in small. Those for images read the 8×8 handwritten digits.

examples i \in \{1, \dots, I\}
a[z] = \operatorname{ReLU}[z]

section alexnet
% System: AlexNet
% Five convolutions, the first with a large kernel, and three dense layers with dropout. A training step shifts each
% image sideways by up to one pixel.
train with data = digits, steps = 1000, batch-size = 50
import convolutions
import layers
size N = 8, C = 16, D = 64, K = 10
const \rho = 0.2
given \mathbf{x}_i \in \mathbb{R}^{N \times N}
given y_i \in [K]
param \mathbf{U} \in \mathbb{R}^{C \times 1 \times 5 \times 5}, \mathbf{u} \in \mathbb{R}^C
param \mathbf{W}_l \in \mathbb{R}^{C \times C \times 3 \times 3} \sim \mathcal{N}\left(0, \frac{2}{9 C}\right), \mathbf{b}_l \in \mathbb{R}^C \quad l \in [4]
param \mathbf{A} \in \mathbb{R}^{D \times C \lfloor \lfloor N / 2 \rfloor / 2 \rfloor^2}, \mathbf{B} \in \mathbb{R}^{D \times D}, \boldsymbol{\Omega} \in \mathbb{R}^{K \times D}
param \boldsymbol{\alpha}, \boldsymbol{\beta} \in \mathbb{R}^D, \boldsymbol{\omega} \in \mathbb{R}^K
random s_i \in \{-1, 0, 1\} \sim \operatorname{Uniform}
random \mathbf{r}_i, \mathbf{r}'_i \in \mathbb{R}^D \sim \operatorname{Uniform}(0, 1)

X_{cjk} = \begin{cases} \operatorname{pad}[\mathbf{x}_i]_{j, k + s_i} & \mathrm{training} \\ x_{ijk} & \text{otherwise} \end{cases} \quad c \in [1]
\mathbf{H}_0 = \operatorname{MaxPool}[a[\operatorname{Conv2D}[\mathbf{U}, \mathbf{u}, \mathbf{X}]]]
\mathbf{H}_l = a[\operatorname{Conv2D}[\mathbf{W}_l, \mathbf{b}_l, \mathbf{H}_{l-1}]] \quad l \in [4]
\mathbf{z} = \operatorname{Dropout}[a[\boldsymbol{\alpha} + \mathbf{A} \operatorname{flatten}[\operatorname{MaxPool}[\mathbf{H}_4]]], \mathbf{r}_i, \rho]
\mathbf{z}' = \operatorname{Dropout}[a[\boldsymbol{\beta} + \mathbf{B} \mathbf{z}], \mathbf{r}'_i, \rho]
\mathbf{p} = \operatorname{softmax}[\boldsymbol{\omega} + \boldsymbol{\Omega} \mathbf{z}']

L = -\frac{1}{I} \sum_i \log p_{y_i}
minimize L with \operatorname{Adam}[\alpha = 0.003]
report \mathrm{accuracy} = \frac{1}{I} \sum_i \mathbb{I}[\operatorname{argmax}_k p_k = y_i]

section vgg
% System: VGG
% Only 3×3 kernels, in pairs, which see as far as one of 5×5. Each pooling is followed by twice the channels.
train with data = digits, steps = 1000, batch-size = 50
import convolutions
size N = 8, C = 8, K = 10
given \mathbf{x}_i \in \mathbb{R}^{N \times N}
given y_i \in [K]
param \mathbf{U} \in \mathbb{R}^{C \times 1 \times 3 \times 3}, \mathbf{U}' \in \mathbb{R}^{C \times C \times 3 \times 3}
param \mathbf{V} \in \mathbb{R}^{2 C \times C \times 3 \times 3}, \mathbf{V}' \in \mathbb{R}^{2 C \times 2 C \times 3 \times 3}
param \mathbf{u}, \mathbf{u}' \in \mathbb{R}^C, \mathbf{v}, \mathbf{v}' \in \mathbb{R}^{2 C}
param \boldsymbol{\Omega} \in \mathbb{R}^{K \times 2 C \lfloor \lfloor N / 2 \rfloor / 2 \rfloor^2}, \boldsymbol{\omega} \in \mathbb{R}^K

\operatorname{block}[\mathbf{W}, \mathbf{b}, \mathbf{W}', \mathbf{b}', \mathbf{H}]
    = \operatorname{MaxPool}[a[\operatorname{Conv2D}[\mathbf{W}', \mathbf{b}', a[\operatorname{Conv2D}[\mathbf{W}, \mathbf{b}, \mathbf{H}]]]]]
X_{cjk} = x_{ijk} \quad c \in [1]
\mathbf{H} = \operatorname{block}[\mathbf{U}, \mathbf{u}, \mathbf{U}', \mathbf{u}', \mathbf{X}]
\mathbf{H}' = \operatorname{block}[\mathbf{V}, \mathbf{v}, \mathbf{V}', \mathbf{v}', \mathbf{H}]
\mathbf{p} = \operatorname{softmax}[\boldsymbol{\omega} + \boldsymbol{\Omega} \operatorname{flatten}[\mathbf{H}']]

L = -\frac{1}{I} \sum_i \log p_{y_i}
minimize L with \operatorname{Adam}[\alpha = 0.005]
report \mathrm{accuracy} = \frac{1}{I} \sum_i \mathbb{I}[\operatorname{argmax}_k p_k = y_i]

section inception
% System: Inception
% Kernels of side 1, 3 and 5 and a pooling work side by side, and their channels are stacked. A 1×1 convolution
% narrows the input of the large kernels to B channels.
train with data = digits, steps = 1000, batch-size = 50
import convolutions
size N = 8, C = 8, B = 4, K = 10
given \mathbf{x}_i \in \mathbb{R}^{N \times N}
given y_i \in [K]
param \mathbf{U} \in \mathbb{R}^{C \times 1 \times 3 \times 3}, \mathbf{u} \in \mathbb{R}^C
param \mathbf{W}_l \in \mathbb{R}^{B \times C \times 1 \times 1}, \mathbf{b}_l \in \mathbb{R}^B \quad l \in [4]
param \mathbf{V} \in \mathbb{R}^{B \times B \times 3 \times 3}, \mathbf{V}' \in \mathbb{R}^{B \times B \times 5 \times 5}
param \mathbf{v}, \mathbf{v}' \in \mathbb{R}^B
param \boldsymbol{\Omega} \in \mathbb{R}^{K \times 4 B \lfloor N / 2 \rfloor^2}, \boldsymbol{\omega} \in \mathbb{R}^K

X_{cjk} = x_{ijk} \quad c \in [1]
\mathbf{H} = a[\operatorname{Conv2D}[\mathbf{U}, \mathbf{u}, \mathbf{X}]]
P_{cjk} = \max_{m, n \in \{-1, 0, 1\}} \operatorname{pad}[\mathbf{H}]_{c, j+m, k+n} \quad c \in [C], j, k \in [N]
\mathbf{G}_1 = a[\operatorname{Conv2D}[\mathbf{W}_1, \mathbf{b}_1, \mathbf{H}]]
\mathbf{G}_2 = a[\operatorname{Conv2D}[\mathbf{V}, \mathbf{v}, a[\operatorname{Conv2D}[\mathbf{W}_2, \mathbf{b}_2, \mathbf{H}]]]]
\mathbf{G}_3 = a[\operatorname{Conv2D}[\mathbf{V}', \mathbf{v}', a[\operatorname{Conv2D}[\mathbf{W}_3, \mathbf{b}_3, \mathbf{H}]]]]
\mathbf{G}_4 = a[\operatorname{Conv2D}[\mathbf{W}_4, \mathbf{b}_4, \mathbf{P}]]
\mathbf{Z} = \operatorname{MaxPool}[\operatorname{concat}[\mathbf{G}_1, \mathbf{G}_2, \mathbf{G}_3, \mathbf{G}_4]]
\mathbf{p} = \operatorname{softmax}[\boldsymbol{\omega} + \boldsymbol{\Omega} \operatorname{flatten}[\mathbf{Z}]]

L = -\frac{1}{I} \sum_i \log p_{y_i}
minimize L with \operatorname{Adam}[\alpha = 0.005]
report \mathrm{accuracy} = \frac{1}{I} \sum_i \mathbb{I}[\operatorname{argmax}_k p_k = y_i]

section unet
% System: U-Net
% It marks the inked pixels of a noisy digit. The way down gathers context, and the way up is given back the detail.
train with data = digits, steps = 1000, batch-size = 50
import convolutions
size N = 4, C = 8
const \sigma = 0.4
given \mathbf{x}_i \in \mathbb{R}^{2 N \times 2 N}
param \mathbf{U} \in \mathbb{R}^{C \times 1 \times 3 \times 3}, \mathbf{u} \in \mathbb{R}^C
param \mathbf{V} \in \mathbb{R}^{2 C \times C \times 3 \times 3}, \mathbf{v} \in \mathbb{R}^{2 C}
param \mathbf{Q} \in \mathbb{R}^{C \times 2 C \times 2 \times 2}, \mathbf{q} \in \mathbb{R}^C
param \mathbf{W} \in \mathbb{R}^{C \times 2 C \times 3 \times 3}, \mathbf{w} \in \mathbb{R}^C
param \boldsymbol{\omega} \in \mathbb{R}^C \sim \mathcal{N}(0, 1 / C), \beta \in \mathbb{R}
random \boldsymbol{\epsilon}_i \in \mathbb{R}^{2 N \times 2 N} \sim \mathcal{N}(0, 1)

X_{cjk} = x_{ijk} + \sigma \epsilon_{ijk} \quad c \in [1]
\mathbf{H} = a[\operatorname{Conv2D}[\mathbf{U}, \mathbf{u}, \mathbf{X}]]
\mathbf{B} = a[\operatorname{Conv2D}[\mathbf{V}, \mathbf{v}, \operatorname{MaxPool}[\mathbf{H}]]]
\mathbf{G} = a[\operatorname{Conv2D}[\mathbf{W}, \mathbf{w}, \operatorname{concat}[\mathbf{H}, \operatorname{UpConv}[\mathbf{Q}, \mathbf{q}, \mathbf{B}]]]]
p_{jk} = \operatorname{sig}\left[\beta + \sum_c \omega_c G_{cjk}\right]

t_{jk} = \mathbb{I}[x_{ijk} > 0.5]
L = -\frac{1}{4 N^2 I} \sum_{i,j,k} \log \operatorname{Bernoulli}(t_{jk}; p_{jk})
minimize L with \operatorname{Adam}[\alpha = 0.005]
report \mathrm{accuracy} = \frac{1}{4 N^2 I} \sum_{i,j,k} \mathbb{I}[\mathbb{I}[p_{jk} > 0.5] = t_{jk}]

section text
% System: Text CNN
% Filters two and three words wide slide over the embeddings. Each keeps its best match, wherever that is.
size V = 20, N, D = 8, C = 8, K = 2
given \mathbf{x}_i \in [V]^N
given y_i \in [K]
param \mathbf{E} \in \mathbb{R}^{V \times D} \sim \mathcal{N}(0, 1)
param \mathbf{U} \in \mathbb{R}^{C \times D \times 2}, \mathbf{W} \in \mathbb{R}^{C \times D \times 3}
param \mathbf{u}, \mathbf{w} \in \mathbb{R}^C
param \boldsymbol{\Omega} \in \mathbb{R}^{K \times 2 C}, \boldsymbol{\omega} \in \mathbb{R}^K

X_{dn} = E_{x_{in}, d}
g_c = \max_{n=1}^{N-1} a\left[u_c + \sum_{d,m} U_{cdm} X_{d, n+m-1}\right]
h_c = \max_{n=1}^{N-2} a\left[w_c + \sum_{d,m} W_{cdm} X_{d, n+m-1}\right]
\mathbf{p} = \operatorname{softmax}[\boldsymbol{\omega} + \boldsymbol{\Omega} [\mathbf{g}; \mathbf{h}]]

L = -\frac{1}{I} \sum_i \log p_{y_i}
minimize L with \operatorname{Adam}[\alpha = 0.02]
report \mathrm{accuracy} = \frac{1}{I} \sum_i \mathbb{I}[\operatorname{argmax}_k p_k = y_i]

section wavenet
% System: WaveNet
% B gated causal convolutions, each with twice the dilation of the last, see 2^B samples of V levels. All of them
% add to the prediction of the next sample, y. A text file can stand in for the sound.
train with steps = 2000, batch-size = 16
import convolutions
size V = 16, N = 32, C = 16, B = 3
given \mathbf{x}_i, \mathbf{y}_i \in [V]^N
param \mathbf{E} \in \mathbb{R}^{V \times C} \sim \mathcal{N}(0, 1)
for l \in \{1, \dots, B\}:
    param \mathbf{U}_l, \mathbf{W}_l \in \mathbb{R}^{C \times C \times 2}
    param \mathbf{u}_l, \mathbf{w}_l \in \mathbb{R}^C
    param \mathbf{R}_l, \mathbf{S}_l \in \mathbb{R}^{C \times C}
param \boldsymbol{\Omega} \in \mathbb{R}^{V \times C}

H_{0cn} = E_{x_{in}, c}
for l \in \{1, \dots, B\}:
    \mathbf{Z}_l = \tanh[\operatorname{CausalConv}[\mathbf{U}_l, \mathbf{u}_l, \mathbf{H}_{l-1}, 2^{l-1}]]
        \odot \operatorname{sig}[\operatorname{CausalConv}[\mathbf{W}_l, \mathbf{w}_l, \mathbf{H}_{l-1}, 2^{l-1}]]
    \mathbf{H}_l = \mathbf{H}_{l-1} + \mathbf{R}_l \mathbf{Z}_l
\mathbf{P} = \operatorname{colsoftmax}\left[\boldsymbol{\Omega} a\left[\sum_{l=1}^{B} \mathbf{S}_l \mathbf{Z}_l\right]\right]
random \mathrm{sample}_{in} \in [V] \sim \operatorname{Categorical}(P_{\bullet n}) \quad n \in [N]

L = -\frac{1}{I N} \sum_{i,n} \log P_{y_{in}, n}
minimize L with \operatorname{Adam}[\alpha = 0.01]
