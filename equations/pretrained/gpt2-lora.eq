% Low-rank adaptation (LoRA) of gpt2: its own weights are frozen, and each query and value matrix gains a term of rank R.
train with batch-size = 4
import gpt2

size R = 8
for l \in \{1, \dots, K\}:
    param \mathbf{A}^Q_l, \mathbf{A}^V_l \in \mathbb{R}^{R \times D}
    param \mathbf{B}^Q_l, \mathbf{B}^V_l \in \mathbb{R}^{D \times R} = 0
    \tilde{\mathbf{W}}^Q_l = \mathbf{W}^Q_l + \mathbf{B}^Q_l \mathbf{A}^Q_l
    \tilde{\mathbf{W}}^V_l = \mathbf{W}^V_l + \mathbf{B}^V_l \mathbf{A}^V_l
\newcommand{\adapted}[1]{\left. #1 \right|_{\mathbf{W}^Q = \tilde{\mathbf{W}}^Q, \mathbf{W}^V = \tilde{\mathbf{W}}^V}}

\tilde{\mathbf{f}} = \adapted{\mathbf{f}}
\tilde{y}_n = \operatorname{argmax}_c \tilde{f}_{nc}
report \mathrm{loss} = \adapted{L}
minimize \mathrm{loss} over \mathbf{A}^Q, \mathbf{B}^Q, \mathbf{A}^V, \mathbf{B}^V with \operatorname{Adam}[\alpha = 0.0005]
