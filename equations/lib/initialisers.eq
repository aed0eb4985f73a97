% The variances of first weights, for a layer from n units to m: \sim \mathcal{N}(0, He[n]).

\operatorname{LeCun}[n] = \frac{1}{n}
\operatorname{Glorot}[m, n] = \frac{2}{m + n}
\operatorname{He}[n] = \frac{2}{n}

% Uniform(−a, a) has the variance v where a is this.
\operatorname{UniformBound}[v] = \sqrt{3 v}
