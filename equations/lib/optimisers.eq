% Optimisers beyond the prelude's SGD, Momentum and Adam, and schedules for their rates.

% A rate that climbs to p in w steps, falls along a cosine to f at step n, and stays there.
\operatorname{WarmupCosine}[t, p, f, w, n] = \begin{cases}
    p \frac{t + 1}{w} & t < w \\
    f + \frac{p - f}{2} \left(1 + \cos\left[\pi \frac{t - w}{n - w}\right]\right) & t < n \\
    f & \text{otherwise} \end{cases}

% Momentum whose gradient is taken where the momentum alone would lead.
rule \operatorname{Nesterov}[\alpha = 0.01, \beta = 0.9]:
    state \mathbf{m} = 0
    \mathbf{m} \leftarrow \beta \mathbf{m} + (1 - \beta) \frac{\partial L[\phi - \alpha \beta \mathbf{m}]}{\partial \phi}
    \phi \leftarrow \phi - \alpha \mathbf{m}

rule \operatorname{AdaGrad}[\alpha = 0.01, \epsilon = 10^{-8}]:
    state \mathbf{v} = 0
    \mathbf{g} = \frac{\partial L}{\partial \phi}
    \mathbf{v} \leftarrow \mathbf{v} + \mathbf{g}^2
    \phi \leftarrow \phi - \alpha \frac{\mathbf{g}}{\sqrt{\mathbf{v}} + \epsilon}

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
rule \operatorname{ClippedAdamW}[\alpha = 0.001, \beta = 0.9, \gamma = 0.999, \epsilon = 10^{-8}, \lambda = 0.01, c = 1]:
    state \mathbf{m} = 0
    state \mathbf{v} = 0
    \mathbf{g} = \frac{c}{\max\left(c, \left\|\frac{\partial L}{\partial \phi}\right\|\right)} \frac{\partial L}{\partial \phi}
    \mathbf{m} \leftarrow \beta \mathbf{m} + (1 - \beta) \mathbf{g}
    \mathbf{v} \leftarrow \gamma \mathbf{v} + (1 - \gamma) \mathbf{g}^2
    \tilde{\mathbf{m}} = \frac{\mathbf{m}}{1 - \beta^{t+1}}
    \tilde{\mathbf{v}} = \frac{\mathbf{v}}{1 - \gamma^{t+1}}
    \phi \leftarrow (1 - \alpha \lambda) \phi - \alpha \frac{\tilde{\mathbf{m}}}{\sqrt{\tilde{\mathbf{v}}} + \epsilon}
