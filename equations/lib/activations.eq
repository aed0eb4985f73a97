% Activations beyond the prelude's, and the units that are built from them.

% System: ReLU, leaky/parametric ReLU, absolute value
% The slope a of the negative side may be a parameter. It is 0 for the ReLU, and -1 for the absolute value.
\operatorname{PReLU}[z, a] = \begin{cases} z & z \ge 0 \\ a z & \text{otherwise} \end{cases}

% System: HardSwish, Heaviside, rect
\operatorname{HardSwish}[z] = \begin{cases} 0 & z < -3 \\ z (z + 3) / 6 & z \le 3 \\ z & \text{otherwise} \end{cases}
\operatorname{Heaviside}[z] = \mathbb{I}[z \ge 0]
\operatorname{rect}[z] = \mathbb{I}[0 \le z \le 1]

% System: GELU
% The prelude's GELU uses erf. This is the approximation that many trained networks expect.
\operatorname{TanhGELU}[z] = \frac{z}{2} \left(1 + \tanh\left[\sqrt{\frac{2}{\pi}} (z + 0.044715 z^3)\right]\right)

% The greatest of K affine functions, which is a hinge for K = 2.
\operatorname{Maxout}[\mathbf{W} \in \mathbb{R}^{K \times D}, \mathbf{b} \in \mathbb{R}^K, \mathbf{x} \in \mathbb{R}^D]
    = \max_k [\mathbf{W} \mathbf{x} + \mathbf{b}]_k
