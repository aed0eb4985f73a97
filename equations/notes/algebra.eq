% Linear algebra: traces, determinants, inverses and norms.

section traces
size m, n
given A \in \mathbb{R}^{m \times n}
given B \in \mathbb{R}^{n \times m}

claim \operatorname{tr}[A B] = \operatorname{tr}[B A]  \tag{trace-cyclic}
