% Attention and language: transformers of each kind in small, and word embeddings.
import layers

% A sequence is a matrix with a column of D numbers for each token. There are H heads, and V words or classes.
size D = 8, H = 2, V = 6
size Q = D / H

% Column n is a mean of the values' columns, weighted by how well their keys match query n. M is added to the scores.
\operatorname{Attention}[\mathbf{P} \in \mathbb{R}^{q \times n}, \mathbf{K}, \mathbf{U}, \mathbf{M}]
    = \mathbf{U} \operatorname{colsoftmax}\left[\frac{\mathbf{K}^T \mathbf{P}}{\sqrt{q}} + \mathbf{M}\right]

% The tokens X attend to the tokens Z. W holds the maps of the queries, keys, values and output. Each head has Q rows.
\operatorname{MultiHead}[\mathbf{W}, \mathbf{X}, \mathbf{Z}, \mathbf{M}] = \mathbf{W}_4 \operatorname{concat}_{h=1}^{H} \mathbf{S}_h where
    \mathbf{S}_h = \operatorname{Attention}[\mathbf{W}_{1, Q(h-1)+1:Qh} \mathbf{X}, \mathbf{W}_{2, Q(h-1)+1:Qh} \mathbf{Z},
        \mathbf{W}_{3, Q(h-1)+1:Qh} \mathbf{Z}, \mathbf{M}] \quad h \in \{1, \dots, H\}

[\operatorname{Normalise}[\mathbf{X}]]_{dn} = \operatorname{LayerNorm}_d[\mathbf{X}_{:,n}]
\operatorname{Attend}[\mathbf{W}, \mathbf{X}, \mathbf{Z}, \mathbf{M}]
    = \operatorname{Normalise}[\mathbf{X} + \operatorname{MultiHead}[\mathbf{W}, \mathbf{X}, \mathbf{Z}, \mathbf{M}]]
\operatorname{Feed}[\mathbf{F}, \mathbf{X}] = \operatorname{Normalise}[\mathbf{X} + \mathbf{F}_2 \operatorname{ReLU}[\mathbf{F}_1 \mathbf{X}]]
\operatorname{Layer}[\mathbf{W}, \mathbf{F}, \mathbf{X}, \mathbf{M}]
    = \operatorname{Feed}[\mathbf{F}, \operatorname{Attend}[\mathbf{W}, \mathbf{X}, \mathbf{X}, \mathbf{M}]]

% Entry d of the code of position n. Each pair of entries is a wave of its own length.
\operatorname{position}[d, n] = \begin{cases} \sin[n / 10000^{(d - 1) / D}] & d \text{ odd} \\ \cos[n / 10000^{(d - 2) / D}] & \text{otherwise} \end{cases}
% The mask that keeps query n from key m, where that comes later.
\operatorname{causal}[m, n] = \begin{cases} 0 & m \le n \\ -\infty & \text{otherwise} \end{cases}

section heads
% System: Scaled dot-product self-attention
% System: Multi-head attention
% System: Masked attention
% System: Cross-attention
size N, S
given \mathbf{X} \in \mathbb{R}^{D \times N}, \mathbf{Z} \in \mathbb{R}^{D \times S}
param \mathbf{W} \in \mathbb{R}^{4 \times D \times D} \sim \mathcal{N}(0, 1 / D)

M_{mn} = \operatorname{causal}[m, n] \quad m, n \in \{1, \dots, N\}
\mathrm{single} = \operatorname{Attention}[\mathbf{W}_1 \mathbf{X}, \mathbf{W}_2 \mathbf{X}, \mathbf{W}_3 \mathbf{X}, 0]
\mathrm{multiple} = \operatorname{MultiHead}[\mathbf{W}, \mathbf{X}, \mathbf{X}, 0]
\mathrm{masked} = \operatorname{MultiHead}[\mathbf{W}, \mathbf{X}, \mathbf{X}, \mathbf{M}]
\mathrm{cross} = \operatorname{MultiHead}[\mathbf{W}, \mathbf{X}, \mathbf{Z}, 0]

section encoder
% System: Embedding
% System: Positional encoding
% System: Transformer layer / encoder
size N, K = 2
examples i \in \{1, \dots, I\}
given x_{in} \in [V] \quad n \in \{1, \dots, N\}
param \mathbf{E} \in \mathbb{R}^{D \times V} \sim \mathcal{N}(0, 1)
for k \in \{1, \dots, K\}:
    param \mathbf{W}_k \in \mathbb{R}^{4 \times D \times D}, \mathbf{F}_k \in \mathbb{R}^{2 \times D \times D}

\Pi_{dn} = \operatorname{position}[d, n] \quad d \in \{1, \dots, D\}, n \in \{1, \dots, N\}
\mathbf{X}_0 = \mathbf{E} \operatorname{onehot}[x]^T + \boldsymbol{\Pi}
\mathbf{X}_k = \operatorname{Layer}[\mathbf{W}_k, \mathbf{F}_k, \mathbf{X}_{k-1}, 0] \quad k \in \{1, \dots, K\}

section translation
% System: Encoder-decoder transformer
% The decoder attends to the target's earlier words, and then to the encoded source. Its first input is a position alone.
size N, S
examples i \in \{1, \dots, I\}
given x_{in} \in [V] \quad n \in \{1, \dots, N\}
given y_{is} \in [V] \quad s \in \{1, \dots, S\}
param \mathbf{E} \in \mathbb{R}^{D \times V} \sim \mathcal{N}(0, 1)
param \boldsymbol{\Omega} \in \mathbb{R}^{V \times D}
param \mathbf{W}, \mathbf{W}', \mathbf{C} \in \mathbb{R}^{4 \times D \times D}
param \mathbf{F}, \mathbf{F}' \in \mathbb{R}^{2 \times D \times D}

for d \in \{1, \dots, D\}:
    X_{dn} = E_{d, x_n} + \operatorname{position}[d, n]
    Y_{d1} = \operatorname{position}[d, 1]
    Y_{ds} = E_{d, y_{s-1}} + \operatorname{position}[d, s] \quad s \in \{2, \dots, S\}
M_{ms} = \operatorname{causal}[m, s] \quad m, s \in \{1, \dots, S\}

\mathbf{Z} = \operatorname{Layer}[\mathbf{W}, \mathbf{F}, \mathbf{X}, 0]
\mathbf{A} = \operatorname{Attend}[\mathbf{W}', \mathbf{Y}, \mathbf{Y}, \mathbf{M}]
\mathbf{P} = \operatorname{colsoftmax}[\boldsymbol{\Omega} \operatorname{Feed}[\mathbf{F}', \operatorname{Attend}[\mathbf{C}, \mathbf{A}, \mathbf{Z}, 0]]]

L = -\frac{1}{I S} \sum_i \sum_s \log P_{y_s, s}
minimize L with \operatorname{Adam}[\alpha = 0.01]

section autoregressive
% System: Autoregressive LM / GPT
% The probability of a text is the product of each word's, given those before it. models/gpt.eq is a larger one.
size N
examples i \in \{1, \dots, I\}
given x_{in} \in [V] \quad n \in \{1, \dots, N\}
param \mathbf{E} \in \mathbb{R}^{D \times V} \sim \mathcal{N}(0, 1)
param \boldsymbol{\Omega} \in \mathbb{R}^{V \times D}
param \mathbf{W} \in \mathbb{R}^{4 \times D \times D}, \mathbf{F} \in \mathbb{R}^{2 \times D \times D}

for d \in \{1, \dots, D\}:
    X_{d1} = \operatorname{position}[d, 1]
    X_{dn} = E_{d, x_{n-1}} + \operatorname{position}[d, n] \quad n \in \{2, \dots, N\}
M_{mn} = \operatorname{causal}[m, n] \quad m, n \in \{1, \dots, N\}
\mathbf{P} = \operatorname{colsoftmax}[\boldsymbol{\Omega} \operatorname{Layer}[\mathbf{W}, \mathbf{F}, \mathbf{X}, \mathbf{M}]]

p_i = \prod_n P_{x_n, n}
minimize -\frac{1}{I} \sum_i \log p_i

section bert
% System: BERT
% A share ρ of the words is chosen. Of those, 80% become the mask, word V + 1; 10% become any word; and 10% stay.
% The encoder is to restore them. From the first column it also tells whether the text's second half follows its first.
size N
const \rho = 0.15
examples i \in \{1, \dots, I\}
given c_i \in \{0, 1\}
for n \in \{1, \dots, N\}:
    given x_{in} \in [V]
    random u_{in} \in (0, 1) \sim \operatorname{Uniform}(0, 1)
    random r_{in} \in [V] \sim \operatorname{Uniform}
param \mathbf{E} \in \mathbb{R}^{D \times (V + 1)} \sim \mathcal{N}(0, 1)
param \boldsymbol{\Omega} \in \mathbb{R}^{V \times D}, \mathbf{w} \in \mathbb{R}^D
param \mathbf{W} \in \mathbb{R}^{4 \times D \times D}, \mathbf{F} \in \mathbb{R}^{2 \times D \times D}

z_n = \begin{cases} V + 1 & u_n < 0.8 \rho \\ r_n & u_n < 0.9 \rho \\ x_n & \text{otherwise} \end{cases}
X_{dn} = E_{d, z_n} + \operatorname{position}[d, n]
\mathbf{Z} = \operatorname{Layer}[\mathbf{W}, \mathbf{F}, \mathbf{X}, 0]
\mathbf{P} = \operatorname{colsoftmax}[\boldsymbol{\Omega} \mathbf{Z}]

\ell_i = -\log \operatorname{Bernoulli}(c_i; \sigma(\mathbf{w}^T \mathbf{Z}_{:,1})) - \sum_n \mathbb{I}[u_n < \rho] \log P_{x_n, n}
L = \frac{1}{I} \sum_i \ell_i
minimize L with \operatorname{Adam}[\alpha = 0.01]

section vision
% System: Vision transformer
% An image is a grid of G × G patches, each S pixels wide. Each is a token, after a learned one that gives the class.
size G = 2, S = 4
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^{G S \times G S}
given y_i \in [V]
param \mathbf{E} \in \mathbb{R}^{D \times S^2}, \mathbf{c} \in \mathbb{R}^D
param \boldsymbol{\Pi} \in \mathbb{R}^{D \times (1 + G^2)}
param \boldsymbol{\Omega} \in \mathbb{R}^{V \times D}
param \mathbf{W} \in \mathbb{R}^{4 \times D \times D}, \mathbf{F} \in \mathbb{R}^{2 \times D \times D}

\mathbf{e}_{ab} = \mathbf{E} \operatorname{flatten}[\mathbf{x}_{S(a-1)+1:Sa, S(b-1)+1:Sb}] \quad a, b \in \{1, \dots, G\}
\mathbf{X} = \boldsymbol{\Pi} + \begin{bmatrix} \mathbf{c}^T \\ \operatorname{concat}_a \mathbf{e}_a \end{bmatrix}^T
\mathbf{p} = \operatorname{softmax}[\boldsymbol{\Omega} [\operatorname{Layer}[\mathbf{W}, \mathbf{F}, \mathbf{X}, 0]]_{:,1}]

L = -\frac{1}{I} \sum_i \log p_{y_i}
minimize L with \operatorname{Adam}[\alpha = 0.01]

section skipgram
% System: Skip-gram / log-bilinear, PMI
% Each example is a word w and a word v near it. With enough dimensions, the model's mutual information is the text's.
examples i \in \{1, \dots, I\}
given w_i, v_i \in [V]
param \mathbf{X}, \mathbf{Y} \in \mathbb{R}^{V \times D}

\mathbf{P} = \operatorname{rowsoftmax}[\mathbf{X} \mathbf{Y}^T]
\mathrm{pmi}_{mn} = \log \frac{P_{mn}}{\frac{1}{I} \sum_i \mathbb{I}[v_i = n]}
minimize -\frac{1}{I} \sum_i \log P_{w_i, v_i} with \operatorname{Adam}[\alpha = 0.05]

section negative
% System: Negative sampling
% A classifier tells each true neighbour from K words that are drawn from q. Its best score is pmi − log K, if q is the
% neighbours' own distribution.
size K = 5
examples i \in \{1, \dots, I\}
given w_i, v_i \in [V]
given \mathbf{q} \in \Delta^V
random u_{ik} \in [V] \sim \operatorname{Categorical}(\mathbf{q}) \quad k \in \{1, \dots, K\}
param \mathbf{X}, \mathbf{Y} \in \mathbb{R}^{V \times D}

\mathbf{S} = \mathbf{X} \mathbf{Y}^T
\ell_i = -\log \sigma(S_{w_i, v_i}) - \sum_k \log \sigma(-S_{w_i, u_k})
minimize \frac{1}{I} \sum_i \ell_i with \operatorname{Adam}[\alpha = 0.05]
