% Searches for the most probable text of T words, under a small recurrent language model.

% The state h scores each of the V words, and the word that is chosen moves it on.
size T = 4, V = 3, H = 4
given \mathbf{c} \in \mathbb{R}^H
param \mathbf{E}, \boldsymbol{\Omega} \in \mathbb{R}^{V \times H} \sim \mathcal{N}(0, 1)
param \mathbf{W} \in \mathbb{R}^{H \times H} \sim \mathcal{N}(0, 1)

\operatorname{score}[\mathbf{h}] = \log \operatorname{softmax}[\boldsymbol{\Omega} \mathbf{h}]
\operatorname{next}[\mathbf{h}, \mathbf{e}] = \tanh[\mathbf{W} \mathbf{h} + \mathbf{e}]
% The word at place k of a list that goes through all the words again and again.
\operatorname{word}[k] = \operatorname{argmax}_{v=1}^{V} \mathbb{I}[(k - v) \bmod V = 0]

section greedy
% System: Greedy search
\mathbf{h}_0 = \mathbf{c}
for t \in \{1, \dots, T\}:
    y_t = \operatorname{argmax}_v \operatorname{score}_v[\mathbf{h}_{t-1}]
    \mathbf{h}_t = \operatorname{next}[\mathbf{h}_{t-1}, \mathbf{E}_{y_t}]

section exhaustive
% System: Exhaustive search
% Text j is the number j − 1, written with T digits in base V.
size J = V^T
for j \in \{1, \dots, J\}:
    r_{j0} = j - 1
    \mathbf{h}_{j0} = \mathbf{c}
    for t \in \{1, \dots, T\}:
        w_{jt} = \operatorname{word}[r_{j,t-1} + 1]
        r_{jt} = \lfloor r_{j,t-1} / V \rfloor
        \mathbf{h}_{jt} = \operatorname{next}[\mathbf{h}_{j,t-1}, \mathbf{E}_{w_{jt}}]
    s_j = \sum_{t=1}^{T} \operatorname{score}_{w_{jt}}[\mathbf{h}_{j,t-1}]

\hat{j} = \operatorname{argmax}_j s_j
\mathbf{y} = \mathbf{w}_{\hat{j}}

section beam
% System: Beam search
% Each step extends B texts by every word, and keeps the best B. Text b came from text p, by the word w.
% At first there is only one text. The winner is traced back from the end.
size B = 2
for b \in \{1, \dots, B\}:
    s_{0b} = \begin{cases} 0 & b = 1 \\ -\infty & \text{otherwise} \end{cases}
    \mathbf{h}_{0b} = \mathbf{c}
for t \in \{1, \dots, T\}:
    \mathbf{a}_t = \operatorname{concat}_{b=1}^{B} (s_{t-1,b} + \operatorname{score}[\mathbf{h}_{t-1,b}])
    \mathbf{k}_t = \operatorname{argtopk}[\mathbf{a}_t, B]
    for b \in \{1, \dots, B\}:
        p_{tb} = 1 + \lfloor (k_{tb} - 1) / V \rfloor
        w_{tb} = \operatorname{word}[k_{tb}]
        s_{tb} = a_{t, k_{tb}}
        \mathbf{h}_{tb} = \operatorname{next}[\mathbf{h}_{t-1, p_{tb}}, \mathbf{E}_{w_{tb}}]

q_T = 1
q_{t-1} = p_{t, q_t} \quad t \in \{T, \dots, 2\}
y_t = w_{t, q_t} \quad t \in \{1, \dots, T\}

section channel
% System: Noisy-channel decoding
% Of J candidates, choose the text that is both probable and likely to have been turned into what was heard.
% The channel turns word m into word n with probability C_mn.
size J
given w_{jt} \in [V] \quad j \in \{1, \dots, J\}, t \in \{1, \dots, T\}
given x_t \in [V] \quad t \in \{1, \dots, T\}
given \mathbf{C}_m \in \Delta^V \quad m \in \{1, \dots, V\}

for j \in \{1, \dots, J\}:
    \mathbf{h}_{j0} = \mathbf{c}
    \mathbf{h}_{jt} = \operatorname{next}[\mathbf{h}_{j,t-1}, \mathbf{E}_{w_{jt}}] \quad t \in \{1, \dots, T\}
    s_j = \sum_{t=1}^{T} (\operatorname{score}_{w_{jt}}[\mathbf{h}_{j,t-1}] + \log C_{w_{jt}, x_t})

\mathrm{posterior} = \operatorname{softmax}[\mathbf{s}]
\hat{j} = \operatorname{argmax}_j s_j
