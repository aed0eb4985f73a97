% A wave under a Gaussian envelope, with two parameters.
examples i \in \{1, \dots, I\}
given x_i, y_i \in \mathbb{R}
param a \in \mathbb{R} = 1
param b \in \mathbb{R} = 0.8
u = a + b x_i
minimize \frac{1}{I} \sum_i (\sin[u] \exp[-u^2 / 32] - y_i)^2
