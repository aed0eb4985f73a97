% Networks on sets and graphs: pooling, each kind of graph layer, spectral filters, and colour refinement.

% Each of N points or nodes has a column of D features. A layer gives it C new ones.
size N, D = 3, C = 4
given \mathbf{X} \in \mathbb{R}^{D \times N}
given \mathbf{A} \in \operatorname{Graph}(N)

\operatorname{ne}[n] = \{m : A_{mn} \ne 0\}
\mathbf{d} = \mathbf{A} \mathbf{1}

section sets
% System: Deep Sets (sum, max, equivariant)
% Every point passes through one layer, and another reads the pool. The equivariant form shows the pool to each point.
param \boldsymbol{\Phi} \in \mathbb{R}^{C \times D}, \mathbf{R} \in \mathbb{R}^{C \times C}, \mathbf{S} \in \mathbb{R}^{C \times D}

\mathbf{h}_n = \operatorname{ReLU}[\boldsymbol{\Phi} \mathbf{X}_{:,n}]
\mathrm{summed} = \tanh[\mathbf{R} \sum_n \mathbf{h}_n]
\mathrm{largest} = \tanh[\mathbf{R} \max_n \mathbf{h}_n]
\mathrm{each}_n = \tanh[\mathbf{S} \mathbf{X}_{:,n} + \mathbf{R} \sum_m \mathbf{h}_m]

section pointnet
% System: PointNet
% One max-pooled network predicts a map T that aligns the cloud, and a second classifies the aligned cloud.
% The penalty keeps T near a rotation.
size K = 2
const \lambda = 0.001
given y \in [K]
param \mathbf{U}, \mathbf{W} \in \mathbb{R}^{C \times D}, \boldsymbol{\Omega} \in \mathbb{R}^{K \times C}
param \mathbf{V} \in \mathbb{R}^{C \times D \times D} = 0

\operatorname{pool}[\mathbf{H}] = \max_n \operatorname{ReLU}[\mathbf{H}_{:,n}]
\mathbf{T} = \mathbf{I} + \sum_c \operatorname{pool}_c[\mathbf{U} \mathbf{X}] \, \mathbf{V}_c
\mathbf{p} = \operatorname{softmax}[\boldsymbol{\Omega} \operatorname{pool}[\mathbf{W} \mathbf{T} \mathbf{X}]]

L = \lambda \|\mathbf{T} \mathbf{T}^T - \mathbf{I}\|_F^2 - \log p_y
minimize L

section heads
% System: Graph, node and edge heads
% The probabilities that the graph, a node and a pair of nodes have some property.
param \boldsymbol{\omega} \in \mathbb{R}^D, \beta \in \mathbb{R}

\mathrm{graph} = \sigma(\beta + \boldsymbol{\omega}^T \mathbf{X} \mathbf{1} / N)
\mathrm{node} = \sigma(\beta + \mathbf{X}^T \boldsymbol{\omega})
\mathrm{edge} = \sigma(\mathbf{X}^T \mathbf{X})

section convolutions
% System: Sum-aggregation GCN, diagonal enhancement
% System: Concatenating / residual GCN
% System: Mean-aggregation GCN
% System: Kipf-normalised GCN
% System: Max-aggregation GCN
% The layers differ in how they gather the neighbours, and in how they add the node itself.
% The mean and the maximum need each node to have a neighbour.
param \boldsymbol{\Omega}, \boldsymbol{\Psi} \in \mathbb{R}^{C \times D}, \boldsymbol{\beta} \in \mathbb{R}^C, \epsilon \in \mathbb{R}

\operatorname{layer}[\mathbf{H}] = \operatorname{ReLU}[\boldsymbol{\beta} \mathbf{1}^T + \boldsymbol{\Omega} \mathbf{H}]
\mathbf{R} = \operatorname{diag}[(\mathbf{d} + 1)^{-1/2}]
M_{jn} = \max_{m \in \operatorname{ne}[n]} X_{jm}

\mathrm{summed} = \operatorname{layer}[\mathbf{X} (\mathbf{A} + (1 + \epsilon) \mathbf{I})]
\mathrm{concatenated} = \operatorname{ReLU}[\boldsymbol{\beta} \mathbf{1}^T + \boldsymbol{\Omega} \mathbf{X} \mathbf{A} + \boldsymbol{\Psi} \mathbf{X}]
\mathrm{residual} = \begin{bmatrix} \operatorname{layer}[\mathbf{X} \mathbf{A}] \\ \mathbf{X} \end{bmatrix}
\mathrm{mean} = \operatorname{layer}[\mathbf{X} (\mathbf{A} \operatorname{diag}[1 / \mathbf{d}] + \mathbf{I})]
\mathrm{kipf} = \operatorname{layer}[\mathbf{X} \mathbf{R} (\mathbf{A} + \mathbf{I}) \mathbf{R}]
\mathrm{largest} = \operatorname{layer}[\mathbf{M} + \mathbf{X}]

section attention
% System: Graph attention
% A node takes a mean of itself and its neighbours, weighted by a learned score. models/gat.eq has two such layers.
param \boldsymbol{\Omega} \in \mathbb{R}^{C \times D}, \boldsymbol{\phi} \in \mathbb{R}^{2 C}

\operatorname{near}[n] = \{m : A_{mn} \ne 0 \lor m = n\}
\mathbf{h}_n = \boldsymbol{\Omega} \mathbf{X}_{:,n}
s_{mn} = \operatorname{ReLU}[\boldsymbol{\phi}^T [\mathbf{h}_m; \mathbf{h}_n]]
\mathbf{g}_n = \operatorname{ReLU}\left[\frac{\sum_{m \in \operatorname{near}[n]} \exp[s_{mn}] \mathbf{h}_m}{\sum_{m \in \operatorname{near}[n]} \exp[s_{mn}]}\right]

section recurrent
% System: Recurrent GNN
% The states are the fixed point of one layer. The scale of W makes that layer a contraction, so there is just one.
param \mathbf{U} \in \mathbb{R}^{C \times D}, \mathbf{W} \in \mathbb{R}^{C \times C}

\tilde{\mathbf{W}} = \frac{0.9}{\|\mathbf{W}\|_F \max_n d_n} \mathbf{W}
\mathbf{H} = \operatorname{fix}_{\mathbf{H} \leftarrow \mathbf{U} \mathbf{X}} \tanh[\mathbf{U} \mathbf{X} + \tilde{\mathbf{W}} \mathbf{H} \mathbf{A}]

section isomorphism
% System: GIN
% The layer is a whole network, so that it can tell any two sums apart.
param \mathbf{U} \in \mathbb{R}^{C \times D}, \mathbf{W} \in \mathbb{R}^{C \times C}, \epsilon \in \mathbb{R}

\mathbf{H} = \mathbf{W} \operatorname{ReLU}[\mathbf{U} ((1 + \epsilon) \mathbf{X} + \mathbf{X} \mathbf{A})]

section messages
% System: General message passing
% Any function of two nodes makes the message, and any function of a node and its messages' sum updates it.
param \mathbf{U} \in \mathbb{R}^{C \times 2 D}, \mathbf{W} \in \mathbb{R}^{C \times (D + C)}

\operatorname{message}[\mathbf{a}, \mathbf{b}] = \tanh[\mathbf{U} [\mathbf{a}; \mathbf{b}]]
\operatorname{combine}[\mathbf{a}, \mathbf{b}] = \operatorname{ReLU}[\mathbf{W} [\mathbf{a}; \mathbf{b}]]
\mathbf{h}_n = \operatorname{combine}\left[\mathbf{X}_{:,n}, \sum_{m \in \operatorname{ne}[n]} \operatorname{message}[\mathbf{X}_{:,n}, \mathbf{X}_{:,m}]\right]

section laplacian
% System: Laplacian, incidence matrix
% Edge k runs from node s to node t. If these are the edges of A, then L = BᵀB.
size K
given s_k, t_k \in [N] \quad k \in \{1, \dots, K\}

B_{kn} = \mathbb{I}[n = t_k] - \mathbb{I}[n = s_k] \quad n \in \{1, \dots, N\}
\mathbf{L} = \operatorname{diag}[\mathbf{d}] - \mathbf{A}
\tilde{\mathbf{L}} = \operatorname{diag}[\mathbf{d}^{-1/2}] \mathbf{L} \operatorname{diag}[\mathbf{d}^{-1/2}]

section spectral
% System: Spectral convolution
% The Laplacian's eigenvectors are the graph's Fourier basis. The filter here lets heat spread for a time τ.
param \tau \in \mathbb{R}_{>0} = 1

\mathbf{L} = \operatorname{diag}[\mathbf{d}] - \mathbf{A}
\mathbf{U} = \operatorname{eigenvectors}[\mathbf{L}]
\mathbf{H} = \mathbf{X} \mathbf{U} \operatorname{diag}[\exp[-\tau \operatorname{eigenvalues}[\mathbf{L}]]] \mathbf{U}^T

section chebyshev
% System: Polynomial filter / ChebNet
% A polynomial of degree K in the Laplacian needs no eigenvectors, and reaches K edges away. S is the normalised
% Laplacian less the identity, whose eigenvalues lie in [−1, 1].
size K = 3
param \boldsymbol{\Theta}_k \in \mathbb{R}^{C \times D} \quad k \in \{0, \dots, K\}

\mathbf{S} = -\operatorname{diag}[\mathbf{d}^{-1/2}] \mathbf{A} \operatorname{diag}[\mathbf{d}^{-1/2}]
\mathbf{Z}_0 = \mathbf{X}
\mathbf{Z}_1 = \mathbf{X} \mathbf{S}
\mathbf{Z}_k = 2 \mathbf{Z}_{k-1} \mathbf{S} - \mathbf{Z}_{k-2} \quad k \in \{2, \dots, K\}
\mathbf{H} = \sum_{k=0}^{K} \boldsymbol{\Theta}_k \mathbf{Z}_k

section refinement
% System: Weisfeiler-Lehman test
% Two nodes stay alike while they have equally many neighbours like each node. N rounds are always enough.
% Give it two graphs side by side: they differ if some kind of node is more common in one than in the other.
given \mathbf{g} \in \{-1, 1\}^N

\mathbf{S}_0 = \mathbf{1}_{N \times N}
for t \in \{1, \dots, N\}:
    \mathbf{M}_t = \mathbf{A} \mathbf{S}_{t-1}
    S_{tmn} = S_{t-1,m,n} \, \mathbb{I}[\|\mathbf{M}_{tm} - \mathbf{M}_{tn}\|^2 = 0]

\mathrm{alike} = \mathbf{S}_N
\mathrm{different} = \mathbb{I}[\|\mathbf{S}_N \mathbf{g}\|^2 > 0]
