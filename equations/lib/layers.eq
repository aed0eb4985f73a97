% Activations, normalisations and dropout.

\operatorname{LeakyReLU}[z] = \max(z, 0.2 z)
\operatorname{ELU}[z] = \begin{cases} z & z > 0 \\ \exp[z] - 1 & \text{otherwise} \end{cases}
\operatorname{SiLU}[z] = z \cdot \operatorname{sig}[z]

% System: Layer normalisation
% These two have no scale or offset of their own: write γ ⊙ LayerNorm[z] + δ.
\operatorname{LayerNorm}[\mathbf{z} \in \mathbb{R}^D] = \frac{\mathbf{z} - \mu}{\sqrt{v + 10^{-5}}} where
    \mu = \frac{1}{D} \sum_d z_d
    v = \frac{1}{D} \sum_d (z_d - \mu)^2
\operatorname{RMSNorm}[\mathbf{z} \in \mathbb{R}^D] = \frac{\mathbf{z}}{\sqrt{\frac{1}{D} \|\mathbf{z}\|^2 + 10^{-5}}}

% Drops z with probability p while training. The caller draws u from Uniform(0, 1), in the shape of z.
\operatorname{Dropout}[z, u, p] = \begin{cases} \frac{z \, \mathbb{I}[u \ge p]}{1 - p} & \mathrm{training} \\ z & \text{otherwise} \end{cases}
