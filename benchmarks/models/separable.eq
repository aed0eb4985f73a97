% Three depthwise separable convolutions of 128 channels on 32×32 maps.
import convolutions
size C = 128, N = 32
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^{C \times N \times N}
given y_i \in [10]
for l \in \{1, 2, 3\}:
    param \mathbf{D}_l \in \mathbb{R}^{C \times 3 \times 3}
    param \mathbf{W}_l \in \mathbb{R}^{C \times C}
param \mathbf{V} \in \mathbb{R}^{10 \times C}

\mathbf{H}_0 = \mathbf{x}_i
for l \in \{1, 2, 3\}, c \in [C], j \in [N], k \in [N]:
    G_{lcjk} = \operatorname{ReLU}[\sum_{m,n} D_{lcmn} \operatorname{pad}[\mathbf{H}_{l-1}]_{c, j+m-2, k+n-2}]
    H_{lcjk} = \operatorname{ReLU}[\sum_d W_{lcd} G_{ldjk}]
p_c = \frac{1}{N^2} \sum_{j,k} H_{3,c,j,k}
\mathbf{f} = \mathbf{V} \mathbf{p}
L = -\frac{1}{I} \sum_i \log \operatorname{softmax}_{y_i}[\mathbf{f}]
minimize L with \operatorname{Adam}[\alpha = 0.00001]
