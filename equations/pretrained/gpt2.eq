% GPT-2, a decoder-only transformer that predicts the next token. Weights: openai-community/gpt2, distilbert/distilgpt2.
train with batch-size = 4
import activations

% V tokens, at most P positions, K layers of width D with H heads. The text, or a prompt, sets its length N.
size V = 50257, P = 1024, K = 12, D = 768, H = 12, N
size Q = D / H, F = 4D
const \epsilon = 10^{-5}, \tau = 0.8

examples i \in \{1, \dots, I\}
given x_{in}, y_{in} \in [V] \quad n \in \{1, \dots, N\}

% E both embeds the tokens and scores them at the end.
param \mathbf{E} \in \mathbb{R}^{V \times D} \sim \mathcal{N}(0, 0.02^2)
param \boldsymbol{\Pi} \in \mathbb{R}^{P \times D} \sim \mathcal{N}(0, 0.02^2)
param \boldsymbol{\gamma}_{\text{out}} \in \mathbb{R}^D = 1
param \boldsymbol{\beta}_{\text{out}} \in \mathbb{R}^D
for l \in \{1, \dots, K\}:
    param \mathbf{W}^Q_l, \mathbf{W}^K_l, \mathbf{W}^V_l, \mathbf{W}^O_l \in \mathbb{R}^{D \times D}
    param \mathbf{b}^Q_l, \mathbf{b}^K_l, \mathbf{b}^V_l, \mathbf{b}^O_l \in \mathbb{R}^D
    param \mathbf{W}^{\text{up}}_l \in \mathbb{R}^{F \times D}, \mathbf{b}^{\text{up}}_l \in \mathbb{R}^F
    param \mathbf{W}^{\text{down}}_l \in \mathbb{R}^{D \times F}, \mathbf{b}^{\text{down}}_l \in \mathbb{R}^D
    param \boldsymbol{\gamma}_l, \boldsymbol{\gamma}'_l \in \mathbb{R}^D = 1
    param \boldsymbol{\beta}_l, \boldsymbol{\beta}'_l \in \mathbb{R}^D

\operatorname{LayerNorm}[\mathbf{z}] = \frac{\mathbf{z} - \mu}{\sqrt{s + \epsilon}} where
    \mu = \frac{1}{D} \sum_d z_d
    s = \frac{1}{D} \sum_d (z_d - \mu)^2

\mathbf{z}_{0n} = \mathbf{E}_{x_n} + \boldsymbol{\Pi}_n \quad n \in \{1, \dots, N\}
for l \in \{1, \dots, K\}, n \in \{1, \dots, N\}:
    \mathbf{u}_{ln} = \boldsymbol{\gamma}_l \odot \operatorname{LayerNorm}[\mathbf{z}_{l-1,n}] + \boldsymbol{\beta}_l
    \mathbf{q}_{ln} = \mathbf{W}^Q_l \mathbf{u}_{ln} + \mathbf{b}^Q_l
    \mathbf{k}_{ln} = \mathbf{W}^K_l \mathbf{u}_{ln} + \mathbf{b}^K_l
    \mathbf{v}_{ln} = \mathbf{W}^V_l \mathbf{u}_{ln} + \mathbf{b}^V_l
    % Each head has its own Q entries of the queries, keys and values. A position attends to none after it.
    for h \in \{1, \dots, H\}:
        s_{lhnm} = \begin{cases}
            \frac{1}{\sqrt{Q}} \sum_{j=1}^{Q} q_{l,n,(h-1)Q+j} k_{l,m,(h-1)Q+j} & m \le n \\
            -\infty & \text{otherwise} \end{cases} \quad m \in \{1, \dots, N\}
        \mathbf{a}_{lhn} = \operatorname{softmax}[\mathbf{s}_{lhn}]
        o_{lhnj} = \sum_m a_{lhnm} v_{l,m,(h-1)Q+j} \quad j \in \{1, \dots, Q\}
    \mathbf{r}_{ln} = \mathbf{z}_{l-1,n} + \mathbf{W}^O_l \operatorname{concat}_{h=1}^{H} \mathbf{o}_{lhn} + \mathbf{b}^O_l
    \mathbf{u}'_{ln} = \boldsymbol{\gamma}'_l \odot \operatorname{LayerNorm}[\mathbf{r}_{ln}] + \boldsymbol{\beta}'_l
    \mathbf{g}_{ln} = \operatorname{TanhGELU}[\mathbf{W}^{\text{up}}_l \mathbf{u}'_{ln} + \mathbf{b}^{\text{up}}_l]
    \mathbf{z}_{ln} = \mathbf{r}_{ln} + \mathbf{W}^{\text{down}}_l \mathbf{g}_{ln} + \mathbf{b}^{\text{down}}_l

% The logits f, the likeliest next token, and one drawn at the temperature τ.
for n \in \{1, \dots, N\}:
    \mathbf{f}_n = \mathbf{E} (\boldsymbol{\gamma}_{\text{out}} \odot \operatorname{LayerNorm}[\mathbf{z}_{Kn}] + \boldsymbol{\beta}_{\text{out}})
    \mathbf{p}_n = \operatorname{softmax}[\mathbf{f}_n]
    \hat{y}_n = \operatorname{argmax}_c f_{nc}
    random \mathrm{sample}_{in} \in [V] \sim \operatorname{Categorical}(\operatorname{softmax}[\mathbf{f}_n / \tau])

L = -\frac{1}{I N} \sum_{i=1}^{I} \sum_{n=1}^{N} \log p_{n, y_n}
minimize L with \operatorname{Adam}[\alpha = 0.00001]

% The published files keep each matrix transposed, and the queries, keys and values side by side.
load V = "vocab_size", P = "n_positions", K = "n_layer", D = "n_embd", H = "n_head", F = "n_inner"
load \epsilon = "layer_norm_epsilon"
expect "activation_function" = "(gelu_new|gelu_pytorch_tanh)", "tie_word_embeddings" = "true"
expect "scale_attn_weights" = "true", "scale_attn_by_inverse_layer_idx" = "false"

\newcommand{\model}{(transformer.|)}
\newcommand{\layer}{\model h.{l-1}}
load \mathbf{E} = "\model wte.weight", \boldsymbol{\Pi} = "\model wpe.weight"
load \boldsymbol{\gamma}_{\text{out}} = "\model ln_f.weight", \boldsymbol{\beta}_{\text{out}} = "\model ln_f.bias"
for l \in \{1, \dots, K\}:
    load \boldsymbol{\gamma}_l = "\layer.ln_1.weight", \boldsymbol{\beta}_l = "\layer.ln_1.bias"
    load \mathbf{W}^Q_l = ["\layer.attn.c_attn.weight"^\top]_{1:D}, \mathbf{b}^Q_l = "\layer.attn.c_attn.bias"_{1:D}
    load \mathbf{W}^K_l = ["\layer.attn.c_attn.weight"^\top]_{D+1:2D}, \mathbf{b}^K_l = "\layer.attn.c_attn.bias"_{D+1:2D}
    load \mathbf{W}^V_l = ["\layer.attn.c_attn.weight"^\top]_{2D+1:3D}, \mathbf{b}^V_l = "\layer.attn.c_attn.bias"_{2D+1:3D}
    load \mathbf{W}^O_l = "\layer.attn.c_proj.weight"^\top, \mathbf{b}^O_l = "\layer.attn.c_proj.bias"
    load \boldsymbol{\gamma}'_l = "\layer.ln_2.weight", \boldsymbol{\beta}'_l = "\layer.ln_2.bias"
    load \mathbf{W}^{\text{up}}_l = "\layer.mlp.c_fc.weight"^\top, \mathbf{b}^{\text{up}}_l = "\layer.mlp.c_fc.bias"
    load \mathbf{W}^{\text{down}}_l = "\layer.mlp.c_proj.weight"^\top, \mathbf{b}^{\text{down}}_l = "\layer.mlp.c_proj.bias"
% The causal mask, and a second copy of E.
unused "*.attn.bias", "*.attn.masked_bias", "lm_head.weight"
