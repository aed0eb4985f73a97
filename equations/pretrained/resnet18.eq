% ResNet-18, which classifies a picture by four stages of two residual blocks. Weights: timm/resnet18.a1_in1k.
train with batch-size = 16

% Pictures of M × M, and K classes. Stage s opens with the stride T_s, and has C_s channels of N_s × N_s.
size M = 224, K = 1000
size C = (64, 64, 128, 256, 512), T = (4, 1, 2, 2, 2), N = (M / 4, M / 4, M / 8, M / 16, M / 32)

examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in [0, 1]^{3 \times M \times M}
given y_i \in [K]

% A batch normalisation has a scale and an offset, and the mean and variance of pretraining, which stay as they are.
param \mathbf{W}^{\text{stem}} \in \mathbb{R}^{C_0 \times 3 \times 7 \times 7}
param \boldsymbol{\gamma}^{\text{stem}} \in \mathbb{R}^{C_0} = 1, \boldsymbol{\beta}^{\text{stem}} \in \mathbb{R}^{C_0}
state \boldsymbol{\mu}^{\text{stem}} \in \mathbb{R}^{C_0} = 0, \mathbf{v}^{\text{stem}} \in \mathbb{R}^{C_0} = 1
for s \in \{1, \dots, 4\}:
    param \mathbf{U}_s \in \mathbb{R}^{C_s \times C_{s-1} \times 3 \times 3}
    param \mathbf{W}_{sl} \in \mathbb{R}^{C_s \times C_s \times 3 \times 3} \quad l \in \{2, \dots, 4\}
    for l \in \{1, \dots, 4\}:
        param \boldsymbol{\gamma}_{sl} \in \mathbb{R}^{C_s} = 1, \boldsymbol{\beta}_{sl} \in \mathbb{R}^{C_s}
        state \boldsymbol{\mu}_{sl} \in \mathbb{R}^{C_s} = 0, \mathbf{v}_{sl} \in \mathbb{R}^{C_s} = 1
for s \in \{2, \dots, 4\}:
    param \mathbf{W}'_s \in \mathbb{R}^{C_s \times C_{s-1}}
    param \boldsymbol{\gamma}'_s \in \mathbb{R}^{C_s} = 1, \boldsymbol{\beta}'_s \in \mathbb{R}^{C_s}
    state \boldsymbol{\mu}'_s \in \mathbb{R}^{C_s} = 0, \mathbf{v}'_s \in \mathbb{R}^{C_s} = 1
param \mathbf{W}^{\text{out}} \in \mathbb{R}^{K \times C_4}, \mathbf{b}^{\text{out}} \in \mathbb{R}^K

[\operatorname{Conv}[\mathbf{W}, \mathbf{X} \in \mathbb{R}^{D \times S \times S}]]_{cjk}
    = \sum_{d,m,n} W_{cdmn} \operatorname{pad}[\mathbf{X}]_{d, j+m-2, k+n-2} \quad j, k \in \{1, \dots, S\}
[\operatorname{BN}[\mathbf{X}, \boldsymbol{\gamma}, \boldsymbol{\beta}, \boldsymbol{\mu}, \mathbf{v}]]_{cjk}
    = \gamma_c \frac{X_{cjk} - \mu_c}{\sqrt{v_c + 10^{-5}}} + \beta_c
% BN of the second argument, with the four vectors that have the first as their scripts.
\newcommand{\norm}[2]{\operatorname{BN}[#2, \boldsymbol{\gamma}#1, \boldsymbol{\beta}#1, \boldsymbol{\mu}#1, \mathbf{v}#1]}

% The colours are standardised as ImageNet's were. No entry of h is negative, so padding it changes no maximum.
\tilde{x}_{cjk} = \frac{x_{icjk} - [0.485; 0.456; 0.406]_c}{[0.229; 0.224; 0.225]_c}
\tilde{h}_{cjk} = \sum_{d,m,n} W^{\text{stem}}_{cdmn} \operatorname{pad}[\tilde{\mathbf{x}}]_{d, 2j+m-5, 2k+n-5}
    \quad j, k \in \{1, \dots, M / 2\}
\mathbf{h} = \operatorname{ReLU}[\norm{^{\text{stem}}}{\tilde{\mathbf{h}}}]
z_{0cjk} = \max_{m, n \in \{0, 1, 2\}} \operatorname{pad}[\mathbf{h}]_{c, 2j-m, 2k-n} \quad c \in [C_0], j, k \in [N_0]

% The shortcut r is the stage's input, brought to the new shape where that changes.
r_{1,c,j,k} = z_{0cjk} \quad c \in [C_1], j, k \in [N_1]
for s \in \{2, \dots, 4\}:
    \tilde{r}_{scjk} = \sum_d W'_{scd} z_{s-1, d, 2j-1, 2k-1} \quad j, k \in [N_s]
    \mathbf{r}_s = \norm{'_s}{\tilde{\mathbf{r}}_s}
for s \in \{1, \dots, 4\}:
    a_{scjk} = \sum_{d,m,n} U_{scdmn} \operatorname{pad}[\mathbf{z}_{s-1}]_{d, (j-1) T_s + m - 1, (k-1) T_s + n - 1} \quad j, k \in [N_s]
    \mathbf{g}_s = \operatorname{ReLU}[\norm{_{s,1}}{\mathbf{a}_s}]
    \mathbf{u}_s = \operatorname{ReLU}[\mathbf{r}_s + \norm{_{s,2}}{\operatorname{Conv}[\mathbf{W}_{s,2}, \mathbf{g}_s]}]
    \mathbf{g}'_s = \operatorname{ReLU}[\norm{_{s,3}}{\operatorname{Conv}[\mathbf{W}_{s,3}, \mathbf{u}_s]}]
    \mathbf{z}_s = \operatorname{ReLU}[\mathbf{u}_s + \norm{_{s,4}}{\operatorname{Conv}[\mathbf{W}_{s,4}, \mathbf{g}'_s]}]

% The picture's features e, the logits f, and the likeliest class.
e_c = \frac{1}{N_4^2} \sum_{j,k} z_{4,c,j,k}
\mathbf{f} = \mathbf{W}^{\text{out}} \mathbf{e} + \mathbf{b}^{\text{out}}
\mathbf{p} = \operatorname{softmax}[\mathbf{f}]
\hat{y}_i = \operatorname{argmax}_k f_k

L = -\frac{1}{I} \sum_{i=1}^{I} \log p_{y_i}
minimize L with \operatorname{Adam}[\alpha = 0.0001]

load K = "num_classes"
expect "architecture" = "resnet18", "pretrained_cfg.mean" = "[0.485,0.456,0.406]", "pretrained_cfg.std" = "[0.229,0.224,0.225]"

load \mathbf{W}^{\text{stem}} = "conv1.weight", \mathbf{W}^{\text{out}} = "fc.weight", \mathbf{b}^{\text{out}} = "fc.bias"
load \boldsymbol{\gamma}^{\text{stem}} = "bn1.weight", \boldsymbol{\beta}^{\text{stem}} = "bn1.bias"
load \boldsymbol{\mu}^{\text{stem}} = "bn1.running_mean", \mathbf{v}^{\text{stem}} = "bn1.running_var"
% Layer l of a stage is the first or the second of one of its blocks.
\newcommand{\layer}[1]{layer{s}.{\lfloor (l - 1) / 2 \rfloor}.#1{2 - (l \bmod 2)}}
for s \in \{1, \dots, 4\}:
    load \mathbf{U}_s = "layer{s}.0.conv1.weight"
    load \mathbf{W}_{sl} = "\layer{conv}.weight" \quad l \in \{2, \dots, 4\}
    for l \in \{1, \dots, 4\}:
        load \boldsymbol{\gamma}_{sl} = "\layer{bn}.weight", \boldsymbol{\beta}_{sl} = "\layer{bn}.bias"
        load \boldsymbol{\mu}_{sl} = "\layer{bn}.running_mean", \mathbf{v}_{sl} = "\layer{bn}.running_var"
\newcommand{\shortcut}{layer{s}.0.downsample}
for s \in \{2, \dots, 4\}:
    load W'_{scd} = "\shortcut.0.weight"_{c,d,1,1}
    load \boldsymbol{\gamma}'_s = "\shortcut.1.weight", \boldsymbol{\beta}'_s = "\shortcut.1.bias"
    load \boldsymbol{\mu}'_s = "\shortcut.1.running_mean", \mathbf{v}'_s = "\shortcut.1.running_var"
unused "*.num_batches_tracked"
