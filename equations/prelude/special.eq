% What derivations read for the functions of `import special`, and claims for Bessel's. Numbers come from routines.

% Newton's method on log Φ, which is concave, climbs to the lower tail's quantile from below.
\operatorname{normal quantile}[p] = \begin{cases} x_7 & p < 1/2 \\ -x_7 & \text{otherwise} \end{cases} where
    q = \min(1 - p, p)
    x_0 = -\sqrt{-2 \log q}
    for k \in \{1, \dots, 7\}:
        c_k = \log\left[\frac{1 + \operatorname{erf}[x_{k-1} / \sqrt{2}]}{2}\right]
        x_k = x_{k-1} - \sqrt{2 \pi} \exp[x_{k-1}^2 / 2 + c_k] \, (c_k - \log q)
\operatorname{inverse erf}[z] = \frac{\operatorname{normal quantile}[(1 + z) / 2]}{\sqrt{2}}

% By Poisson's integral, and by Bessel's.
\operatorname{modified bessel}[\nu, x] = \frac{(x / 2)^\nu}{\sqrt{\pi} \exp[\operatorname{lgamma}[\nu + 1/2]]}
    \int_0^\pi \exp[x \cos \theta] \, |\sin \theta|^{2 \nu} \, d\theta
\operatorname{ordinary bessel}[n, x] = \frac{1}{\pi} \int_0^\pi \cos[n \theta - x \sin \theta] \, d\theta
