% Graph neural networks: layers that gather from each node's neighbours, and do not depend on how the nodes are numbered.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".

% Each of N nodes has a column of D features. P renumbers the nodes.
size N, D
given \mathbf{A} \in \operatorname{Graph}(N)
given \mathbf{P} \in \operatorname{Perm}(N)
a[z] = \operatorname{ReLU}[z]
\operatorname{ne}[n] = \{m : A_{mn} = 1\}

section renumbering
% Renumbering moves the columns of the features, and both the rows and the columns of the adjacency matrix.
given \mathbf{X} \in \mathbb{R}^{D \times N}

\mathbf{X}' = \mathbf{X} \mathbf{P}  \tag{13.1}
\mathbf{A}' = \mathbf{P}^T \mathbf{A} \mathbf{P}  \tag{13.1}

claim \mathbf{X}' \mathbf{A}' = \mathbf{X} \mathbf{A} \mathbf{P}  \tag{13.1-neighbours}

section heads
% From the last embeddings H, a head classifies the graph, a node or an edge.
given \mathbf{H} \in \mathbb{R}^{D \times N}
param \beta \in \mathbb{R}, \boldsymbol{\omega} \in \mathbb{R}^D

\mathbf{h}^{(n)} = H_{\bullet n} \quad n \in [N]
\mathrm{graph} = \operatorname{sig}[\beta + \boldsymbol{\omega}^T \mathbf{H} \mathbf{1} / N]  \tag{13.2}
\mathrm{node}_n = \operatorname{sig}[\beta + \boldsymbol{\omega}^T \mathbf{h}^{(n)}] \quad n \in [N]  \tag{13.3}
\mathrm{edge}_{mn} = \operatorname{sig}[(\mathbf{h}^{(m)})^T \mathbf{h}^{(n)}] \quad m, n \in [N]  \tag{13.4}

claim \mathrm{edge}_{mn} = \mathrm{edge}_{nm}  \tag{13.4-undirected}

% All the nodes at once. Their classes move with them.
\mathbf{f}[\mathbf{H}] = \operatorname{sig}[\beta \mathbf{1}^T + \boldsymbol{\omega}^T \mathbf{H}]  \tag{13.12}

claim \mathbf{f}[\mathbf{H} \mathbf{P}] = \mathrm{node}^T \mathbf{P}  \tag{13.12-equivariant}

% A mean or a sum over the nodes does not see their order.
claim \mathrm{graph} = \operatorname{sig}[\beta + \boldsymbol{\omega}^T \mathbf{H} \mathbf{P} \mathbf{1} / N]  \tag{13.7}
claim \operatorname{sig}[\beta + \boldsymbol{\omega}^T \mathbf{H} \mathbf{1}]
    = \operatorname{sig}[\beta + \boldsymbol{\omega}^T \mathbf{H} \mathbf{P} \mathbf{1}]  \tag{13.27}

section convolution
% A node adds its own embedding to the sum of its neighbours', and passes that through a layer.
given \mathbf{H} \in \mathbb{R}^{D \times N}
param \boldsymbol{\Omega} \in \mathbb{R}^{D \times D}, \boldsymbol{\beta} \in \mathbb{R}^D

for n \in \{1, \dots, N\}:
    \mathbf{h}^{(n)} = H_{\bullet n}
    \mathrm{agg}_n = \sum_{m \in \operatorname{ne}[n]} \mathbf{h}^{(m)}  \tag{13.8}
    \mathbf{g}^{(n)} = a[\boldsymbol{\beta} + \boldsymbol{\Omega} \cdot \mathbf{h}^{(n)} + \boldsymbol{\Omega} \cdot \mathrm{agg}_n]  \tag{13.9}

\mathbf{F}[\mathbf{H}, \mathbf{A}] = a[\boldsymbol{\beta} \mathbf{1}^T + \boldsymbol{\Omega} \mathbf{H} (\mathbf{A} + \mathbf{I})]  \tag{13.13}

claim \mathbf{g}^{(n)} = [a[\boldsymbol{\beta} \mathbf{1}^T + \boldsymbol{\Omega} \mathbf{H} + \boldsymbol{\Omega} \mathbf{H} \mathbf{A}]]_{\bullet n}
    = [\mathbf{F}[\mathbf{H}, \mathbf{A}]]_{\bullet n}  \tag{13.10}
claim \mathbf{F}[\mathbf{H}, \mathbf{A}] \mathbf{P} = \mathbf{F}[\mathbf{H} \mathbf{P}, \mathbf{P}^T \mathbf{A} \mathbf{P}]  \tag{13.6}

section network
% K such layers and a head. Each layer is equivariant, so the whole network is invariant.
size K
given \mathbf{X} \in \mathbb{R}^{D \times N}
param \boldsymbol{\Omega}_k \in \mathbb{R}^{D \times D}, \boldsymbol{\beta}_k \in \mathbb{R}^D \quad k \in \{0, \dots, K - 1\}
param b \in \mathbb{R}, \boldsymbol{\omega} \in \mathbb{R}^D

\mathbf{F}[\mathbf{H}, \mathbf{A}, \boldsymbol{\beta}, \boldsymbol{\Omega}]
    = a[\boldsymbol{\beta} \mathbf{1}^T + \boldsymbol{\Omega} \mathbf{H} (\mathbf{A} + \mathbf{I})]  \tag{13.11}
f[\mathbf{X}, \mathbf{A}] = \operatorname{sig}[b + \boldsymbol{\omega}^T \mathbf{H}_K \mathbf{1} / N] where  \tag{13.11}
    \mathbf{H}_0 = \mathbf{X}
    \mathbf{H}_k = \mathbf{F}[\mathbf{H}_{k-1}, \mathbf{A}, \boldsymbol{\beta}_{k-1}, \boldsymbol{\Omega}_{k-1}] \quad k \in \{1, \dots, K\}  \tag{13.5}

claim f[\mathbf{X} \mathbf{P}, \mathbf{P}^T \mathbf{A} \mathbf{P}] = f[\mathbf{X}, \mathbf{A}]  \tag{13.11-invariant}

section combining
% A node's own embedding can be given a weight of its own, a matrix of its own, or a path past the layer.
given \mathbf{H} \in \mathbb{R}^{D \times N}
param \boldsymbol{\Omega}, \boldsymbol{\Psi} \in \mathbb{R}^{D \times D}
param \boldsymbol{\beta} \in \mathbb{R}^D, \epsilon \in \mathbb{R}

\mathrm{enhanced} = a[\boldsymbol{\beta} \mathbf{1}^T + \boldsymbol{\Omega} \mathbf{H} (\mathbf{A} + (1 + \epsilon) \mathbf{I})]  \tag{13.14}
\mathrm{separate} = a[\boldsymbol{\beta} \mathbf{1}^T + \boldsymbol{\Omega} \mathbf{H} \mathbf{A} + \boldsymbol{\Psi} \mathbf{H}]
\boldsymbol{\Omega}' = \begin{bmatrix} \boldsymbol{\Omega} & \boldsymbol{\Psi} \end{bmatrix}

claim \mathrm{enhanced} = \left. \mathrm{separate} \right|_{\boldsymbol{\Psi} = (1 + \epsilon) \boldsymbol{\Omega}}  \tag{13.14-special}
claim \mathrm{separate} = a\left[\boldsymbol{\beta} \mathbf{1}^T
    + \boldsymbol{\Omega}' \begin{bmatrix} \mathbf{H} \mathbf{A} \\ \mathbf{H} \end{bmatrix}\right]  \tag{13.15}

\operatorname{Residual}[\mathbf{H}, \mathbf{A}]
    = \begin{bmatrix} a[\boldsymbol{\beta} \mathbf{1}^T + \boldsymbol{\Omega} \mathbf{H} \mathbf{A}] \\ \mathbf{H} \end{bmatrix}  \tag{13.16}

claim \operatorname{Residual}[\mathbf{H}, \mathbf{A}] \mathbf{P}
    = \operatorname{Residual}[\mathbf{H} \mathbf{P}, \mathbf{P}^T \mathbf{A} \mathbf{P}]  \tag{13.16-equivariant}

section stacked
% A layer that stacks each embedding on its neighbours' sum is equivariant too.
given \mathbf{H} \in \mathbb{R}^{D \times N}
param \boldsymbol{\Omega} \in \mathbb{R}^{D \times 2 D}, \boldsymbol{\beta} \in \mathbb{R}^D

\operatorname{GraphLayer}[\mathbf{H}, \mathbf{A}]
    = a\left[\boldsymbol{\beta} \mathbf{1}^T + \boldsymbol{\Omega} \begin{bmatrix} \mathbf{H} \\ \mathbf{H} \mathbf{A} \end{bmatrix}\right]  \tag{13.28}

claim \operatorname{GraphLayer}[\mathbf{H}, \mathbf{A}] \mathbf{P}
    = \operatorname{GraphLayer}[\mathbf{H} \mathbf{P}, \mathbf{P}^T \mathbf{A} \mathbf{P}]  \tag{13.29}

section aggregation
% Other ways to gather the neighbours. Here the diagonal matrix D counts them, and there are C features.
size C
given \mathbf{H} \in \mathbb{R}^{C \times N}
param \boldsymbol{\Omega} \in \mathbb{R}^{C \times C}, \boldsymbol{\beta} \in \mathbb{R}^C

\mathbf{D} = \operatorname{diag}[\mathbf{A} \mathbf{1}]
for n \in \{1, \dots, N\}:
    \mathbf{h}_n = H_{\bullet n}
    \mathrm{mean}_n = \frac{1}{|\operatorname{ne}[n]|} \sum_{m \in \operatorname{ne}[n]} \mathbf{h}_m  \tag{13.17}
    \mathrm{kipf}_n = \sum_{m \in \operatorname{ne}[n]} \frac{\mathbf{h}_m}{\sqrt{|\operatorname{ne}[n]| \cdot |\operatorname{ne}[m]|}}  \tag{13.19}
    \mathrm{largest}_n = \max_{m \in \operatorname{ne}[n]} [\mathbf{h}_m]  \tag{13.21}
    \mathrm{closed}_n = \frac{1}{1 + |\operatorname{ne}[n]|} \left(\mathbf{h}_n + \sum_{m \in \operatorname{ne}[n]} \mathbf{h}_m\right)  \tag{13.30}

claim a[\boldsymbol{\beta} + \boldsymbol{\Omega} (\mathrm{mean}_n + \mathbf{h}_n)]
    = [a[\boldsymbol{\beta} \mathbf{1}^T + \boldsymbol{\Omega} \mathbf{H} (\mathbf{A} \mathbf{D}^{-1} + \mathbf{I})]]_{\bullet n}  \tag{13.18}
claim a[\boldsymbol{\beta} + \boldsymbol{\Omega} (\mathrm{kipf}_n + \mathbf{h}_n)]
    = [a[\boldsymbol{\beta} \mathbf{1}^T + \boldsymbol{\Omega} \mathbf{H} (\mathbf{D}^{-1/2} \mathbf{A} \mathbf{D}^{-1/2} + \mathbf{I})]]_{\bullet n}  \tag{13.20}
claim \mathrm{largest}_n \ge \mathrm{mean}_n  \tag{13.21-mean}
claim \mathrm{closed}_n = [\mathbf{H} (\mathbf{A} + \mathbf{I}) (\mathbf{D} + \mathbf{I})^{-1}]_{\bullet n}  \tag{13.30-matrix}

section attention
% Attention weighs a node and its neighbours by their scores. The other nodes get no weight.
given \mathbf{H} \in \mathbb{R}^{D \times N}
param \boldsymbol{\Omega} \in \mathbb{R}^{D \times D}, \boldsymbol{\beta} \in \mathbb{R}^D, \boldsymbol{\phi} \in \mathbb{R}^{2 D}

[\operatorname{Softmask}[\mathbf{S}, \mathbf{M}]]_{mn} = \frac{M_{mn} \exp[S_{mn}]}{\sum_j M_{jn} \exp[S_{jn}]}
\mathbf{H}' = \boldsymbol{\beta} \mathbf{1}^T + \boldsymbol{\Omega} \mathbf{H}  \tag{13.22}
S_{mn} = a\left[\boldsymbol{\phi}^T \begin{bmatrix} H'_{\bullet m} \\ H'_{\bullet n} \end{bmatrix}\right]  \tag{13.23}
\mathbf{G} = a[\mathbf{H}' \cdot \operatorname{Softmask}[\mathbf{S}, \mathbf{A} + \mathbf{I}]]  \tag{13.24}

% The weights add up to 1, so the bias passes through unchanged.
claim \mathbf{G} = a[\boldsymbol{\beta} \mathbf{1}^T
    + \boldsymbol{\Omega} \mathbf{H} \cdot \operatorname{Softmask}[\mathbf{S}, \mathbf{A} + \mathbf{I}]]  \tag{13.24-bias}

section recurrent
% The first graph networks repeat one update, of a node's features, its neighbours', its edges' and their states.
% The function takes each of these sets as its sum, so a node that is no neighbour has no say.
given \mathbf{x}_n, \mathbf{h}_n \in \mathbb{R}^D \quad n \in [N]
given \mathbf{e}_{mn} \in \mathbb{R}^D \quad m, n \in [N]
given \mathbf{f} : \mathbb{R}^D \times \mathbb{R}^D \times \mathbb{R}^D \times \mathbb{R}^D \to \mathbb{R}^D

\mathbf{h}'_n = \mathbf{f}\left[\mathbf{x}_n, \sum_{m \in \operatorname{ne}[n]} \mathbf{x}_m, \sum_{m \in \operatorname{ne}[n]} \mathbf{e}_{mn},
    \sum_{m \in \operatorname{ne}[n]} \mathbf{h}_m\right]  \tag{13.25}

claim (1 - A_{mn}) \frac{\partial \mathbf{h}'_n}{\partial \mathbf{h}_m} = \mathbf{0}  \tag{13.25-local}

section isomorphism
% The graph isomorphism network is diagonal enhancement, with a whole network for its layer.
given \mathbf{H} \in \mathbb{R}^{D \times N}
param \epsilon \in \mathbb{R}
given \operatorname{mlp} : \mathbb{R}^D \to \mathbb{R}^D

for n \in \{1, \dots, N\}:
    \mathbf{h}^{(n)} = H_{\bullet n}
    \mathbf{g}^{(n)} = \operatorname{mlp}\left[(1 + \epsilon) \mathbf{h}^{(n)} + \sum_{m \in \operatorname{ne}[n]} \mathbf{h}^{(m)}\right]  \tag{13.26}

claim \mathbf{g}^{(n)} = \operatorname{mlp}[[\mathbf{H} (\mathbf{A} + (1 + \epsilon) \mathbf{I})]_{\bullet n}]  \tag{13.26-matrix}
