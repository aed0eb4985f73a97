% Two encoders, trained to match each example with its own partner in the batch.
size D, H = 64
examples i \in \{1, \dots, I\}
given x_i, y_i \in \mathbb{R}^D
param U, V \in \mathbb{R}^{H \times D}
p_i = \tanh[U x_i]
q_i = \tanh[V y_i]
minimize -\frac{1}{I} \sum_i \log \frac{\exp[p_i \cdot q_i]}{\sum_{i'} \exp[p_i \cdot q_{i'}]}
