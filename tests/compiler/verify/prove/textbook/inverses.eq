% Inverses of sums, of updates and of block matrices.
size n, m, p
given A, B, C, X \in \mathbb{R}^{n \times n}
given U, V \in \mathbb{R}^{n \times m}
given F \in \mathbb{R}^{m \times n}
given G \in \mathbb{R}^{m \times m}
given H \in \mathbb{R}^{m \times p}
given P, S \in \operatorname{SPD}(n)
given R \in \operatorname{SPD}(m)
given W \in \operatorname{Sym}(n)
given Q \in \operatorname{Orth}(n)
given \mathbf{a}, \mathbf{b}, \mathbf{x}, \boldsymbol{\mu} \in \mathbb{R}^n
given \mathbf{c}, \mathbf{s} \in \mathbb{R}^m
given t \in \mathbb{R}
given \lambda, \alpha, \beta \in \mathbb{R}_{>0}
given \mathbf{d} \in \mathbb{R}^n

claim (A B C)^{-1} = C^{-1} B^{-1} A^{-1}
claim (A - U G^{-1} F)^{-1} U G^{-1} = A^{-1} U (G - F A^{-1} U)^{-1}
claim (P^{-1} + F^T R^{-1} F)^{-1} F^T R^{-1} = P F^T (F P F^T + R)^{-1}
claim (A + \mathbf{a} \mathbf{b}^T)^{-1} = A^{-1} - \frac{A^{-1} \mathbf{a} \mathbf{b}^T A^{-1}}{1 + \mathbf{b}^T A^{-1} \mathbf{a}}
claim (\mathbf{I} + \mathbf{a} \mathbf{a}^T)^{-1} \mathbf{a} = \frac{\mathbf{a}}{1 + \|\mathbf{a}\|^2}
claim (U^T U + \mathbf{c} \mathbf{c}^T)^{-1} \mathbf{c} = \frac{(U^T U)^{-1} \mathbf{c}}{1 + \mathbf{c}^T (U^T U)^{-1} \mathbf{c}}
claim (A + U U^T)^{-1} U = A^{-1} U (\mathbf{I} + U^T A^{-1} U)^{-1}
claim (A^{-1} + B^{-1})^{-1} = A (A + B)^{-1} B = B (A + B)^{-1} A
claim A - A (A + B)^{-1} A = B - B (A + B)^{-1} B
claim A^{-1} + B^{-1} = A^{-1} (A + B) B^{-1}
claim (\mathbf{I} + U F)^{-1} U = U (\mathbf{I} + F U)^{-1}
claim (\mathbf{I} + t U F)^{-1} U = U (\mathbf{I} + t F U)^{-1}
claim (A + A B^{-1} A)^{-1} + (A + B)^{-1} = A^{-1}
claim (A - t \mathbf{I})^{-1} - (A - \lambda \mathbf{I})^{-1} = (t - \lambda) (A - t \mathbf{I})^{-1} (A - \lambda \mathbf{I})^{-1}
claim (\mathbf{I} - A)^{-1} (\mathbf{I} + A) = (\mathbf{I} + A) (\mathbf{I} - A)^{-1}
claim ((\mathbf{I} - (A - A^T)) (\mathbf{I} + A - A^T)^{-1})^T (\mathbf{I} - (A - A^T)) (\mathbf{I} + A - A^T)^{-1} = \mathbf{I}
claim (\mathbf{I} - A)^{-1} = \mathbf{I} + A + A^2 (\mathbf{I} - A)^{-1}
claim (\operatorname{diag}(\mathbf{d}) + U U^T)^{-1} = \operatorname{diag}(\mathbf{d})^{-1} - \operatorname{diag}(\mathbf{d})^{-1} U (\mathbf{I} + U^T \operatorname{diag}(\mathbf{d})^{-1} U)^{-1} U^T \operatorname{diag}(\mathbf{d})^{-1}
claim (U U^T + \lambda \mathbf{I})^{-1} = \frac{1}{\lambda} (\mathbf{I} - U (U^T U + \lambda \mathbf{I})^{-1} U^T)
claim \operatorname{tr}(U (U^T U + \lambda \mathbf{I})^{-1} U^T) = n - \lambda \operatorname{tr}((U U^T + \lambda \mathbf{I})^{-1})
claim \operatorname{tr}(U (U^T U)^{-1} U^T) = m
claim ((A + B)^T)^{-1} = ((A + B)^{-1})^T
claim (A (B + C))^{-1} = (B + C)^{-1} A^{-1}
claim \left[\begin{bmatrix} A & U \\ F & G \end{bmatrix}^{-1}\right]_{1:n,1:n} = (A - U G^{-1} F)^{-1}
claim \left[\begin{bmatrix} A & U \\ F & G \end{bmatrix}^{-1}\right]_{n+1:n+m,n+1:n+m} = (G - F A^{-1} U)^{-1}
claim \begin{bmatrix} A & U \\ F & G \end{bmatrix}^{-1} = \begin{bmatrix} A^{-1} + A^{-1} U (G - F A^{-1} U)^{-1} F A^{-1} & -A^{-1} U (G - F A^{-1} U)^{-1} \\ -(G - F A^{-1} U)^{-1} F A^{-1} & (G - F A^{-1} U)^{-1} \end{bmatrix}
claim \begin{bmatrix} A & U \\ 0 & G \end{bmatrix}^{-1} = \begin{bmatrix} A^{-1} & -A^{-1} U G^{-1} \\ 0 & G^{-1} \end{bmatrix}
claim \begin{bmatrix} A & 0 \\ 0 & G \end{bmatrix}^{-1} = \begin{bmatrix} A^{-1} & 0 \\ 0 & G^{-1} \end{bmatrix}
claim \begin{bmatrix} A & U \\ F & G \end{bmatrix} = \begin{bmatrix} \mathbf{I}_n & 0 \\ F A^{-1} & \mathbf{I}_m \end{bmatrix} \begin{bmatrix} A & 0 \\ 0 & G - F A^{-1} U \end{bmatrix} \begin{bmatrix} \mathbf{I}_n & A^{-1} U \\ 0 & \mathbf{I}_m \end{bmatrix}
claim \left[\begin{bmatrix} A & \mathbf{a} \\ \mathbf{b}^T & t \end{bmatrix}^{-1}\right]_{n+1,n+1} = \frac{1}{t - \mathbf{b}^T A^{-1} \mathbf{a}}
claim \left[\begin{bmatrix} P & F^T \\ F & 0 \end{bmatrix}^{-1}\right]_{n+1:n+m,n+1:n+m} = -(F P^{-1} F^T)^{-1}
claim (t \mathbf{I} + \mathbf{1}_n \mathbf{1}_n^T)^{-1} = \frac{1}{t} (\mathbf{I} - \frac{\mathbf{1}_n \mathbf{1}_n^T}{t + n})

refute (A + U G F)^{-1} = A^{-1} - A^{-1} U (G + F A^{-1} U)^{-1} F A^{-1}
refute (A + \mathbf{a} \mathbf{b}^T)^{-1} = A^{-1} - \frac{A^{-1} \mathbf{a} \mathbf{b}^T A^{-1}}{1 + \mathbf{a}^T A^{-1} \mathbf{b}}
refute (A^{-1} + B^{-1})^{-1} = A B (A + B)^{-1}
refute U (U^T U)^{-1} U^T = \mathbf{I}
refute \operatorname{tr}(U (U^T U)^{-1} U^T) = n
refute \operatorname{tr}((U^T U + \lambda \mathbf{I})^{-1}) = \operatorname{tr}((U U^T + \lambda \mathbf{I})^{-1})
refute (\mathbf{I} + t A)^{-1} (\mathbf{I} + t B) = \mathbf{I}
refute \begin{bmatrix} A & U \\ 0 & G \end{bmatrix}^{-1} = \begin{bmatrix} A^{-1} & A^{-1} U G^{-1} \\ 0 & G^{-1} \end{bmatrix}
refute \left[\begin{bmatrix} A & U \\ F & G \end{bmatrix}^{-1}\right]_{1:n,1:n} = A^{-1}
