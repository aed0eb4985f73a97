% Special functions beyond the prelude's Γ and erf.

\operatorname{digamma}[z] = \operatorname{lgamma}'(z)
\operatorname{Beta}[a, b] = \exp[\operatorname{lgamma}[a] + \operatorname{lgamma}[b] - \operatorname{lgamma}[a + b]]

% In the tail 1 − erf would cancel. There it is (2z / π) ∫ exp(−z² − t²) / (z² + t²) dt over t > 0, by the midpoint rule
% with a term for the integrand's pole.
\operatorname{erfc}[z] = \begin{cases}
    1 - \operatorname{erf}[z] & z < 1 \\
    \frac{z \exp[-z^2]}{\pi} \sum_{k=1}^{13} \frac{\exp[-(2k - 1)^2 / 16]}{z^2 + (2k - 1)^2 / 16}
        + 2 \, \mathbb{I}[z < 2 \pi] \operatorname{sig}[-4 \pi z] & z < \infty \\
    0 & z = \infty \end{cases}
\operatorname{NormalCDF}[z] = \frac{1}{2} \operatorname{erfc}\left[-\frac{z}{\sqrt{2}}\right]

% The inverse of NormalCDF. Newton's method on log Φ, which is concave, climbs to the lower tail's quantile from below.
\operatorname{probit}[p] = \begin{cases} x_7 & p < 1/2 \\ -x_7 & \text{otherwise} \end{cases} where
    q = \min(1 - p, p)
    x_0 = -\sqrt{-2 \log q}
    for k \in \{1, \dots, 7\}:
        c_k = \log \operatorname{NormalCDF}[x_{k-1}]
        x_k = x_{k-1} - \sqrt{2 \pi} \exp[x_{k-1}^2 / 2 + c_k] \, (c_k - \log q)
\operatorname{erfinv}[z] = \frac{\operatorname{probit}[(1 + z) / 2]}{\sqrt{2}}

% Bessel's functions of order ν ≥ 0, by Poisson's integral. The logarithm of BesselI stays finite where it overflows.
\operatorname{BesselI}[\nu, x] = \frac{(x / 2)^\nu}{\sqrt{\pi} \exp[\operatorname{lgamma}[\nu + 1/2]]}
    \int_0^\pi \exp[x \cos \theta] \, |\sin \theta|^{2 \nu} \, d\theta
% Of a whole order n, for |x| + n up to about 100. Beyond that, the integrand oscillates faster than the quadrature's grid.
\operatorname{BesselJ}[n, x] = \begin{cases}
    \frac{1}{\pi} \int_0^\pi \cos[n \theta - x \sin \theta] \, d\theta & |x| + |n| \le 100 \land n = \lfloor n \rfloor \end{cases}
