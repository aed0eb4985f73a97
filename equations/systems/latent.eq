% Autoencoders and latent-variable models.

section linear
% The best code of K numbers spans the K leading principal directions.
size D, K = 2
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^D
param \mathbf{C} \in \mathbb{R}^{K \times D}, \mathbf{W} \in \mathbb{R}^{D \times K}

L = \frac{1}{2 I} \sum_i \|\mathbf{x}_i - \mathbf{W} \mathbf{C} \mathbf{x}_i\|^2
minimize L
