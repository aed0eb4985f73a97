% Matrix factorisation: a rating is the product of a user's vector and an item's.
size M = 2000, N = 3000, D = 32
examples i \in \{1, \dots, I\}
given u_i \in [M]
given v_i \in [N]
given y_i \in \mathbb{R}
param P \in \mathbb{R}^{M \times D}
param Q \in \mathbb{R}^{N \times D}
minimize \frac{1}{I} \sum_i (y_i - \sum_d P_{u_i, d} Q_{v_i, d})^2
