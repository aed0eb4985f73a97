% A variational autoencoder of binary images.
size D, H = 256, Z = 16
examples i \in \{1, \dots, I\}
given x_i \in [0, 1]^D
param A \in \mathbb{R}^{H \times D}
param M, S \in \mathbb{R}^{Z \times H}
param B \in \mathbb{R}^{H \times Z}
param C \in \mathbb{R}^{D \times H}
param a, b \in \mathbb{R}^H
param c \in \mathbb{R}^D
random e_i \in \mathbb{R}^Z \sim \mathcal{N}(0, 1)
h = \operatorname{ReLU}[A x_i + a]
m = M h
s = S h
p = \sigma[C \operatorname{ReLU}[B (m + \exp[s / 2] \odot e_i) + b] + c]
r = \sum_d (x_d \log[p_d] + (1 - x_d) \log[1 - p_d])
minimize \frac{1}{I} \sum_i (\frac{1}{2} (\sum_k (\exp[s_k] + m_k^2 - 1 - s_k)) - r)
