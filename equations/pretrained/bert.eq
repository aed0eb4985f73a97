% BERT, an encoder of text, and the embedding e of a sentence. Weights: sentence-transformers/all-MiniLM-L6-v2.

% V tokens, at most P positions, S kinds of segment, K layers of width D with H heads. Each text has its own length N.
size V = 30522, P = 512, S = 2, K = 6, D = 384, H = 12, N
size Q = D / H, F = 4D
const \epsilon = 10^{-12}

examples i \in \{1, \dots, I\}
given x_{in} \in [V] \quad n \in \{1, \dots, N\}

param \mathbf{E} \in \mathbb{R}^{V \times D} \sim \mathcal{N}(0, 0.02^2)
param \boldsymbol{\Pi} \in \mathbb{R}^{P \times D} \sim \mathcal{N}(0, 0.02^2)
param \boldsymbol{\Psi} \in \mathbb{R}^{S \times D} \sim \mathcal{N}(0, 0.02^2)
param \boldsymbol{\gamma}_{\text{emb}} \in \mathbb{R}^D = 1
param \boldsymbol{\beta}_{\text{emb}} \in \mathbb{R}^D
for l \in \{1, \dots, K\}:
    param \mathbf{W}^Q_l, \mathbf{W}^K_l, \mathbf{W}^V_l, \mathbf{W}^O_l \in \mathbb{R}^{D \times D}
    param \mathbf{b}^Q_l, \mathbf{b}^K_l, \mathbf{b}^V_l, \mathbf{b}^O_l \in \mathbb{R}^D
    param \mathbf{W}^{\text{up}}_l \in \mathbb{R}^{F \times D}, \mathbf{b}^{\text{up}}_l \in \mathbb{R}^F
    param \mathbf{W}^{\text{down}}_l \in \mathbb{R}^{D \times F}, \mathbf{b}^{\text{down}}_l \in \mathbb{R}^D
    param \boldsymbol{\gamma}_l, \boldsymbol{\gamma}'_l \in \mathbb{R}^D = 1
    param \boldsymbol{\beta}_l, \boldsymbol{\beta}'_l \in \mathbb{R}^D

\operatorname{LayerNorm}[\mathbf{z}, \boldsymbol{\gamma}, \boldsymbol{\beta}]
    = \boldsymbol{\gamma} \odot \frac{\mathbf{z} - \mu}{\sqrt{s + \epsilon}} + \boldsymbol{\beta} where
    \mu = \frac{1}{D} \sum_d z_d
    s = \frac{1}{D} \sum_d (z_d - \mu)^2

% The whole text is of the first segment.
\mathbf{z}_{0n} = \operatorname{LayerNorm}[\mathbf{E}_{x_n} + \boldsymbol{\Pi}_n + \boldsymbol{\Psi}_1,
    \boldsymbol{\gamma}_{\text{emb}}, \boldsymbol{\beta}_{\text{emb}}] \quad n \in \{1, \dots, N\}
for l \in \{1, \dots, K\}, n \in \{1, \dots, N\}:
    \mathbf{q}_{ln} = \mathbf{W}^Q_l \mathbf{z}_{l-1,n} + \mathbf{b}^Q_l
    \mathbf{k}_{ln} = \mathbf{W}^K_l \mathbf{z}_{l-1,n} + \mathbf{b}^K_l
    \mathbf{v}_{ln} = \mathbf{W}^V_l \mathbf{z}_{l-1,n} + \mathbf{b}^V_l
    for h \in \{1, \dots, H\}:
        s_{lhnm} = \frac{1}{\sqrt{Q}} \sum_{j=1}^{Q} q_{l,n,(h-1)Q+j} k_{l,m,(h-1)Q+j} \quad m \in \{1, \dots, N\}
        \mathbf{a}_{lhn} = \operatorname{softmax}[\mathbf{s}_{lhn}]
        o_{lhnj} = \sum_m a_{lhnm} v_{l,m,(h-1)Q+j} \quad j \in \{1, \dots, Q\}
    \mathbf{r}_{ln} = \mathbf{z}_{l-1,n} + \mathbf{W}^O_l \operatorname{concat}_{h=1}^{H} \mathbf{o}_{lhn} + \mathbf{b}^O_l
    \mathbf{u}_{ln} = \operatorname{LayerNorm}[\mathbf{r}_{ln}, \boldsymbol{\gamma}_l, \boldsymbol{\beta}_l]
    \mathbf{g}_{ln} = \operatorname{GELU}[\mathbf{W}^{\text{up}}_l \mathbf{u}_{ln} + \mathbf{b}^{\text{up}}_l]
    \mathbf{r}'_{ln} = \mathbf{u}_{ln} + \mathbf{W}^{\text{down}}_l \mathbf{g}_{ln} + \mathbf{b}^{\text{down}}_l
    \mathbf{z}_{ln} = \operatorname{LayerNorm}[\mathbf{r}'_{ln}, \boldsymbol{\gamma}'_l, \boldsymbol{\beta}'_l]

% The features f of each token, and their mean at unit length.
\mathbf{f}_n = \mathbf{z}_{Kn} \quad n \in \{1, \dots, N\}
\bar{\mathbf{f}} = \frac{1}{N} \sum_n \mathbf{f}_n
\mathbf{e} = \frac{\bar{\mathbf{f}}}{\|\bar{\mathbf{f}}\|}

load V = "vocab_size", P = "max_position_embeddings", S = "type_vocab_size", K = "num_hidden_layers"
load D = "hidden_size", H = "num_attention_heads", F = "intermediate_size", \epsilon = "layer_norm_eps"
expect "model_type" = "bert", "hidden_act" = "gelu", "position_embedding_type" = "absolute", "is_decoder" = "false"

\newcommand{\embeddings}{(bert.|)embeddings}
\newcommand{\layer}{(bert.|)encoder.layer.{l-1}}
\newcommand{\scale}{LayerNorm.(weight|gamma)}
\newcommand{\offset}{LayerNorm.(bias|beta)}
load \mathbf{E} = "\embeddings.word_embeddings.weight", \boldsymbol{\Pi} = "\embeddings.position_embeddings.weight"
load \boldsymbol{\Psi} = "\embeddings.token_type_embeddings.weight"
load \boldsymbol{\gamma}_{\text{emb}} = "\embeddings.\scale", \boldsymbol{\beta}_{\text{emb}} = "\embeddings.\offset"
for l \in \{1, \dots, K\}:
    load \mathbf{W}^Q_l = "\layer.attention.self.query.weight", \mathbf{b}^Q_l = "\layer.attention.self.query.bias"
    load \mathbf{W}^K_l = "\layer.attention.self.key.weight", \mathbf{b}^K_l = "\layer.attention.self.key.bias"
    load \mathbf{W}^V_l = "\layer.attention.self.value.weight", \mathbf{b}^V_l = "\layer.attention.self.value.bias"
    load \mathbf{W}^O_l = "\layer.attention.output.dense.weight", \mathbf{b}^O_l = "\layer.attention.output.dense.bias"
    load \boldsymbol{\gamma}_l = "\layer.attention.output.\scale", \boldsymbol{\beta}_l = "\layer.attention.output.\offset"
    load \mathbf{W}^{\text{up}}_l = "\layer.intermediate.dense.weight", \mathbf{b}^{\text{up}}_l = "\layer.intermediate.dense.bias"
    load \mathbf{W}^{\text{down}}_l = "\layer.output.dense.weight", \mathbf{b}^{\text{down}}_l = "\layer.output.dense.bias"
    load \boldsymbol{\gamma}'_l = "\layer.output.\scale", \boldsymbol{\beta}'_l = "\layer.output.\offset"
% The heads of pretraining.
unused "(bert.|)pooler.*", "cls.*", "*.position_ids"
