% Transformers: self-attention, its heads, the layer around it, and the probability of a sentence.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".

% The book's Softmax treats each column on its own.
\newcommand{\Softmax}{\operatorname{colsoftmax}}
% N inputs of length D are the columns of X. Queries and keys have the length D_q.
size N, D, D_q
given \mathbf{X} \in \mathbb{R}^{D \times N}

section dense
% An ordinary layer sees one input at a time, so no column of its output depends on another.
size M
param \boldsymbol{\Omega} \in \mathbb{R}^{M \times D}, \boldsymbol{\beta} \in \mathbb{R}^M

\mathbf{f}[\mathbf{x}] = \operatorname{ReLU}[\boldsymbol{\beta} + \boldsymbol{\Omega} \mathbf{x}]  \tag{12.1}

claim [\operatorname{ReLU}[\boldsymbol{\beta} \mathbf{1}^T + \boldsymbol{\Omega} \mathbf{X}]]_{\bullet n} = \mathbf{f}[X_{\bullet n}]  \tag{12.1-columns}

section attention
% Each input makes a value, a query and a key. An output is a mean of the values, weighted by how well the keys fit its query.
param \boldsymbol{\Omega}_v \in \mathbb{R}^{D \times D}, \boldsymbol{\beta}_v \in \mathbb{R}^D
param \boldsymbol{\Omega}_q, \boldsymbol{\Omega}_k \in \mathbb{R}^{D_q \times D}
param \boldsymbol{\beta}_q, \boldsymbol{\beta}_k \in \mathbb{R}^{D_q}
given \mathbf{P} \in \operatorname{Perm}(N)

for m, n \in \{1, \dots, N\}:
    \mathbf{x}_n = X_{\bullet n}
    \mathbf{v}_m = \boldsymbol{\beta}_v + \boldsymbol{\Omega}_v \mathbf{x}_m  \tag{12.2}
    \mathbf{q}_n = \boldsymbol{\beta}_q + \boldsymbol{\Omega}_q \mathbf{x}_n  \tag{12.4}
    \mathbf{k}_m = \boldsymbol{\beta}_k + \boldsymbol{\Omega}_k \mathbf{x}_m  \tag{12.4}
    a_{mn} = \frac{\exp[\mathbf{k}_m^T \mathbf{q}_n]}{\sum_{m'=1}^{N} \exp[\mathbf{k}_{m'}^T \mathbf{q}_n]}  \tag{12.5} \tag{12.20}
    \mathrm{sa}_n = \sum_{m'=1}^{N} a_{m'n} \mathbf{v}_{m'}  \tag{12.3}

claim \sum_m a_{mn} = 1  \tag{12.5-total}

% The same for all the columns at once.
\mathbf{V}[\mathbf{X}] = \boldsymbol{\beta}_v \mathbf{1}^T + \boldsymbol{\Omega}_v \mathbf{X}  \tag{12.6}
\mathbf{Q}[\mathbf{X}] = \boldsymbol{\beta}_q \mathbf{1}^T + \boldsymbol{\Omega}_q \mathbf{X}  \tag{12.6}
\mathbf{K}[\mathbf{X}] = \boldsymbol{\beta}_k \mathbf{1}^T + \boldsymbol{\Omega}_k \mathbf{X}  \tag{12.6}
\operatorname{Sa}[\mathbf{X}] = \mathbf{V}[\mathbf{X}] \cdot \Softmax[\mathbf{K}[\mathbf{X}]^T \mathbf{Q}[\mathbf{X}]]  \tag{12.7}

claim [\operatorname{Sa}[\mathbf{X}]]_{\bullet n} = \mathrm{sa}_n  \tag{12.7-columns}

% Attention knows nothing of order: shuffling the inputs shuffles the outputs.
claim \operatorname{Sa}[\mathbf{X} \mathbf{P}] = \operatorname{Sa}[\mathbf{X}] \mathbf{P}  \tag{12.18}

section scaled
% The keys' bias adds the same to every score in a column, so the softmax ignores it.
given \mathbf{V} \in \mathbb{R}^{D \times N}
given \mathbf{Q}, \mathbf{K} \in \mathbb{R}^{D_q \times N}
given \boldsymbol{\beta} \in \mathbb{R}^{D_q}

\mathrm{Sa} = \mathbf{V} \cdot \Softmax[\mathbf{K}^T \mathbf{Q}]  \tag{12.8}

claim \mathbf{V} \cdot \Softmax[(\boldsymbol{\beta} \mathbf{1}^T + \mathbf{K})^T \mathbf{Q}] = \mathrm{Sa}  \tag{12.8-bias}

% A dot product's variance grows with its length. Scaling it, or the queries, keeps the softmax from saturating.
random \mathbf{q}', \mathbf{k}' \in \mathbb{R}^{D_q} \sim \mathcal{N}(0, 1)

claim \mathbf{V} \cdot \Softmax\left[\frac{\mathbf{K}^T \mathbf{Q}}{\sqrt{D_q}}\right]
    = \left. \mathrm{Sa} \right|_{\mathbf{Q} = \mathbf{Q} / \sqrt{D_q}}  \tag{12.9}
claim \operatorname{Var}\left[\frac{\mathbf{k}'^T \mathbf{q}'}{\sqrt{D_q}}\right] = 1  \tag{12.9-variance}

section heads
% H heads attend side by side. Their outputs are stacked, and mixed by one more matrix.
size H, D_v
for h \in \{1, \dots, H\}:
    param \boldsymbol{\Omega}_{vh} \in \mathbb{R}^{D_v \times D}, \boldsymbol{\beta}_{vh} \in \mathbb{R}^{D_v}
    param \boldsymbol{\Omega}_{qh}, \boldsymbol{\Omega}_{kh} \in \mathbb{R}^{D_q \times D}
    param \boldsymbol{\beta}_{qh}, \boldsymbol{\beta}_{kh} \in \mathbb{R}^{D_q}

    \mathbf{V}_h = \boldsymbol{\beta}_{vh} \mathbf{1}^T + \boldsymbol{\Omega}_{vh} \mathbf{X}  \tag{12.10}
    \mathbf{Q}_h = \boldsymbol{\beta}_{qh} \mathbf{1}^T + \boldsymbol{\Omega}_{qh} \mathbf{X}  \tag{12.10}
    \mathbf{K}_h = \boldsymbol{\beta}_{kh} \mathbf{1}^T + \boldsymbol{\Omega}_{kh} \mathbf{X}  \tag{12.10}
    \mathrm{Sa}_h = \mathbf{V}_h \cdot \Softmax\left[\frac{\mathbf{K}_h^T \mathbf{Q}_h}{\sqrt{D_q}}\right]  \tag{12.11}
param \boldsymbol{\Omega}_c \in \mathbb{R}^{D \times H D_v}

\mathrm{MhSa} = \boldsymbol{\Omega}_c \cdot [\mathrm{Sa}_1^T, \mathrm{Sa}_2^T, \dots, \mathrm{Sa}_H^T]^T  \tag{12.12}

% So each head adds a term of its own, through its block of that matrix.
claim \mathrm{MhSa}_{dn} = \sum_{h=1}^{H} \sum_{j=1}^{D_v} [\boldsymbol{\Omega}_c]_{d, (h - 1) D_v + j} \mathrm{Sa}_{hjn}  \tag{12.12-sum}

section layer
% Attention mixes the columns, and a network treats each alone. Each is added to its input, and then normalised.
given \operatorname{MhSa} : \mathbb{R}^{D \times N} \to \mathbb{R}^{D \times N}
given \operatorname{mlp} : \mathbb{R}^D \to \mathbb{R}^D

\operatorname{LayerNorm}[\mathbf{z}] = \frac{\mathbf{z} - \mu}{\sqrt{\frac{1}{D} \|\mathbf{z} - \mu\|^2}} where
    \mu = \frac{1}{D} \sum_d z_d

\mathbf{X}' = \mathbf{X} + \operatorname{MhSa}[\mathbf{X}]  \tag{12.13}
for n \in \{1, \dots, N\}:
    \mathbf{x}_n = \operatorname{LayerNorm}[X'_{\bullet n}]  \tag{12.13}
    \mathbf{u}_n = \mathbf{x}_n + \operatorname{mlp}[\mathbf{x}_n]  \tag{12.13}
    \mathbf{y}_n = \operatorname{LayerNorm}[\mathbf{u}_n]  \tag{12.13}

claim \sum_d y_{nd} = 0, \|\mathbf{y}_n\|^2 = D  \tag{12.13-standard}

section sentence
% The probability of a sentence is a product over its words, each given those before. Here are the book's first four.
size M
given \Pr(a, b, c, d) \quad a, b, c, d \in [M]

claim \Pr(a, b, c, d) = \Pr(a) \times \Pr(b | a) \times \Pr(c | a, b) \times \Pr(d | a, b, c)  \tag{12.14}

section autoregressive
% For any length, let p_n be the probability of the first n tokens. A conditional is the ratio of two of them.
given p_n \in (0, 1] \quad n \in \{1, \dots, N\}

claim p_N = p_1 \prod_{n=2}^{N} \frac{p_n}{p_{n-1}}  \tag{12.15}

section position
% A code Π for each position, added to the queries and keys, is what lets attention tell the order.
param \boldsymbol{\Omega}_v \in \mathbb{R}^{D \times D}, \boldsymbol{\beta}_v \in \mathbb{R}^D
param \boldsymbol{\Omega}_q, \boldsymbol{\Omega}_k \in \mathbb{R}^{D_q \times D}
param \boldsymbol{\beta}_q, \boldsymbol{\beta}_k \in \mathbb{R}^{D_q}
param \boldsymbol{\Pi} \in \mathbb{R}^{D \times N}
given \mathbf{P} \in \operatorname{Perm}(N)

\operatorname{Sa}[\mathbf{X}, \boldsymbol{\Pi}] = \mathbf{V} \cdot \Softmax\left[\frac{\mathbf{K}^T \mathbf{Q}}{\sqrt{D_q}}\right] where  \tag{12.16}
    \mathbf{V} = \boldsymbol{\beta}_v \mathbf{1}^T + \boldsymbol{\Omega}_v \mathbf{X}  \tag{12.17}
    \mathbf{Q} = \boldsymbol{\beta}_q \mathbf{1}^T + \boldsymbol{\Omega}_q (\mathbf{X} + \boldsymbol{\Pi})  \tag{12.17}
    \mathbf{K} = \boldsymbol{\beta}_k \mathbf{1}^T + \boldsymbol{\Omega}_k (\mathbf{X} + \boldsymbol{\Pi})  \tag{12.17}

refute \operatorname{Sa}[\mathbf{X} \mathbf{P}, \boldsymbol{\Pi}] = \operatorname{Sa}[\mathbf{X}, \boldsymbol{\Pi}] \mathbf{P}  \tag{12.17-order}
claim \operatorname{Sa}[\mathbf{X} \mathbf{P}, \boldsymbol{\Pi} \mathbf{P}] = \operatorname{Sa}[\mathbf{X}, \boldsymbol{\Pi}] \mathbf{P}  \tag{12.17-together}

section softmax
% Where one score is far above the others, every y is near 0 or 1, and every slope is near 0.
given \mathbf{z} \in \mathbb{R}^5

y_i = \frac{\exp[z_i]}{\sum_{j=1}^{5} \exp[z_j]}  \tag{12.19}

claim \frac{\partial y_i}{\partial z_j} = y_i \cdot (\delta_{ij} - y_j)  \tag{12.19-slope}
