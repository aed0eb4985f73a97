% Shallow networks: hidden units, several inputs and outputs, and activation functions.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".

a[z] = \operatorname{ReLU}[z]

section three
% One input, three hidden units and one output.
given x, z \in \mathbb{R}
param \theta_{dj} \in \mathbb{R} \quad d \in \{1, 2, 3\}, j \in \{0, 1\}
param \phi_d \in \mathbb{R} \quad d \in \{0, \dots, 3\}

f = \phi_0 + \phi_1 a[\theta_{10} + \theta_{11} x] + \phi_2 a[\theta_{20} + \theta_{21} x]
    + \phi_3 a[\theta_{30} + \theta_{31} x]  \tag{3.1}

claim a[z] = \begin{cases} 0 & z < 0 \\ z & z \ge 0 \end{cases}  \tag{3.2}

% With names for the units, the output is linear in them.
h_1 = a[\theta_{10} + \theta_{11} x]  \tag{3.3}
h_2 = a[\theta_{20} + \theta_{21} x]  \tag{3.3}
h_3 = a[\theta_{30} + \theta_{31} x]  \tag{3.3}
y = \phi_0 + \phi_1 h_1 + \phi_2 h_2 + \phi_3 h_3  \tag{3.4}

claim f - \phi_0 = h_1 \frac{\partial y}{\partial h_1} + h_2 \frac{\partial y}{\partial h_2}
    + h_3 \frac{\partial y}{\partial h_3}  \tag{3.4-linear}

section wide
% With D units the function is still piecewise linear: each active unit adds a constant to the slope.
size D
given x \in \mathbb{R}
param \theta_{dj} \in \mathbb{R} \quad d \in \{1, \dots, D\}, j \in \{0, 1\}
param \phi_d \in \mathbb{R} \quad d \in \{0, \dots, D\}

h_d = a[\theta_{d0} + \theta_{d1} x]  \tag{3.5}
y = \phi_0 + \sum_{d=1}^{D} \phi_d h_d  \tag{3.6}

claim \frac{\partial y}{\partial x} = \sum_{d=1}^{D} \phi_d \theta_{d1} \mathbb{I}[\theta_{d0} + \theta_{d1} x > 0]  \tag{3.6-slope}
claim \frac{\partial^2 y}{\partial x^2} = 0  \tag{3.6-straight}

section outputs
% Two outputs share four units, and so bend at the same places.
given x \in \mathbb{R}
param \theta_{dj} \in \mathbb{R} \quad d \in \{1, \dots, 4\}, j \in \{0, 1\}
param \phi_{jd} \in \mathbb{R} \quad j \in \{1, 2\}, d \in \{0, \dots, 4\}

h_d = a[\theta_{d0} + \theta_{d1} x] \quad d \in \{1, \dots, 4\}  \tag{3.7}
y_1 = \phi_{10} + \phi_{11} h_1 + \phi_{12} h_2 + \phi_{13} h_3 + \phi_{14} h_4  \tag{3.8}
y_2 = \phi_{20} + \phi_{21} h_1 + \phi_{22} h_2 + \phi_{23} h_3 + \phi_{24} h_4  \tag{3.8}

claim \begin{bmatrix} y_1 \\ y_2 \end{bmatrix} = \phi_{:,0} + \phi_{:,1:4} \mathbf{h}  \tag{3.8-matrix}

section inputs
% With two inputs, each unit is a plane that is clipped at zero.
given \mathbf{x} \in \mathbb{R}^2
param \theta_{dj} \in \mathbb{R} \quad d \in \{1, 2, 3\}, j \in \{0, 1, 2\}
param \phi_d \in \mathbb{R} \quad d \in \{0, \dots, 3\}

h_d = a[\theta_{d0} + \theta_{d1} x_1 + \theta_{d2} x_2]  \tag{3.9}
y = \phi_0 + \phi_1 h_1 + \phi_2 h_2 + \phi_3 h_3  \tag{3.10}

claim \frac{\partial y}{\partial x_j} = \sum_{d=1}^{3} \phi_d \theta_{dj} \mathbb{I}[\theta_{d0} + \theta_{d1} x_1 + \theta_{d2} x_2 > 0]
    \quad j \in \{1, 2\}  \tag{3.10-slope}

section general
% Any number of inputs, units and outputs.
size D_i, D, D_o
given \mathbf{x} \in \mathbb{R}^{D_i}
param \theta_{di} \in \mathbb{R} \quad d \in \{1, \dots, D\}, i \in \{0, \dots, D_i\}
param \phi_{jd} \in \mathbb{R} \quad j \in \{1, \dots, D_o\}, d \in \{0, \dots, D\}

h_d = a\left[\theta_{d0} + \sum_{i=1}^{D_i} \theta_{di} x_i\right]  \tag{3.11}
y_j = \phi_{j0} + \sum_{d=1}^{D} \phi_{jd} h_d  \tag{3.12}

claim \mathbf{y} = \phi_{:,0} + \phi_{:,1:D} \, a[\theta_{:,0} + \theta_{:,1:D_i} \mathbf{x}]  \tag{3.12-matrix}

section activations
given z, \beta \in \mathbb{R}
given \alpha \in \mathbb{R}_{\ge 0}

% HardSwish is z times a ramp from 0 to 1.
\operatorname{HardSwish}[z] = \begin{cases} 0 & z < -3 \\ z (z + 3) / 6 & -3 \le z \le 3 \\ z & z > 3 \end{cases}  \tag{3.13}

claim \operatorname{HardSwish}[z] = \frac{z}{6} \min(\operatorname{ReLU}[z + 3], 6)  \tag{3.13-ramp}

% Caveat: a scale passes through the ReLU only if it is not negative.
refute \operatorname{ReLU}[\beta \cdot z] = \beta \cdot \operatorname{ReLU}[z]  \tag{3.14-any-sign}
claim \operatorname{ReLU}[\alpha \cdot z] = \alpha \cdot \operatorname{ReLU}[z]  \tag{3.14}
