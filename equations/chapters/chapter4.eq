% Deep networks: composing shallow ones, matrix notation, and counting linear regions.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".

a[z] = \operatorname{ReLU}[z]

section composition
% The output of one shallow network is the input of another.
given x \in \mathbb{R}
param \theta_{dj}, \theta'_{dj} \in \mathbb{R} \quad d \in \{1, 2, 3\}, j \in \{0, 1\}
param \phi_d, \phi'_d \in \mathbb{R} \quad d \in \{0, \dots, 3\}

h_d = a[\theta_{d0} + \theta_{d1} x]  \tag{4.1}
y = \phi_0 + \phi_1 h_1 + \phi_2 h_2 + \phi_3 h_3  \tag{4.2}
h'_d = a[\theta'_{d0} + \theta'_{d1} y]  \tag{4.3}
y' = \phi'_0 + \phi'_1 h'_1 + \phi'_2 h'_2 + \phi'_3 h'_3  \tag{4.4}

claim \frac{\partial y'}{\partial x} = \frac{\partial y}{\partial x} \frac{\partial y'}{\partial y}  \tag{4.4-slope}

% Two linear maps in a row are one, so y can be left out.
claim h'_d = a[\theta'_{d0} + \theta'_{d1} \phi_0 + \theta'_{d1} \phi_1 h_1 + \theta'_{d1} \phi_2 h_2 + \theta'_{d1} \phi_3 h_3]  \tag{4.5}

\psi_{d0} = \theta'_{d0} + \theta'_{d1} \phi_0 \quad d \in \{1, 2, 3\}
\psi_{dj} = \theta'_{d1} \phi_j \quad d, j \in \{1, 2, 3\}

claim h'_d = a[\psi_{d0} + \psi_{d1} h_1 + \psi_{d2} h_2 + \psi_{d3} h_3]  \tag{4.6}

% These weights have rank one. A network of two layers has no such limit.
claim \psi_{11} \psi_{22} = \psi_{12} \psi_{21}  \tag{4.6-rank}

section two
% Two hidden layers of three units, with weights of their own.
given x \in \mathbb{R}
param \theta_{dj} \in \mathbb{R} \quad d \in \{1, 2, 3\}, j \in \{0, 1\}
param \psi_{dj} \in \mathbb{R} \quad d \in \{1, 2, 3\}, j \in \{0, \dots, 3\}
param \phi'_d \in \mathbb{R} \quad d \in \{0, \dots, 3\}

h_d = a[\theta_{d0} + \theta_{d1} x]  \tag{4.7}
h'_d = a[\psi_{d0} + \psi_{d1} h_1 + \psi_{d2} h_2 + \psi_{d3} h_3]  \tag{4.8}
y' = \phi'_0 + \phi'_1 h'_1 + \phi'_2 h'_2 + \phi'_3 h'_3  \tag{4.9}

% As one formula.
f = \phi'_0
    + \phi'_1 a[\psi_{10} + \psi_{11} a[\theta_{10} + \theta_{11} x] + \psi_{12} a[\theta_{20} + \theta_{21} x] + \psi_{13} a[\theta_{30} + \theta_{31} x]]
    + \phi'_2 a[\psi_{20} + \psi_{21} a[\theta_{10} + \theta_{11} x] + \psi_{22} a[\theta_{20} + \theta_{21} x] + \psi_{23} a[\theta_{30} + \theta_{31} x]]
    + \phi'_3 a[\psi_{30} + \psi_{31} a[\theta_{10} + \theta_{11} x] + \psi_{32} a[\theta_{20} + \theta_{21} x] + \psi_{33} a[\theta_{30} + \theta_{31} x]]
    \tag{4.10}

% The same, a layer at a time.
claim \begin{bmatrix} h_1 \\ h_2 \\ h_3 \end{bmatrix}
    = a\left[\begin{bmatrix} \theta_{10} \\ \theta_{20} \\ \theta_{30} \end{bmatrix}
    + \begin{bmatrix} \theta_{11} \\ \theta_{21} \\ \theta_{31} \end{bmatrix} x\right]  \tag{4.11}
claim \begin{bmatrix} h'_1 \\ h'_2 \\ h'_3 \end{bmatrix}
    = a\left[\begin{bmatrix} \psi_{10} \\ \psi_{20} \\ \psi_{30} \end{bmatrix}
    + \begin{bmatrix} \psi_{11} & \psi_{12} & \psi_{13} \\ \psi_{21} & \psi_{22} & \psi_{23} \\ \psi_{31} & \psi_{32} & \psi_{33} \end{bmatrix}
    \begin{bmatrix} h_1 \\ h_2 \\ h_3 \end{bmatrix}\right]  \tag{4.12}
claim f = \phi'_0
    + \begin{bmatrix} \phi'_1 & \phi'_2 & \phi'_3 \end{bmatrix} \begin{bmatrix} h'_1 \\ h'_2 \\ h'_3 \end{bmatrix}  \tag{4.13}

% Column 0 of each table holds the biases, and the others the weights.
\boldsymbol{\Psi} = \psi_{:,1:3}

claim \mathbf{h} = a[\theta_{:,0} + \theta_{:,1} x],
    \mathbf{h}' = a[\psi_{:,0} + \boldsymbol{\Psi} \mathbf{h}],
    y' = \phi'_0 + (\phi'_{1:3})^T \mathbf{h}'  \tag{4.14}

section deep
% K hidden layers. Each applies the activation to a linear function of the one before.
size K, D
given \mathbf{x} \in \mathbb{R}^D
for k \in \{0, \dots, K\}:
    param \boldsymbol{\Omega}_k \in \mathbb{R}^{D \times D}
    param \boldsymbol{\beta}_k \in \mathbb{R}^D

\mathbf{h}_1 = a[\boldsymbol{\beta}_0 + \boldsymbol{\Omega}_0 \mathbf{x}]  \tag{4.15}
\mathbf{h}_k = a[\boldsymbol{\beta}_{k-1} + \boldsymbol{\Omega}_{k-1} \mathbf{h}_{k-1}] \quad k \in \{2, \dots, K\}  \tag{4.15}
\mathbf{y} = \boldsymbol{\beta}_K + \boldsymbol{\Omega}_K \mathbf{h}_K  \tag{4.15}

% A layer passes on the slopes of its active units only.
claim \frac{\partial \mathbf{y}}{\partial \mathbf{h}_{k-1}} = \boldsymbol{\Omega}_{k-1}^T
    \operatorname{diag}[\mathbb{I}[\boldsymbol{\beta}_{k-1} + \boldsymbol{\Omega}_{k-1} \mathbf{h}_{k-1} > 0]]
    \frac{\partial \mathbf{y}}{\partial \mathbf{h}_k} \quad k \in \{2, \dots, K\}  \tag{4.15-slope}

section nested
% The network as one formula, at depth 3. Scaling the input and the biases together scales the output.
size D
given \mathbf{x} \in \mathbb{R}^D
given \lambda \in \mathbb{R}_{>0}
for k \in \{0, \dots, 3\}:
    param \boldsymbol{\Omega}_k \in \mathbb{R}^{D \times D}
    param \boldsymbol{\beta}_k \in \mathbb{R}^D

\mathbf{y} = \boldsymbol{\beta}_3 + \boldsymbol{\Omega}_3 a[\boldsymbol{\beta}_2 + \boldsymbol{\Omega}_2
    a[\boldsymbol{\beta}_1 + \boldsymbol{\Omega}_1 a[\boldsymbol{\beta}_0 + \boldsymbol{\Omega}_0 \mathbf{x}]]]  \tag{4.16}

claim \left. \mathbf{y} \right|_{\mathbf{x} = \lambda \mathbf{x}, \boldsymbol{\beta} = \lambda \boldsymbol{\beta}}
    = \lambda \mathbf{y}  \tag{4.16-homogeneous}

section regions
% The linear regions that K layers of D units can make in a space of D_i inputs, where D_i divides D.
size D_i, D, K

N_r = \left(\frac{D}{D_i} + 1\right)^{D_i (K - 1)} \cdot \sum_{j=0}^{D_i} \binom{D}{j}  \tag{4.17}

% On a line, every layer multiplies them by D + 1. With a unit for each input, it multiplies them by 2^D.
claim N_r = (D + 1)^K \quad \text{for } D_i = 1  \tag{4.17-line}
claim N_r = 2^{D K} \quad \text{for } D_i = D  \tag{4.17-orthants}

section scaling
% Positive scales can be moved from the weights to the output.
size D_i, D, D_o
given \mathbf{x} \in \mathbb{R}^{D_i}
param \boldsymbol{\Omega}_0 \in \mathbb{R}^{D \times D_i}, \boldsymbol{\beta}_0 \in \mathbb{R}^D
param \boldsymbol{\Omega}_1 \in \mathbb{R}^{D_o \times D}, \boldsymbol{\beta}_1 \in \mathbb{R}^{D_o}
given \lambda_0, \lambda_1 \in \mathbb{R}

\mathbf{u} = \operatorname{ReLU}[\boldsymbol{\beta}_1 + \lambda_1 \cdot \boldsymbol{\Omega}_1
    \operatorname{ReLU}[\boldsymbol{\beta}_0 + \lambda_0 \cdot \boldsymbol{\Omega}_0 \mathbf{x}]]
\mathbf{v} = \lambda_0 \lambda_1 \cdot \operatorname{ReLU}\left[\frac{1}{\lambda_0 \lambda_1} \boldsymbol{\beta}_1 + \boldsymbol{\Omega}_1
    \operatorname{ReLU}\left[\frac{1}{\lambda_0} \boldsymbol{\beta}_0 + \boldsymbol{\Omega}_0 \mathbf{x}\right]\right]

% Caveat: the scales must be positive.
refute \mathbf{u} = \mathbf{v}  \tag{4.18-any-sign}
claim \mathbf{u} = \mathbf{v} \quad \lambda_0, \lambda_1 > 0  \tag{4.18}
