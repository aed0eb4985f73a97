% Optimisers beyond the prelude's SGD, Momentum and Adam, and schedules for their rates.

% System: SGD, step-size schedules
% Rates that start at a: multiplied by γ every n steps, and halved by step n, as convergence under noise requires.
\operatorname{StepDecay}[t, a, \gamma, n] = a \gamma^{\lfloor t / n \rfloor}
\operatorname{InverseTime}[t, a, n] = \frac{a}{1 + t / n}

% A rate that climbs to p in w steps, falls along a cosine to f at step n, and stays there.
\operatorname{WarmupCosine}[t, p, f, w, n] = \begin{cases}
    p \frac{t + 1}{w} & t < w \\
    f + \frac{p - f}{2} \left(1 + \cos\left[\pi \frac{t - w}{n - w}\right]\right) & t < n \\
    f & \text{otherwise} \end{cases}

% System: Nesterov
% Momentum whose gradient is taken where the momentum alone would lead.
rule \operatorname{Nesterov}[\alpha = 0.01, \beta = 0.9]:
    state \mathbf{m} = 0
    \mathbf{m} \leftarrow \beta \mathbf{m} + (1 - \beta) \frac{\partial L[\phi - \alpha \beta \mathbf{m}]}{\partial \phi}
    \phi \leftarrow \phi - \alpha \mathbf{m}

% System: AdaGrad
rule \operatorname{AdaGrad}[\alpha = 0.01, \epsilon = 10^{-8}]:
    state \mathbf{v} = 0
    \mathbf{g} = \frac{\partial L}{\partial \phi}
    \mathbf{v} \leftarrow \mathbf{v} + \mathbf{g}^2
    \phi \leftarrow \phi - \alpha \frac{\mathbf{g}}{\sqrt{\mathbf{v}} + \epsilon}

% System: RMSProp
rule \operatorname{RMSProp}[\alpha = 0.001, \gamma = 0.99, \epsilon = 10^{-8}]:
    state \mathbf{v} = 0
    \mathbf{g} = \frac{\partial L}{\partial \phi}
    \mathbf{v} \leftarrow \gamma \mathbf{v} + (1 - \gamma) \mathbf{g}^2
    \phi \leftarrow \phi - \alpha \frac{\mathbf{g}}{\sqrt{\mathbf{v}} + \epsilon}

% Adam, with a decay λ of the parameters that does not pass through the moments.
rule \operatorname{AdamW}[\alpha = 0.001, \beta = 0.9, \gamma = 0.999, \epsilon = 10^{-8}, \lambda = 0.01]:
    state \mathbf{m} = 0
    state \mathbf{v} = 0
    \mathbf{g} = \frac{\partial L}{\partial \phi}
    \mathbf{m} \leftarrow \beta \mathbf{m} + (1 - \beta) \mathbf{g}
    \mathbf{v} \leftarrow \gamma \mathbf{v} + (1 - \gamma) \mathbf{g}^2
    \tilde{\mathbf{m}} = \frac{\mathbf{m}}{1 - \beta^{t+1}}
    \tilde{\mathbf{v}} = \frac{\mathbf{v}}{1 - \gamma^{t+1}}
    \phi \leftarrow (1 - \alpha \lambda) \phi - \alpha \frac{\tilde{\mathbf{m}}}{\sqrt{\tilde{\mathbf{v}}} + \epsilon}

% AdamW on a gradient whose length, over all the parameters together, is cut to at most c.
rule \operatorname{ClippedAdamW}[\alpha = 0.001, \beta = 0.9, \gamma = 0.999, \epsilon = 10^{-8}, \lambda = 0.01, c = 1.0]:
    state \mathbf{m} = 0
    state \mathbf{v} = 0
    \mathbf{g} = \frac{c}{\max\left(c, \left\|\frac{\partial L}{\partial \phi}\right\|\right)} \frac{\partial L}{\partial \phi}
    \mathbf{m} \leftarrow \beta \mathbf{m} + (1 - \beta) \mathbf{g}
    \mathbf{v} \leftarrow \gamma \mathbf{v} + (1 - \gamma) \mathbf{g}^2
    \tilde{\mathbf{m}} = \frac{\mathbf{m}}{1 - \beta^{t+1}}
    \tilde{\mathbf{v}} = \frac{\mathbf{v}}{1 - \gamma^{t+1}}
    \phi \leftarrow (1 - \alpha \lambda) \phi - \alpha \frac{\tilde{\mathbf{m}}}{\sqrt{\tilde{\mathbf{v}}} + \epsilon}

% System: Normalised (sign) gradient
rule \operatorname{SignGD}[\alpha = 0.001, \epsilon = 10^{-8}]:
    \mathbf{g} = \frac{\partial L}{\partial \phi}
    \phi \leftarrow \phi - \alpha \frac{\mathbf{g}}{|\mathbf{g}| + \epsilon}

% System: Muon
% Momentum for matrices, with its singular values brought near 1 by five of Newton and Schulz's steps.
rule \operatorname{Muon}[\alpha = 0.02, \mu = 0.95]:
    param \phi \in \mathbb{R}^{m \times n}
    state \mathbf{M} = 0
    \mathbf{M} \leftarrow \mu \mathbf{M} + \frac{\partial L}{\partial \phi}
    \mathbf{X}_0 = \frac{\mathbf{M}}{\|\mathbf{M}\|_F + 10^{-12}}
    for k \in \{1, \dots, 5\}:
        \mathbf{G}_k = \mathbf{X}_{k-1} \mathbf{X}_{k-1}^\top
        \mathbf{X}_k = 3.4445 \mathbf{X}_{k-1} + (2.0315 \mathbf{G}_k^2 - 4.775 \mathbf{G}_k) \mathbf{X}_{k-1}
    \phi \leftarrow \phi - \alpha \sqrt{m / n} \, \mathbf{X}_5

% System: Polyak averaging
% The parameters are the mean of all the iterates of gradient descent. The latest iterate is φ + d.
rule \operatorname{AveragedSGD}[\alpha = 0.01]:
    state \mathbf{d} = 0
    \mathbf{d} \leftarrow \mathbf{d} - \alpha \frac{\partial L[\phi + \mathbf{d}]}{\partial \phi}
    \phi \leftarrow \phi + \frac{\mathbf{d}}{t + 1}
    \mathbf{d} \leftarrow \frac{t}{t + 1} \mathbf{d}

% System: Projected gradient descent
% Keeps all the parameters together within a ball of radius r. To keep one in a box or a simplex, declare that set.
rule \operatorname{ProjectedGD}[\alpha = 0.01, r = 1.0]:
    \mathbf{z} = \phi - \alpha \frac{\partial L}{\partial \phi}
    \phi \leftarrow \frac{r}{\max(r, \|\mathbf{z}\|)} \mathbf{z}

% Steps from here by the gradient one step ahead. In a game, each player looks ahead alone.
rule \operatorname{Extragradient}[\alpha = 0.01]:
    \mathbf{g} = \frac{\partial L}{\partial \phi}
    \phi \leftarrow \phi - \alpha \frac{\partial L[\phi - \alpha \mathbf{g}]}{\partial \phi}

% Follows dφ/dt = −∂L/∂φ for a time h, by Runge and Kutta's method of order four.
rule \operatorname{GradientFlow}[h = 0.01]:
    \mathbf{a} = \frac{\partial L}{\partial \phi}
    \mathbf{b} = \frac{\partial L[\phi - h \mathbf{a} / 2]}{\partial \phi}
    \mathbf{c} = \frac{\partial L[\phi - h \mathbf{b} / 2]}{\partial \phi}
    \mathbf{d} = \frac{\partial L[\phi - h \mathbf{c}]}{\partial \phi}
    \phi \leftarrow \phi - \frac{h}{6} (\mathbf{a} + 2 \mathbf{b} + 2 \mathbf{c} + \mathbf{d})

% The rules below compare gradients or losses from step to step, so they need the full batch and no dropout.
% They keep to the parameters' sets by Bertsekas's two-metric projection. An entry is free (f = 1) if a plain gradient
% step to p would leave it in its set. The free entries take the rule's own step, and the others go to p.

% System: Newton
% A step that points uphill is reversed. One that raises the loss is not taken, and is tried again shorter. One that is
% not a number is taken, so that a singular Hessian is reported.
rule \operatorname{Newton}[\alpha = 1]:
    state a \in \mathbb{R} = 1
    \mathbf{g} = \frac{\partial L}{\partial \phi}
    \mathbf{H} = \frac{\partial^2 L}{\partial \phi^2}
    h = \max_j |H_{jj}|
    \mathbf{p} = \phi - \alpha a \frac{\mathbf{g}}{h + \mathbb{I}[h = 0]}
    \mathbf{f} = \mathbb{I}[\operatorname{nearest}[\mathbf{p}] = \mathbf{p}]
    R_{jk} = \begin{cases} H_{jk} & f_j f_k = 1 \\ \mathbb{I}[j = k] & \text{otherwise} \end{cases}
    \mathbf{n} = \mathbf{R}^{-1} (\mathbf{f} \odot \mathbf{g})
    c = \mathbf{g} \cdot \mathbf{n}
    \mathbf{d} = \begin{cases} \alpha a \mathbf{n} & c < 0 \\ -\alpha a \mathbf{n} & \text{otherwise} \end{cases}
    \mathbf{z} = \operatorname{nearest}\left[\begin{cases} \phi + \mathbf{d} & \mathbf{f} = 1 \\ \mathbf{p} & \text{otherwise} \end{cases}\right]
    b = \mathbb{I}[L[\mathbf{z}] \le L \lor \neg (|c| < \infty)]
    \phi \leftarrow \begin{cases} \mathbf{z} & b = 1 \\ \phi & \text{otherwise} \end{cases}
    a \leftarrow b + (1 - b) a / 4

% Newton's method with Levenberg's damping λ and Marquardt's scaling, which is safe far from a minimum. Each curvature
% counts as positive. A step that raises the loss is not taken, and the damping grows.
rule \operatorname{DampedNewton}[\lambda_0 = 0.01]:
    state u \in \mathbb{R} = 1
    \mathbf{g} = \frac{\partial L}{\partial \phi}
    \mathbf{H} = \frac{\partial^2 L}{\partial \phi^2}
    s_j = \begin{cases} |H_{jj}|^{-1/2} & H_{jj} \ne 0 \\ 1 & \text{otherwise} \end{cases}
    \mathbf{p} = \phi - \frac{\min_j s_j^2}{1 + \lambda_0 u} \mathbf{g}
    \mathbf{f} = \mathbb{I}[\operatorname{nearest}[\mathbf{p}] = \mathbf{p}]
    S_{jk} = \begin{cases} s_j s_k (H_{jk} + H_{kj}) / 2 & f_j f_k = 1 \\ \mathbb{I}[j = k] & \text{otherwise} \end{cases}
    \mathbf{V} = \operatorname{eigenvectors}[\mathbf{S}]
    \mathbf{d} = -\mathbf{s} \odot \mathbf{V} \frac{\mathbf{V}^\top (\mathbf{f} \odot \mathbf{s} \odot \mathbf{g})}{|\operatorname{eigenvalues}[\mathbf{S}]| + \lambda_0 u}
    \mathbf{z} = \operatorname{nearest}\left[\begin{cases} \phi + \mathbf{d} & \mathbf{f} = 1 \\ \mathbf{p} & \text{otherwise} \end{cases}\right]
    b = \mathbb{I}[L[\mathbf{z}] \le L]
    \phi \leftarrow \begin{cases} \mathbf{z} & b = 1 \\ \phi & \text{otherwise} \end{cases}
    u \leftarrow \begin{cases} \max(u / 3, 10^{-14}) & b = 1 \\ \min(4 u, 10^{20}) & \text{otherwise} \end{cases}

% System: BFGS / L-BFGS
% B estimates the inverse Hessian from the last move s and the change y that it made in the gradient. A step of length a
% that fails Armijo's test is not taken, and is tried again shorter. Where the loss does not curve upwards (o = 1), the
% steps grow. τ is Barzilai and Borwein's rate.
rule \operatorname{BFGS}[\alpha = 1]:
    state \mathbf{B} \in \mathbb{R}^{\operatorname{len}[\phi] \times \operatorname{len}[\phi]} = \mathbf{I}
    state \mathbf{s} = 0
    state \mathbf{h} = 0
    state a, \tau \in \mathbb{R} = 1
    \mathbf{g} = \frac{\partial L}{\partial \phi}
    \mathbf{e} = \mathbf{g} - \mathbf{h}
    \tau \leftarrow \begin{cases} (\mathbf{s} \cdot \mathbf{e}) / \|\mathbf{e}\|^2 & \mathbf{s} \cdot \mathbf{e} > 10^{-18} \\ \tau & \text{otherwise} \end{cases}
    o = \mathbb{I}[\mathbf{s} \cdot \mathbf{e} \le 0 \land \mathbf{s} \cdot \mathbf{s} > 0]
    a \leftarrow (1 + 3 o) a
    \mathbf{p} = \phi - \alpha a \tau \mathbf{g}
    \mathbf{f} = \mathbb{I}[\operatorname{nearest}[\mathbf{p}] = \mathbf{p}]
    \mathbf{s} \leftarrow \mathbf{f} \odot \mathbf{s}
    \mathbf{y} = \mathbf{f} \odot \mathbf{e}
    \rho = \begin{cases} 1 / (\mathbf{s} \cdot \mathbf{y}) & \mathbf{s} \cdot \mathbf{y} > 10^{-18} \\ 0 & \text{otherwise} \end{cases}
    \mathbf{v} = \rho \mathbf{B} \mathbf{y}
    \mathbf{B} \leftarrow \mathbf{B} - \mathbf{s} \mathbf{v}^\top - \mathbf{v} \mathbf{s}^\top + \rho (1 + \mathbf{y} \cdot \mathbf{v}) \mathbf{s} \mathbf{s}^\top
    \mathbf{d} = -\alpha a \mathbf{B} (\mathbf{f} \odot \mathbf{g})
    \mathbf{z} = \operatorname{nearest}\left[\begin{cases} \phi + \mathbf{d} & \mathbf{f} = 1 \\ \mathbf{p} & \text{otherwise} \end{cases}\right]
    b = \mathbb{I}[L[\mathbf{z}] \le L + 10^{-4} \min(0, \mathbf{g} \cdot (\mathbf{z} - \phi))]
    \mathbf{s} \leftarrow b \cdot (\mathbf{z} - \phi)
    \mathbf{h} \leftarrow \mathbf{g}
    a \leftarrow b \max(1, o a) + (1 - b) a / 4
    \phi \leftarrow \begin{cases} \mathbf{z} & b = 1 \\ \phi & \text{otherwise} \end{cases}

% The same from the last m pairs alone, newest first, by Nocedal's two loops. γ is the scale of the newest pair.
rule \operatorname{LBFGS}[\alpha = 1, m = 10]:
    for k \in \{1, \dots, m\}:
        state \mathbf{S}_k = 0
        state \mathbf{Y}_k = 0
        state \rho_k \in \mathbb{R} = 0
    state \mathbf{s} = 0
    state \mathbf{h} = 0
    state a, \gamma, \tau \in \mathbb{R} = 1
    \mathbf{g} = \frac{\partial L}{\partial \phi}
    \mathbf{e} = \mathbf{g} - \mathbf{h}
    \tau \leftarrow \begin{cases} (\mathbf{s} \cdot \mathbf{e}) / \|\mathbf{e}\|^2 & \mathbf{s} \cdot \mathbf{e} > 10^{-18} \\ \tau & \text{otherwise} \end{cases}
    o = \mathbb{I}[\mathbf{s} \cdot \mathbf{e} \le 0 \land \mathbf{s} \cdot \mathbf{s} > 0]
    a \leftarrow (1 + 3 o) a
    \mathbf{p} = \phi - \alpha a \tau \mathbf{g}
    \mathbf{f} = \mathbb{I}[\operatorname{nearest}[\mathbf{p}] = \mathbf{p}]
    \mathbf{s} \leftarrow \mathbf{f} \odot \mathbf{s}
    \mathbf{y} = \mathbf{f} \odot \mathbf{e}
    c = \mathbf{s} \cdot \mathbf{y}
    for k \in \{1, \dots, m\}:
        \mathbf{S}_k \leftarrow \begin{cases} \mathbf{S}_k & c \le 10^{-18} \\ \mathbf{s} & k = 1 \\ \mathbf{S}_{k-1} & \text{otherwise} \end{cases}
        \mathbf{Y}_k \leftarrow \begin{cases} \mathbf{Y}_k & c \le 10^{-18} \\ \mathbf{y} & k = 1 \\ \mathbf{Y}_{k-1} & \text{otherwise} \end{cases}
        \rho_k \leftarrow \begin{cases} \rho_k & c \le 10^{-18} \\ 1 / c & k = 1 \\ \rho_{k-1} & \text{otherwise} \end{cases}
    \gamma \leftarrow \begin{cases} \gamma & c \le 10^{-18} \\ c / \|\mathbf{y}\|^2 & \text{otherwise} \end{cases}
    \mathbf{q}_0 = \mathbf{f} \odot \mathbf{g}
    for k \in \{1, \dots, m\}:
        w_k = \rho_k (\mathbf{S}_k \cdot \mathbf{q}_{k-1})
        \mathbf{q}_k = \mathbf{q}_{k-1} - w_k \mathbf{Y}_k
        \mathbf{u}_k = \begin{cases} \mathbf{r}_{k+1} & k < m \\ \gamma \mathbf{q}_m & \text{otherwise} \end{cases}
        \mathbf{r}_k = \mathbf{u}_k + (w_k - \rho_k (\mathbf{Y}_k \cdot \mathbf{u}_k)) \mathbf{S}_k
    \mathbf{d} = -\alpha a \mathbf{r}_1
    \mathbf{z} = \operatorname{nearest}\left[\begin{cases} \phi + \mathbf{d} & \mathbf{f} = 1 \\ \mathbf{p} & \text{otherwise} \end{cases}\right]
    b = \mathbb{I}[L[\mathbf{z}] \le L + 10^{-4} \min(0, \mathbf{g} \cdot (\mathbf{z} - \phi))]
    \mathbf{s} \leftarrow b \cdot (\mathbf{z} - \phi)
    \mathbf{h} \leftarrow \mathbf{g}
    a \leftarrow b \max(1, o a) + (1 - b) a / 4
    \phi \leftarrow \begin{cases} \mathbf{z} & b = 1 \\ \phi & \text{otherwise} \end{cases}
