% Special functions beyond the prelude's Γ and erf. They are written naively: the compiler stabilises them as it does yours.

\operatorname{digamma}[z] = \operatorname{lgamma}'(z)
\operatorname{Beta}[a, b] = \frac{\Gamma[a] \, \Gamma[b]}{\Gamma[a + b]}

\operatorname{erfc}[z] = 1 - \operatorname{erf}[z]
\operatorname{NormalCDF}[z] = \frac{1}{2} \left(1 + \operatorname{erf}\left[\frac{z}{\sqrt{2}}\right]\right)

% The inverses of NormalCDF and of erf.
\operatorname{probit}[p] = \operatorname{normal quantile}[p]
\operatorname{erfinv}[z] = \operatorname{inverse erf}[z]

% Bessel's functions. The logarithm of BesselI stays finite where it overflows.
\operatorname{BesselI}[\nu, x] = \begin{cases} \operatorname{modified bessel}[\nu, x] & \nu > -1/2 \end{cases}
\operatorname{BesselJ}[n, x] = \begin{cases}
    \operatorname{ordinary bessel}[n, x] & n = \lfloor n \rfloor \land |n| \le 10^7 \end{cases}
