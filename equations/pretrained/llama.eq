% Llama, a decoder with rotary positions, grouped queries and gated units. Weights: HuggingFaceTB/SmolLM2-135M-Instruct.
train with batch-size = 4
import layers

% V tokens and K layers of width D. H heads of width Q share G keys and values, in groups of R. The text sets N.
size V = 49152, K = 30, D = 576, F = 1536, H = 9, G = 3, N
size Q = D / H, R = H / G, J = Q / 2
const \epsilon = 10^{-5}, \theta = 10000, \tau = 0.8

examples i \in \{1, \dots, I\}
given x_{in}, y_{in} \in [V] \quad n \in \{1, \dots, N\}

% E both embeds the tokens and scores them at the end.
param \mathbf{E} \in \mathbb{R}^{V \times D} \sim \mathcal{N}(0, 0.02^2)
param \boldsymbol{\gamma}_{\text{out}} \in \mathbb{R}^D = 1
for l \in \{1, \dots, K\}, g \in \{1, \dots, G\}, h \in \{1, \dots, R\}:
    param \mathbf{W}^Q_{lgh}, \mathbf{W}^K_{lg}, \mathbf{W}^V_{lg} \in \mathbb{R}^{Q \times D}
    param \mathbf{W}^O_l \in \mathbb{R}^{D \times H Q}
    param \mathbf{W}^{\text{gate}}_l, \mathbf{W}^{\text{up}}_l \in \mathbb{R}^{F \times D}
    param \mathbf{W}^{\text{down}}_l \in \mathbb{R}^{D \times F}
    param \boldsymbol{\gamma}_l, \boldsymbol{\gamma}'_l \in \mathbb{R}^D = 1

\operatorname{RMSNorm}[\mathbf{z}] = \frac{\mathbf{z}}{\sqrt{\frac{1}{D} \|\mathbf{z}\|^2 + \epsilon}}

% At position n, entries j and J + j of a query or a key turn through the angle φ_nj.
\phi_{nj} = (n - 1) \, \theta^{-(j - 1) / J} \quad n \in \{1, \dots, N\}, j \in \{1, \dots, J\}
\operatorname{Rotate}[\mathbf{z}, \mathbf{c}, \mathbf{s}] = [
    \mathbf{c} \odot \mathbf{z}_{1:J} - \mathbf{s} \odot \mathbf{z}_{J+1:Q};
    \mathbf{s} \odot \mathbf{z}_{1:J} + \mathbf{c} \odot \mathbf{z}_{J+1:Q}]

\mathbf{z}_{0n} = \mathbf{E}_{x_n} \quad n \in \{1, \dots, N\}
for l \in \{1, \dots, K\}, n \in \{1, \dots, N\}:
    \mathbf{u}_{ln} = \boldsymbol{\gamma}_l \odot \operatorname{RMSNorm}[\mathbf{z}_{l-1,n}]
    for g \in \{1, \dots, G\}, h \in \{1, \dots, R\}:
        \mathbf{q}_{lghn} = \operatorname{Rotate}[\mathbf{W}^Q_{lgh} \mathbf{u}_{ln}, \cos \boldsymbol{\phi}_n, \sin \boldsymbol{\phi}_n]
        \mathbf{k}_{lgn} = \operatorname{Rotate}[\mathbf{W}^K_{lg} \mathbf{u}_{ln}, \cos \boldsymbol{\phi}_n, \sin \boldsymbol{\phi}_n]
        \mathbf{v}_{lgn} = \mathbf{W}^V_{lg} \mathbf{u}_{ln}
        s_{lghnm} = \begin{cases}
            \frac{\mathbf{q}_{lghn}^\top \mathbf{k}_{lgm}}{\sqrt{Q}} & m \le n \\
            -\infty & \text{otherwise} \end{cases} \quad m \in \{1, \dots, N\}
        \mathbf{a}_{lghn} = \operatorname{softmax}[\mathbf{s}_{lghn}]
        \mathbf{o}_{lghn} = \sum_m a_{lghnm} \mathbf{v}_{lgm}
    \mathbf{r}_{ln} = \mathbf{z}_{l-1,n} + \mathbf{W}^O_l \operatorname{concat}_{g=1}^{G} \operatorname{concat}_{h=1}^{R} \mathbf{o}_{lghn}
    \mathbf{u}'_{ln} = \boldsymbol{\gamma}'_l \odot \operatorname{RMSNorm}[\mathbf{r}_{ln}]
    \mathbf{w}_{ln} = \operatorname{SiLU}[\mathbf{W}^{\text{gate}}_l \mathbf{u}'_{ln}] \odot \mathbf{W}^{\text{up}}_l \mathbf{u}'_{ln}
    \mathbf{z}_{ln} = \mathbf{r}_{ln} + \mathbf{W}^{\text{down}}_l \mathbf{w}_{ln}

% The logits f, the likeliest next token, and one drawn at the temperature τ.
for n \in \{1, \dots, N\}:
    \mathbf{f}_n = \mathbf{E} (\boldsymbol{\gamma}_{\text{out}} \odot \operatorname{RMSNorm}[\mathbf{z}_{Kn}])
    \mathbf{p}_n = \operatorname{softmax}[\mathbf{f}_n]
    \hat{y}_n = \operatorname{argmax}_c f_{nc}
    random \mathrm{sample}_{in} \in [V] \sim \operatorname{Categorical}(\operatorname{softmax}[\mathbf{f}_n / \tau])

L = -\frac{1}{I N} \sum_{i=1}^{I} \sum_{n=1}^{N} \log p_{n, y_n}
minimize L with \operatorname{Adam}[\alpha = 0.00001]

load V = "vocab_size", K = "num_hidden_layers", D = "hidden_size", F = "intermediate_size"
load H = "num_attention_heads", G = "num_(key_value|attention)_heads", Q = "head_dim"
load \epsilon = "rms_norm_eps", \theta = "(rope_parameters.|)rope_theta"
expect "model_type" = "llama", "hidden_act" = "silu", "tie_word_embeddings" = "true"
expect "rope_(parameters|scaling).(rope_|)type" = "default"

% The files stack the heads' matrices.
\newcommand{\layer}{model.layers.{l-1}}
load \mathbf{E} = "model.embed_tokens.weight", \boldsymbol{\gamma}_{\text{out}} = "model.norm.weight"
for l \in \{1, \dots, K\}, g \in \{1, \dots, G\}, h \in \{1, \dots, R\}:
    load \boldsymbol{\gamma}_l = "\layer.input_layernorm.weight"
    load \mathbf{W}^Q_{lghj} = "\layer.self_attn.q_proj.weight"_{((g-1)R + h - 1)Q + j}
    load \mathbf{W}^K_{lgj} = "\layer.self_attn.k_proj.weight"_{(g-1)Q + j}
    load \mathbf{W}^V_{lgj} = "\layer.self_attn.v_proj.weight"_{(g-1)Q + j}
    load \mathbf{W}^O_l = "\layer.self_attn.o_proj.weight"
    load \boldsymbol{\gamma}'_l = "\layer.post_attention_layernorm.weight"
    load \mathbf{W}^{\text{gate}}_l = "\layer.mlp.gate_proj.weight", \mathbf{W}^{\text{up}}_l = "\layer.mlp.up_proj.weight"
    load \mathbf{W}^{\text{down}}_l = "\layer.mlp.down_proj.weight"
unused "*.rotary_emb.inv_freq"
