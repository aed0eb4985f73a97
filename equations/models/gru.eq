% A bidirectional gated recurrent network with a linear layer on all its states, on MNIST-1D.
train with data = mnist1d, steps = 6000, batch-size = 100

% T steps, H hidden units in each direction, K classes.
size T = 40, H = 6, K = 10
const \alpha = 0.01, \lambda = 0.01

examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^T
given y_i \in [K]

% Direction d = 1 reads the signal forward, and d = 2 backward.
s_{dt} = \begin{cases} x_t & d = 1 \\ x_{T+1-t} & \text{otherwise} \end{cases} \quad d \in \{1, 2\}, t \in \{1, \dots, T\}

for d \in \{1, 2\}:
    param \mathbf{w}_{rd}, \mathbf{w}_{zd}, \mathbf{w}_{nd} \in \mathbb{R}^H \sim \mathcal{N}\left(0, \frac{1}{3 H}\right)
    param \mathbf{U}_{rd}, \mathbf{U}_{zd}, \mathbf{U}_{nd} \in \mathbb{R}^{H \times H} \sim \mathcal{N}\left(0, \frac{1}{3 H}\right)
    param \mathbf{b}_{rd}, \mathbf{b}_{zd}, \mathbf{b}_{nd}, \mathbf{c}_d \in \mathbb{R}^H = 0
    \mathbf{h}_{d0} = \mathbf{0}
    for t \in \{1, \dots, T\}:
        \mathbf{r}_{dt} = \sigma(s_{dt} \mathbf{w}_{rd} + \mathbf{U}_{rd} \mathbf{h}_{d,t-1} + \mathbf{b}_{rd})
        \mathbf{z}_{dt} = \sigma(s_{dt} \mathbf{w}_{zd} + \mathbf{U}_{zd} \mathbf{h}_{d,t-1} + \mathbf{b}_{zd})
        \mathbf{n}_{dt} = \tanh(s_{dt} \mathbf{w}_{nd} + \mathbf{r}_{dt} \odot (\mathbf{U}_{nd} \mathbf{h}_{d,t-1} + \mathbf{c}_d) + \mathbf{b}_{nd})
        \mathbf{h}_{dt} = (1 - \mathbf{z}_{dt}) \odot \mathbf{n}_{dt} + \mathbf{z}_{dt} \odot \mathbf{h}_{d,t-1}

param \boldsymbol{\Omega} \in \mathbb{R}^{K \times 2 \times T \times H} \sim \mathcal{N}\left(0, \frac{1}{6 T H}\right)
param \boldsymbol{\beta} \in \mathbb{R}^K
f_k = \beta_k + \sum_{d,t,j} \Omega_{kdtj} h_{dtj}

\mathbf{p} = \operatorname{softmax}[\mathbf{f}]
\hat{y}_i = \operatorname{argmax}_k f_k

% A pattern may start anywhere in the signal, so the penalty keeps the weights of neighbouring steps alike.
R = \frac{\lambda}{2} \sum_{k,d,j} \sum_{t=2}^{T} (\Omega_{kdtj} - \Omega_{k,d,t-1,j})^2
L = R - \frac{1}{I} \sum_{i=1}^{I} \log p_{y_i}
minimize L with \operatorname{Adam}[\alpha = \alpha]
report \mathrm{accuracy} = \frac{1}{I} \sum_{i=1}^{I} \mathbb{I}[\hat{y}_i = y_i]
