% Ways to descend that are more than a rule. The rules themselves are in the library's optimisers.

import optimisers

section descent
% System: Gradient descent
% Repeated until it stops moving, on least squares. The rate is the inverse of the largest curvature.
size N, D
given \mathbf{X} \in \mathbb{R}^{N \times D}
given \mathbf{y} \in \mathbb{R}^N

E[\mathbf{w}] = \frac{1}{2} \|\mathbf{X} \mathbf{w} - \mathbf{y}\|^2
\eta = \operatorname{singular values}_1[\mathbf{X}]^{-2}
\hat{\mathbf{w}} = \operatorname{fix}_{\mathbf{w} \in \mathbb{R}^D} (\mathbf{w} - \eta \nabla E(\mathbf{w}))

section valley
% System: Momentum / heavy ball
% System: Adam
% Two copies of one narrow valley, each descended by a rule of the prelude.
param \mathbf{u}, \mathbf{v} \in \mathbb{R}^2 = [1; 1]

E[\mathbf{w}] = \frac{1}{2} (w_1^2 + 25 w_2^2)
minimize E[\mathbf{u}] over \mathbf{u} with \operatorname{Momentum}[\alpha = 1/5, \beta = 4/9]
minimize E[\mathbf{v}] over \mathbf{v} with \operatorname{Adam}[\alpha = 0.1]

section flow
% System: Gradient flow, modified flow
% Steps of size α from u stay closer to the flow w, on a loss that adds α/4 of the squared gradient, than to the flow v.
const \alpha = 0.1
size \text{attempts} = 64
param u \in \mathbb{R} = 1
state n \in \mathbb{R} = 0

E[z] = \frac{z^4}{4}
M[z] = E[z] + \frac{\alpha}{4} E'[z]^2
\frac{dp}{dt} = -E'[p]
\frac{dq}{dt} = -M'[q]
p(0) = 1
q(0) = 1
v = p(\alpha n)
w = q(\alpha n)
minimize E[u] with \operatorname{SGD}[\alpha]
update:
    n \leftarrow n + 1

section alternating
% System: Alternating descent-ascent
% On a bilinear game the players circle the equilibrium for ever, and neither approach it nor leave it.
const \eta = 0.3
param \theta, \psi \in \mathbb{R} = 1

\ell = \theta \psi
minimize \ell over \theta with \operatorname{SGD}[\eta]
maximize \ell over \psi with \operatorname{SGD}[\eta]

section extragradient
% System: Extragradient
% When both players look one step ahead together, they spiral in.
const \eta = 0.3
param \theta, \psi \in \mathbb{R} = 1

\ell = \theta \psi
\mathbf{z} = \{\theta, \psi\}
\mathbf{v} = \left[\frac{\partial \ell}{\partial \theta}; -\frac{\partial \ell}{\partial \psi}\right]
update:
    \mathbf{z} \leftarrow \mathbf{z} - \eta \left. \mathbf{v} \right|_{\mathbf{z} = \mathbf{z} - \eta \mathbf{v}}

section differences
% System: Finite differences
% The error of a forward difference falls as h, and that of a central one as h².
size D = 3
const h = 0.001
given \mathbf{w} \in \mathbb{R}^D

E[\mathbf{z}] = \log \sum_j \exp[z_j]
\mathbf{U} = h \mathbf{I}_D
\mathrm{forward}_j = \frac{E[\mathbf{w} + \mathbf{U}_j] - E[\mathbf{w}]}{h}
\mathrm{central}_j = \frac{E[\mathbf{w} + \mathbf{U}_j] - E[\mathbf{w} - \mathbf{U}_j]}{2 h}
