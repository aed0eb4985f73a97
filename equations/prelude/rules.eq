% The optimisers that need no import.

rule \operatorname{SGD}[\alpha = 0.01]:
    \phi \leftarrow \phi - \alpha \frac{\partial L}{\partial \phi}

rule \operatorname{Momentum}[\alpha = 0.01, \beta = 0.9]:
    state \mathbf{m} = 0
    \mathbf{m} \leftarrow \beta \mathbf{m} + (1 - \beta) \frac{\partial L}{\partial \phi}
    \phi \leftarrow \phi - \alpha \mathbf{m}

rule \operatorname{Adam}[\alpha = 0.001, \beta = 0.9, \gamma = 0.999, \epsilon = 10^{-8}]:
    state \mathbf{m} = 0
    state \mathbf{v} = 0
    \mathbf{m} \leftarrow \beta \mathbf{m} + (1 - \beta) \frac{\partial L}{\partial \phi}
    \mathbf{v} \leftarrow \gamma \mathbf{v} + (1 - \gamma) \left(\frac{\partial L}{\partial \phi}\right)^2
    \tilde{\mathbf{m}} = \frac{\mathbf{m}}{1 - \beta^{t+1}}
    \tilde{\mathbf{v}} = \frac{\mathbf{v}}{1 - \gamma^{t+1}}
    \phi \leftarrow \phi - \alpha \frac{\tilde{\mathbf{m}}}{\sqrt{\tilde{\mathbf{v}}} + \epsilon}
