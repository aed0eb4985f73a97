% Convolution and pooling layers. A signal is channels × positions, and an image is channels × rows × columns.
% As in most libraries, a layer does not flip its kernel. Its bias b has one number for each channel of the output.

% These keep the size of their input, by padding it with zeros.
[\operatorname{Conv1D}[\mathbf{W} \in \mathbb{R}^{C \times D \times F}, \mathbf{b} \in \mathbb{R}^C, \mathbf{X} \in \mathbb{R}^{D \times N}]]_{cj}
    = b_c + \sum_{d,m} W_{cdm} \operatorname{pad}[\mathbf{X}]_{d, j + m - \lceil F / 2 \rceil} \quad j \in [N]
[\operatorname{Conv2D}[\mathbf{W} \in \mathbb{R}^{C \times D \times F \times G}, \mathbf{b} \in \mathbb{R}^C, \mathbf{X} \in \mathbb{R}^{D \times M \times N}]]_{cjk}
    = b_c + \sum_{d,m,n} W_{cdmn} \operatorname{pad}[\mathbf{X}]_{d, j + m - \lceil F / 2 \rceil, k + n - \lceil G / 2 \rceil}
    \quad j \in [M], k \in [N]

% Position j sees only j, j - r, j - 2r and so on, for the dilation r.
[\operatorname{CausalConv}[\mathbf{W} \in \mathbb{R}^{C \times D \times F}, \mathbf{b} \in \mathbb{R}^C, \mathbf{X} \in \mathbb{R}^{D \times N}, r]]_{cj}
    = b_c + \sum_{d,m} W_{cdm} \operatorname{pad}[\mathbf{X}]_{d, j - \lfloor r \rfloor (F - m)} \quad j \in [N]

% The transpose of a 2×2 convolution of stride 2, which doubles each side.
[\operatorname{UpConv}[\mathbf{W} \in \mathbb{R}^{C \times D \times 2 \times 2}, \mathbf{b} \in \mathbb{R}^C, \mathbf{X} \in \mathbb{R}^{D \times M \times N}]]_{cjk}
    = b_c + \sum_d W_{c, d, 2 - (j \bmod 2), 2 - (k \bmod 2)} X_{d, \lceil j / 2 \rceil, \lceil k / 2 \rceil}
    \quad j \in \{1, \dots, 2 M\}, k \in \{1, \dots, 2 N\}

% System: Max/min/average/softmax pooling
% Each takes 2×2 blocks, and leaves out a last row or column that has no partner.
[\operatorname{MaxPool}[\mathbf{X} \in \mathbb{R}^{C \times M \times N}]]_{cjk} = \max_{m, n \in \{0, 1\}} X_{c, 2j-m, 2k-n}
    \quad j \in \{1, \dots, \lfloor M / 2 \rfloor\}, k \in \{1, \dots, \lfloor N / 2 \rfloor\}
[\operatorname{AveragePool}[\mathbf{X} \in \mathbb{R}^{C \times M \times N}]]_{cjk} = \frac{1}{4} \sum_{m, n \in \{0, 1\}} X_{c, 2j-m, 2k-n}
    \quad j \in \{1, \dots, \lfloor M / 2 \rfloor\}, k \in \{1, \dots, \lfloor N / 2 \rfloor\}
\operatorname{MinPool}[\mathbf{X}] = -\operatorname{MaxPool}[-\mathbf{X}]

% The mean of a block, weighted by its softmax.
[\operatorname{SoftmaxPool}[\mathbf{X} \in \mathbb{R}^{C \times M \times N}]]_{cjk}
    = \frac{\sum_{m, n \in \{0, 1\}} X_{c, 2j-m, 2k-n} \exp[X_{c, 2j-m, 2k-n}]}{\sum_{m, n \in \{0, 1\}} \exp[X_{c, 2j-m, 2k-n}]}
    \quad j \in \{1, \dots, \lfloor M / 2 \rfloor\}, k \in \{1, \dots, \lfloor N / 2 \rfloor\}
