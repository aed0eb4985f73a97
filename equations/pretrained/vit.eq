% The vision transformer, which classifies a picture from its patches. Weights: google/vit-base-patch16-224.
train with batch-size = 8

% Pictures of M × M, cut into G × G patches of P × P. K layers of width D with H heads, and C classes.
size M = 224, P = 16, K = 12, D = 768, H = 12, C = 1000
size G = M / P, N = G^2 + 1, Q = D / H, F = 4D
const \epsilon = 10^{-12}

examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in [0, 1]^{3 \times M \times M}
given y_i \in [C]

param \mathbf{U} \in \mathbb{R}^{D \times 3 \times P \times P}, \mathbf{b}^U \in \mathbb{R}^D
param \mathbf{t} \in \mathbb{R}^D
param \boldsymbol{\Pi} \in \mathbb{R}^{N \times D} \sim \mathcal{N}(0, 0.02^2)
param \boldsymbol{\gamma}_{\text{out}} \in \mathbb{R}^D = 1
param \boldsymbol{\beta}_{\text{out}} \in \mathbb{R}^D
param \mathbf{W}^{\text{out}} \in \mathbb{R}^{C \times D}, \mathbf{b}^{\text{out}} \in \mathbb{R}^C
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

% Each patch is embedded, with its pixels between -1 and 1. The class token t goes in front of them.
\tilde{\mathbf{x}} = 2 \mathbf{x}_i - 1
w_{jkd} = b^U_d + \sum_{c,m,n} U_{dcmn} \tilde{x}_{c, (j-1)P+m, (k-1)P+n} \quad j, k \in \{1, \dots, G\}
\mathbf{z}_{0,1} = \mathbf{t} + \boldsymbol{\Pi}_1
\mathbf{z}_{0n} = \mathbf{w}_{\lfloor (n-2) / G \rfloor + 1, ((n-2) \bmod G) + 1} + \boldsymbol{\Pi}_n \quad n \in \{2, \dots, N\}
for l \in \{1, \dots, K\}, n \in \{1, \dots, N\}:
    \mathbf{u}_{ln} = \boldsymbol{\gamma}_l \odot \operatorname{LayerNorm}[\mathbf{z}_{l-1,n}] + \boldsymbol{\beta}_l
    \mathbf{q}_{ln} = \mathbf{W}^Q_l \mathbf{u}_{ln} + \mathbf{b}^Q_l
    \mathbf{k}_{ln} = \mathbf{W}^K_l \mathbf{u}_{ln} + \mathbf{b}^K_l
    \mathbf{v}_{ln} = \mathbf{W}^V_l \mathbf{u}_{ln} + \mathbf{b}^V_l
    for h \in \{1, \dots, H\}:
        s_{lhnm} = \frac{1}{\sqrt{Q}} \sum_{j=1}^{Q} q_{l,n,(h-1)Q+j} k_{l,m,(h-1)Q+j} \quad m \in \{1, \dots, N\}
        \mathbf{a}_{lhn} = \operatorname{softmax}[\mathbf{s}_{lhn}]
        o_{lhnj} = \sum_m a_{lhnm} v_{l,m,(h-1)Q+j} \quad j \in \{1, \dots, Q\}
    \mathbf{r}_{ln} = \mathbf{z}_{l-1,n} + \mathbf{W}^O_l \operatorname{concat}_{h=1}^{H} \mathbf{o}_{lhn} + \mathbf{b}^O_l
    \mathbf{u}'_{ln} = \boldsymbol{\gamma}'_l \odot \operatorname{LayerNorm}[\mathbf{r}_{ln}] + \boldsymbol{\beta}'_l
    \mathbf{g}_{ln} = \operatorname{GELU}[\mathbf{W}^{\text{up}}_l \mathbf{u}'_{ln} + \mathbf{b}^{\text{up}}_l]
    \mathbf{z}_{ln} = \mathbf{r}_{ln} + \mathbf{W}^{\text{down}}_l \mathbf{g}_{ln} + \mathbf{b}^{\text{down}}_l

% The picture's features e are those of the class token. Then come the logits f, and the likeliest class.
\mathbf{e} = \boldsymbol{\gamma}_{\text{out}} \odot \operatorname{LayerNorm}[\mathbf{z}_{K,1}] + \boldsymbol{\beta}_{\text{out}}
\mathbf{f} = \mathbf{W}^{\text{out}} \mathbf{e} + \mathbf{b}^{\text{out}}
\mathbf{p} = \operatorname{softmax}[\mathbf{f}]
\hat{y}_i = \operatorname{argmax}_c f_c

L = -\frac{1}{I} \sum_{i=1}^{I} \log p_{y_i}
minimize L with \operatorname{Adam}[\alpha = 0.00001]

load M = "image_size", P = "patch_size", K = "num_hidden_layers", D = "hidden_size", H = "num_attention_heads"
load F = "intermediate_size", C = "id2label", \epsilon = "layer_norm_eps"
expect "model_type" = "vit", "hidden_act" = "gelu", "do_normalize" = "true"
expect "image_mean" = "[0.5,0.5,0.5]", "image_std" = "[0.5,0.5,0.5]"

\newcommand{\layer}{vit.encoder.layer.{l-1}}
load \mathbf{U} = "vit.embeddings.patch_embeddings.projection.weight"
load \mathbf{b}^U = "vit.embeddings.patch_embeddings.projection.bias"
load \mathbf{t} = "vit.embeddings.cls_token"_{1,1}, \boldsymbol{\Pi} = "vit.embeddings.position_embeddings"_1
load \boldsymbol{\gamma}_{\text{out}} = "vit.layernorm.weight", \boldsymbol{\beta}_{\text{out}} = "vit.layernorm.bias"
load \mathbf{W}^{\text{out}} = "classifier.weight", \mathbf{b}^{\text{out}} = "classifier.bias"
for l \in \{1, \dots, K\}:
    load \boldsymbol{\gamma}_l = "\layer.layernorm_before.weight", \boldsymbol{\beta}_l = "\layer.layernorm_before.bias"
    load \mathbf{W}^Q_l = "\layer.attention.attention.query.weight", \mathbf{b}^Q_l = "\layer.attention.attention.query.bias"
    load \mathbf{W}^K_l = "\layer.attention.attention.key.weight", \mathbf{b}^K_l = "\layer.attention.attention.key.bias"
    load \mathbf{W}^V_l = "\layer.attention.attention.value.weight", \mathbf{b}^V_l = "\layer.attention.attention.value.bias"
    load \mathbf{W}^O_l = "\layer.attention.output.dense.weight", \mathbf{b}^O_l = "\layer.attention.output.dense.bias"
    load \boldsymbol{\gamma}'_l = "\layer.layernorm_after.weight", \boldsymbol{\beta}'_l = "\layer.layernorm_after.bias"
    load \mathbf{W}^{\text{up}}_l = "\layer.intermediate.dense.weight", \mathbf{b}^{\text{up}}_l = "\layer.intermediate.dense.bias"
    load \mathbf{W}^{\text{down}}_l = "\layer.output.dense.weight", \mathbf{b}^{\text{down}}_l = "\layer.output.dense.bias"
unused "vit.pooler.*"
