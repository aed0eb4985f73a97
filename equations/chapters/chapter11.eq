% Residual networks: paths that skip layers, and batch normalisation.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".

\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}

section sequential
% Each layer is any smooth function of the one before, so there is one path from the first to the output.
size D, N
given \mathbf{x} \in \mathbb{R}^D
param \boldsymbol{\phi}_1, \boldsymbol{\phi}_2, \boldsymbol{\phi}_3, \boldsymbol{\phi}_4 \in \mathbb{R}^N
given \mathbf{f}_1, \mathbf{f}_2, \mathbf{f}_3, \mathbf{f}_4 : \mathbb{R}^D \times \mathbb{R}^N \to \mathbb{R}^D

\mathbf{h}_1 = \mathbf{f}_1[\mathbf{x}, \boldsymbol{\phi}_1]  \tag{11.1}
\mathbf{h}_2 = \mathbf{f}_2[\mathbf{h}_1, \boldsymbol{\phi}_2]  \tag{11.1}
\mathbf{h}_3 = \mathbf{f}_3[\mathbf{h}_2, \boldsymbol{\phi}_3]  \tag{11.1}
\mathbf{y} = \mathbf{f}_4[\mathbf{h}_3, \boldsymbol{\phi}_4]  \tag{11.1}

% As one formula.
\mathbf{y}' = \mathbf{f}_4[\mathbf{f}_3[\mathbf{f}_2[\mathbf{f}_1[\mathbf{x}, \boldsymbol{\phi}_1], \boldsymbol{\phi}_2],
    \boldsymbol{\phi}_3], \boldsymbol{\phi}_4]  \tag{11.2}

claim \pd{\mathbf{y}'}{\boldsymbol{\phi}_1} = \pd{\mathbf{h}_1}{\boldsymbol{\phi}_1} \pd{\mathbf{y}}{\mathbf{h}_1}  \tag{11.2-first}

% The book names each factor after the function whose value it is: its f_1 is h_1.
claim \pd{\mathbf{y}}{\mathbf{h}_1} = \pd{\mathbf{h}_2}{\mathbf{h}_1} \pd{\mathbf{h}_3}{\mathbf{h}_2} \pd{\mathbf{y}}{\mathbf{h}_3}  \tag{11.3}

section residual
% Each layer adds to its input. The parameters are left inside the functions, and u_k is the value of f_k.
size D
given \mathbf{x} \in \mathbb{R}^D
given \mathbf{f}_1, \mathbf{f}_2, \mathbf{f}_3, \mathbf{f}_4 : \mathbb{R}^D \to \mathbb{R}^D

\mathbf{u}_1 = \mathbf{f}_1[\mathbf{x}]
\mathbf{u}_2 = \mathbf{f}_2[\mathbf{h}_1]
\mathbf{u}_3 = \mathbf{f}_3[\mathbf{h}_2]
\mathbf{u}_4 = \mathbf{f}_4[\mathbf{h}_3]
\mathbf{h}_1 = \mathbf{x} + \mathbf{u}_1  \tag{11.4}
\mathbf{h}_2 = \mathbf{h}_1 + \mathbf{u}_2  \tag{11.4}
\mathbf{h}_3 = \mathbf{h}_2 + \mathbf{u}_3  \tag{11.4}
\mathbf{y} = \mathbf{h}_3 + \mathbf{u}_4  \tag{11.4}

% Eight paths lead from the first layer to the output. Each step of a path is a direct derivative: the Jacobian J_k
% of one layer by its own input, whichever earlier layer the path comes from.
\mathbf{J}_2 = \pd{\mathbf{u}_2}{\mathbf{h}_1}
\mathbf{J}_3 = \pd{\mathbf{u}_3}{\mathbf{h}_2}
\mathbf{J}_4 = \pd{\mathbf{u}_4}{\mathbf{h}_3}

% Caveat: the book's factors must be direct derivatives. Total ones already hold the longer paths, and count them twice.
refute \pd{\mathbf{y}}{\mathbf{u}_1} = \mathbf{I} + \pd{\mathbf{u}_2}{\mathbf{u}_1}
    + \left(\pd{\mathbf{u}_3}{\mathbf{u}_1} + \pd{\mathbf{u}_2}{\mathbf{u}_1} \pd{\mathbf{u}_3}{\mathbf{u}_2}\right)
    + \left(\pd{\mathbf{u}_4}{\mathbf{u}_1} + \pd{\mathbf{u}_2}{\mathbf{u}_1} \pd{\mathbf{u}_4}{\mathbf{u}_2}
    + \pd{\mathbf{u}_3}{\mathbf{u}_1} \pd{\mathbf{u}_4}{\mathbf{u}_3}
    + \pd{\mathbf{u}_2}{\mathbf{u}_1} \pd{\mathbf{u}_3}{\mathbf{u}_2} \pd{\mathbf{u}_4}{\mathbf{u}_3}\right)  \tag{11.6-total}
claim \pd{\mathbf{y}}{\mathbf{u}_1} = \mathbf{I} + \mathbf{J}_2 + (\mathbf{J}_3 + \mathbf{J}_2 \mathbf{J}_3)
    + (\mathbf{J}_4 + \mathbf{J}_2 \mathbf{J}_4 + \mathbf{J}_3 \mathbf{J}_4 + \mathbf{J}_2 \mathbf{J}_3 \mathbf{J}_4)  \tag{11.6}

section unravelled
% As one formula, here for one feature, it is the input and four smaller networks. A path takes or skips each layer.
given x \in \mathbb{R}
given f_1, f_2, f_3, f_4 : \mathbb{R} \to \mathbb{R}

y = x + f_1[x]
    + f_2[x + f_1[x]]
    + f_3[x + f_1[x] + f_2[x + f_1[x]]]
    + f_4[x + f_1[x] + f_2[x + f_1[x]] + f_3[x + f_1[x] + f_2[x + f_1[x]]]]  \tag{11.5}
h_1 = x + f_1[x]
h_2 = h_1 + f_2[h_1]
h_3 = h_2 + f_3[h_2]

claim \pd{y}{x} = (1 + f_1'[x]) (1 + f_2'[h_1]) (1 + f_3'[h_2]) (1 + f_4'[h_3])  \tag{11.5-paths}

section batchnorm
% One activation is standardised over the batch, and then given the mean δ and the deviation γ.
examples i \in \{1, \dots, I\}
given h_i \in \mathbb{R}
param \gamma, \delta \in \mathbb{R}
given \epsilon \in \mathbb{R}_{\ge 0}

m_h = \frac{1}{I} \sum_i h_i  \tag{11.7}
s_h = \sqrt{\frac{1}{I} \sum_i (h_i - m_h)^2}  \tag{11.7}
h'_i = \frac{h_i - m_h}{s_h + \epsilon}  \tag{11.8}
h''_i = \gamma h'_i + \delta  \tag{11.9}

claim \frac{1}{I} \sum_i h'_i = 0, \frac{1}{I} \sum_i (h'_i)^2 = \frac{s_h^2}{(s_h + \epsilon)^2}  \tag{11.8-standard}
claim \frac{1}{I} \sum_i h''_i = \delta  \tag{11.9-mean}
claim \frac{1}{I} \sum_i (h''_i - \delta)^2 = \gamma^2 \quad \text{for } \epsilon = 0  \tag{11.9-variance}

section graph
% The same as a graph of small steps, with ε under the root. The book's 𝔼 is the mean over the batch.
size I
given \mathbf{z}, \mathbf{g} \in \mathbb{R}^I
param \gamma, \delta \in \mathbb{R}
given \epsilon \in \mathbb{R}_{>0}

f_1 = \frac{1}{I} \sum_i z_i  \tag{11.10}
\mathbf{f}_2 = \mathbf{z} - f_1
\mathbf{f}_3 = \mathbf{f}_2^2
f_4 = \frac{1}{I} \sum_i f_{3,i}
f_5 = \sqrt{f_4 + \epsilon}
f_6 = 1 / f_5
\mathbf{f}_7 = \mathbf{f}_2 \times f_6
\mathbf{z}' = \mathbf{f}_7 \times \gamma + \delta

% A gradient g comes back without its mean, and without its part along the standardised values.
claim \pd{(\mathbf{g}^T \mathbf{z}')}{\mathbf{z}}
    = \gamma f_6 \cdot \left(\mathbf{g} - \frac{1}{I} \sum_i g_i - \frac{\mathbf{g}^T \mathbf{f}_7}{I} \mathbf{f}_7\right)  \tag{11.10-backward}
