% Recurrent networks: plain, gated, deep and bidirectional ones, memories, trees, and encoder-decoders.

% A sequence has T steps of D numbers, a state has H numbers, and there are K classes or symbols.
size T, D = 3, H = 4, K = 5
examples n \in \{1, \dots, N\}

section simple
% System: Simple RNN
% System: Many-to-one, one-to-many, aligned RNN
% One recurrence has three uses. The losses are for a class at the end, a class at each step, and a sequence of classes
% that is unrolled from the first input alone.
given \mathbf{x}_{nt} \in \mathbb{R}^D, y_{nt} \in [K] \quad t \in \{1, \dots, T\}
param \mathbf{U} \in \mathbb{R}^{H \times D}, \mathbf{W} \in \mathbb{R}^{H \times H}, \mathbf{b} \in \mathbb{R}^H
param \mathbf{V} \in \mathbb{R}^{K \times H}

\mathbf{h}_0 = \mathbf{0}
\mathbf{g}_0 = \mathbf{U} \mathbf{x}_1
for t \in \{1, \dots, T\}:
    \mathbf{h}_t = \tanh[\mathbf{W} \mathbf{h}_{t-1} + \mathbf{U} \mathbf{x}_t + \mathbf{b}]
    \mathbf{g}_t = \tanh[\mathbf{W} \mathbf{g}_{t-1} + \mathbf{b}]

\mathrm{last} = -\frac{1}{N} \sum_n \log \operatorname{softmax}_{y_T}[\mathbf{V} \mathbf{h}_T]
\mathrm{aligned} = -\frac{1}{N} \sum_n \sum_{t=1}^{T} \log \operatorname{softmax}_{y_t}[\mathbf{V} \mathbf{h}_t]
\mathrm{unrolled} = -\frac{1}{N} \sum_n \sum_{t=1}^{T} \log \operatorname{softmax}_{y_t}[\mathbf{V} \mathbf{g}_t]
minimize \mathrm{aligned}

section truncated
% System: BPTT, truncated and randomised
% carry passes a state on unchanged, and multiplies the gradient that comes back through it by c. Truncation cuts that
% gradient every S steps. The randomised form cuts it with probability 1 − p, and is unbiased because it scales the rest.
size S = 3
const p = 0.8
given \mathbf{x}_{nt} \in \mathbb{R}^D \quad t \in \{1, \dots, T\}
given \mathbf{y}_n \in \mathbb{R}^H
param \mathbf{U} \in \mathbb{R}^{H \times D}, \mathbf{W} \in \mathbb{R}^{H \times H}
random m_t \in \{0, 1\} \sim \operatorname{Bernoulli}(p) \quad t \in \{1, \dots, T\}

\operatorname{carry}[h, c] = c h + (1 - c) \operatorname{sg}[h]
\mathbf{h}_0 = \mathbf{0}
\mathbf{g}_0 = \mathbf{0}
for t \in \{1, \dots, T\}:
    \mathbf{h}_t = \tanh[\mathbf{W} \operatorname{carry}[\mathbf{h}_{t-1}, \mathbb{I}[(t - 1) \bmod S \ne 0]] + \mathbf{U} \mathbf{x}_t]
    \mathbf{g}_t = \tanh[\mathbf{W} \operatorname{carry}[\mathbf{g}_{t-1}, m_t / p] + \mathbf{U} \mathbf{x}_t]

\mathrm{truncated} = \frac{1}{N} \sum_n \|\mathbf{h}_T - \mathbf{y}_n\|^2
\mathrm{randomised} = \frac{1}{N} \sum_n \|\mathbf{g}_T - \mathbf{y}_n\|^2
minimize \mathrm{truncated}

section bidirectional
% System: Bidirectional RNN
% The output at each step sees the past through h and the future through g.
given \mathbf{x}_{nt} \in \mathbb{R}^D \quad t \in \{1, \dots, T\}
param \mathbf{U}, \tilde{\mathbf{U}} \in \mathbb{R}^{H \times D}
param \mathbf{W}, \tilde{\mathbf{W}} \in \mathbb{R}^{H \times H}
param \mathbf{V}, \tilde{\mathbf{V}} \in \mathbb{R}^{K \times H}

\mathbf{h}_0 = \mathbf{0}
\mathbf{g}_{T+1} = \mathbf{0}
for t \in \{1, \dots, T\}:
    \mathbf{h}_t = \tanh[\mathbf{W} \mathbf{h}_{t-1} + \mathbf{U} \mathbf{x}_t]
    \mathbf{g}_t = \tanh[\tilde{\mathbf{W}} \mathbf{g}_{t+1} + \tilde{\mathbf{U}} \mathbf{x}_t]
    \hat{\mathbf{y}}_t = \operatorname{softmax}[\mathbf{V} \mathbf{h}_t + \tilde{\mathbf{V}} \mathbf{g}_t]

section deep
% System: Deep RNN
% Each of M layers reads the states of the one below as its inputs.
size M = 3
given \mathbf{x}_{nt} \in \mathbb{R}^D \quad t \in \{1, \dots, T\}
param \mathbf{E} \in \mathbb{R}^{H \times D}
param \mathbf{U}_l, \mathbf{W}_l \in \mathbb{R}^{H \times H} \quad l \in \{1, \dots, M\}

\mathbf{h}_{l0} = \mathbf{0} \quad l \in \{0, \dots, M\}
for t \in \{1, \dots, T\}:
    \mathbf{h}_{0t} = \mathbf{E} \mathbf{x}_t
    \mathbf{h}_{lt} = \tanh[\mathbf{W}_l \mathbf{h}_{l,t-1} + \mathbf{U}_l \mathbf{h}_{l-1,t}] \quad l \in \{1, \dots, M\}
    \hat{\mathbf{y}}_t = \mathbf{h}_{Mt}

section lstm
% System: LSTM
% The gates forget the cell, write to it, and read from it.
given \mathbf{x}_{nt} \in \mathbb{R}^D \quad t \in \{1, \dots, T\}
param \mathbf{W}_f, \mathbf{W}_i, \mathbf{W}_o, \mathbf{W}_c \in \mathbb{R}^{H \times (D + H)}
param \mathbf{b}_f, \mathbf{b}_i, \mathbf{b}_o, \mathbf{b}_c \in \mathbb{R}^H

\mathbf{c}_0 = \mathbf{0}
\mathbf{h}_0 = \mathbf{0}
for t \in \{1, \dots, T\}:
    \mathbf{z}_t = [\mathbf{x}_t; \mathbf{h}_{t-1}]
    \mathbf{f}_t = \sigma(\mathbf{W}_f \mathbf{z}_t + \mathbf{b}_f)
    \mathbf{i}_t = \sigma(\mathbf{W}_i \mathbf{z}_t + \mathbf{b}_i)
    \mathbf{o}_t = \sigma(\mathbf{W}_o \mathbf{z}_t + \mathbf{b}_o)
    \mathbf{c}_t = \mathbf{f}_t \odot \mathbf{c}_{t-1} + \mathbf{i}_t \odot \tanh[\mathbf{W}_c \mathbf{z}_t + \mathbf{b}_c]
    \mathbf{h}_t = \mathbf{o}_t \odot \tanh[\mathbf{c}_t]

section peephole
% System: Peephole LSTM
% The gates look at the cell itself, and not at the last output.
given \mathbf{x}_{nt} \in \mathbb{R}^D \quad t \in \{1, \dots, T\}
param \mathbf{W}_f, \mathbf{W}_i, \mathbf{W}_o, \mathbf{W}_c \in \mathbb{R}^{H \times (D + H)}
param \mathbf{b}_f, \mathbf{b}_i, \mathbf{b}_o, \mathbf{b}_c \in \mathbb{R}^H

\mathbf{c}_0 = \mathbf{0}
for t \in \{1, \dots, T\}:
    \mathbf{z}_t = [\mathbf{x}_t; \mathbf{c}_{t-1}]
    \mathbf{f}_t = \sigma(\mathbf{W}_f \mathbf{z}_t + \mathbf{b}_f)
    \mathbf{i}_t = \sigma(\mathbf{W}_i \mathbf{z}_t + \mathbf{b}_i)
    \mathbf{o}_t = \sigma(\mathbf{W}_o \mathbf{z}_t + \mathbf{b}_o)
    \mathbf{c}_t = \mathbf{f}_t \odot \mathbf{c}_{t-1} + \mathbf{i}_t \odot \tanh[\mathbf{W}_c \mathbf{z}_t + \mathbf{b}_c]
    \mathbf{h}_t = \mathbf{o}_t \odot \tanh[\mathbf{c}_t]

section gru
% System: GRU
% One gate mixes the old state with a proposal, and another decides how much of the old state the proposal sees.
given \mathbf{x}_{nt} \in \mathbb{R}^D \quad t \in \{1, \dots, T\}
param \mathbf{W}_z, \mathbf{W}_r, \mathbf{W}_h \in \mathbb{R}^{H \times (D + H)}
param \mathbf{b}_z, \mathbf{b}_r, \mathbf{b}_h \in \mathbb{R}^H

\mathbf{h}_0 = \mathbf{0}
for t \in \{1, \dots, T\}:
    \mathbf{z}_t = \sigma(\mathbf{W}_z [\mathbf{x}_t; \mathbf{h}_{t-1}] + \mathbf{b}_z)
    \mathbf{r}_t = \sigma(\mathbf{W}_r [\mathbf{x}_t; \mathbf{h}_{t-1}] + \mathbf{b}_r)
    \tilde{\mathbf{h}}_t = \tanh[\mathbf{W}_h [\mathbf{x}_t; \mathbf{r}_t \odot \mathbf{h}_{t-1}] + \mathbf{b}_h]
    \mathbf{h}_t = \mathbf{z}_t \odot \mathbf{h}_{t-1} + (1 - \mathbf{z}_t) \odot \tilde{\mathbf{h}}_t

section linear
% System: Linear recurrent unit
% The state is u + iv, and each of its entries is multiplied by its own λ = exp(−exp(ξ) + iθ). So |λ| < 1 for every ξ.
given \mathbf{x}_{nt} \in \mathbb{R}^D \quad t \in \{1, \dots, T\}
param \boldsymbol{\xi} \in \mathbb{R}^H \sim \operatorname{Uniform}(-4, -1)
param \boldsymbol{\theta} \in \mathbb{R}^H \sim \operatorname{Uniform}(0, 2 \pi)
param \mathbf{B} \in \mathbb{R}^{H \times D}, \mathbf{C} \in \mathbb{R}^{K \times H}

\mathbf{a} = \exp[-\exp[\boldsymbol{\xi}]] \odot \cos[\boldsymbol{\theta}]
\mathbf{b} = \exp[-\exp[\boldsymbol{\xi}]] \odot \sin[\boldsymbol{\theta}]
\mathbf{u}_0 = \mathbf{0}
\mathbf{v}_0 = \mathbf{0}
for t \in \{1, \dots, T\}:
    \mathbf{u}_t = \mathbf{a} \odot \mathbf{u}_{t-1} - \mathbf{b} \odot \mathbf{v}_{t-1} + \mathbf{B} \mathbf{x}_t
    \mathbf{v}_t = \mathbf{b} \odot \mathbf{u}_{t-1} + \mathbf{a} \odot \mathbf{v}_{t-1}
    \hat{\mathbf{y}}_t = \mathbf{C} \mathbf{u}_t

section memory
% System: Neural Turing machine memory
% Each step blends w into the K cells with the weights β, and then reads the cells that are most like the key q.
given \mathbf{w}_{nt}, \mathbf{q}_{nt} \in \mathbb{R}^D, \boldsymbol{\beta}_{nt} \in [0, 1]^K \quad t \in \{1, \dots, T\}
param s \in \mathbb{R}_{>0} = 1

\mathbf{M}_0 = \mathbf{0}
for t \in \{1, \dots, T\}:
    \mathbf{M}_t = \operatorname{diag}[1 - \boldsymbol{\beta}_t] \mathbf{M}_{t-1} + \boldsymbol{\beta}_t \mathbf{w}_t^T
    \boldsymbol{\alpha}_t = \operatorname{softmax}[s \mathbf{M}_t \mathbf{q}_t]
    \mathbf{r}_t = \mathbf{M}_t^T \boldsymbol{\alpha}_t

section tree
% System: Recursive network
% One layer joins pairs, up a balanced tree. Node j has the children 2j and 2j + 1, and the leaves are T to 2T − 1.
given \mathbf{x}_{nt} \in \mathbb{R}^D \quad t \in \{1, \dots, T\}
param \mathbf{U} \in \mathbb{R}^{H \times D}, \mathbf{W} \in \mathbb{R}^{H \times 2 H}

\mathbf{h}_{T+t-1} = \mathbf{U} \mathbf{x}_t \quad t \in \{1, \dots, T\}
\mathbf{h}_j = \tanh[\mathbf{W} [\mathbf{h}_{2 \cdot j}; \mathbf{h}_{2j+1}]] \quad j \in \{T - 1, \dots, 1\}
\mathrm{root} = \mathbf{h}_1

section seq2seq
% System: Encoder-decoder, teacher forcing
% The decoder starts from the encoder's last state. It is fed the true symbols to train, and its own to translate.
size S
given x_{nt} \in [K] \quad t \in \{1, \dots, T\}
given y_{ns} \in [K] \quad s \in \{1, \dots, S\}
param \mathbf{E}, \mathbf{F}, \mathbf{V} \in \mathbb{R}^{K \times H}
param \mathbf{U}, \mathbf{W} \in \mathbb{R}^{H \times H}

\mathbf{h}_0 = \mathbf{0}
\mathbf{h}_t = \tanh[\mathbf{U} \mathbf{h}_{t-1} + \mathbf{E}_{x_t}] \quad t \in \{1, \dots, T\}
\mathbf{g}_1 = \mathbf{h}_T
\hat{\mathbf{g}}_1 = \mathbf{h}_T
for s \in \{2, \dots, S\}:
    \mathbf{g}_s = \tanh[\mathbf{W} \mathbf{g}_{s-1} + \mathbf{F}_{y_{s-1}}]
    \hat{\mathbf{g}}_s = \tanh[\mathbf{W} \hat{\mathbf{g}}_{s-1} + \mathbf{F}_{\hat{y}_{s-1}}]
\hat{y}_s = \operatorname{argmax}_k [\mathbf{V} \hat{\mathbf{g}}_s]_k \quad s \in \{1, \dots, S\}

L = -\frac{1}{N S} \sum_n \sum_{s=1}^{S} \log \operatorname{softmax}_{y_s}[\mathbf{V} \mathbf{g}_s]
minimize L with \operatorname{Adam}[\alpha = 0.03]

section attention
% System: Encoder-decoder with attention
% At each step the decoder takes a mean of all the encoder's states, weighted by their likeness to its own.
size S
given x_{nt} \in [K] \quad t \in \{1, \dots, T\}
given y_{ns} \in [K] \quad s \in \{1, \dots, S\}
param \mathbf{E}, \mathbf{F}, \mathbf{V} \in \mathbb{R}^{K \times H}
param \mathbf{U}, \mathbf{W}, \mathbf{C} \in \mathbb{R}^{H \times H}

\mathbf{h}_0 = \mathbf{0}
\mathbf{h}_t = \tanh[\mathbf{U} \mathbf{h}_{t-1} + \mathbf{E}_{x_t}] \quad t \in \{1, \dots, T\}
\mathbf{g}_0 = \mathbf{h}_T
\mathbf{f}_1 = \mathbf{0}
\mathbf{f}_s = \mathbf{F}_{y_{s-1}} \quad s \in \{2, \dots, S\}
for s \in \{1, \dots, S\}:
    a_{st} = \mathbf{g}_{s-1}^T \mathbf{h}_t \quad t \in \{1, \dots, T\}
    \mathbf{c}_s = \sum_{t=1}^{T} \operatorname{softmax}_t[\mathbf{a}_s] \, \mathbf{h}_t
    \mathbf{g}_s = \tanh[\mathbf{W} \mathbf{g}_{s-1} + \mathbf{C} \mathbf{c}_s + \mathbf{f}_s]

L = -\frac{1}{N S} \sum_n \sum_{s=1}^{S} \log \operatorname{softmax}_{y_s}[\mathbf{V} \mathbf{g}_s]
minimize L with \operatorname{Adam}[\alpha = 0.03]

section elmo
% System: ELMo
% Two stacks of M LSTMs predict the next symbol and the one before. They share the embeddings and the output layer.
% A symbol's representation is a learned mix of its states at every depth. A cell's state is [c; h].
size M = 2
given x_{nt} \in [K] \quad t \in \{1, \dots, T\}
param \mathbf{E}, \mathbf{V} \in \mathbb{R}^{K \times H}
param \mathbf{W}_l, \tilde{\mathbf{W}}_l \in \mathbb{R}^{4 H \times 2 H} \quad l \in \{1, \dots, M\}
param \mathbf{s} \in \mathbb{R}^{M + 1}
param \gamma \in \mathbb{R} = 1

\operatorname{out}[\mathbf{z}] = \mathbf{z}_{H+1:2H}
\operatorname{cell}[\mathbf{A}, \mathbf{z}, \mathbf{u}] = [\mathbf{c}; \sigma(\mathbf{a}_{1:H}) \odot \tanh[\mathbf{c}]] where
    \mathbf{a} = \mathbf{A} [\operatorname{out}[\mathbf{u}]; \operatorname{out}[\mathbf{z}]]
    \mathbf{c} = \sigma(\mathbf{a}_{H+1:2H}) \odot \mathbf{z}_{1:H} + \sigma(\mathbf{a}_{2H+1:3H}) \odot \tanh[\mathbf{a}_{3H+1:4H}]

for l \in \{0, \dots, M\}:
    \mathbf{f}_{l0} = \mathbf{0}
    \mathbf{b}_{l,T+1} = \mathbf{0}
for t \in \{1, \dots, T\}:
    \mathbf{f}_{0t} = [\mathbf{0}_H; \mathbf{E}_{x_t}]
    \mathbf{b}_{0t} = [\mathbf{0}_H; \mathbf{E}_{x_t}]
    \mathbf{f}_{lt} = \operatorname{cell}[\mathbf{W}_l, \mathbf{f}_{l,t-1}, \mathbf{f}_{l-1,t}] \quad l \in \{1, \dots, M\}
    \mathbf{b}_{lt} = \operatorname{cell}[\tilde{\mathbf{W}}_l, \mathbf{b}_{l,t+1}, \mathbf{b}_{l-1,t}] \quad l \in \{1, \dots, M\}
    \mathbf{r}_t = \gamma \sum_{l=0}^{M} \operatorname{softmax}_{l+1}[\mathbf{s}] \, [\operatorname{out}[\mathbf{f}_{lt}]; \operatorname{out}[\mathbf{b}_{lt}]]

\ell[\mathbf{z}] = -\log \operatorname{softmax}[\mathbf{V} \operatorname{out}[\mathbf{z}]]
L = \frac{1}{N} \sum_n \sum_{t=2}^{T} (\ell_{x_t}[\mathbf{f}_{M,t-1}] + \ell_{x_{t-1}}[\mathbf{b}_{Mt}])
minimize L
