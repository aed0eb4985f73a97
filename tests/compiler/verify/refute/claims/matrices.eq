% Matrix functions, their derivatives, and the domains of matrices.

section square
size n
given A, B \in \mathbb{R}^{n \times n}
given u, v \in \mathbb{R}^n
given t \in \mathbb{R}
refute A B = B A
refute (A + B)^2 = A^2 + 2 A B + B^2
refute \operatorname{expm}[A + B] = \operatorname{expm}[A] \operatorname{expm}[B]
claim \det[\operatorname{expm}[A]] = \exp[\operatorname{tr}[A]]
claim \frac{\partial}{\partial t} \operatorname{expm}[t A] = A \operatorname{expm}[t A]
claim (A + u v^T)^{-1} = A^{-1} - \frac{A^{-1} u v^T A^{-1}}{1 + v^T A^{-1} u}
claim \nabla_A \det[A] = \det[A] A^{-T}
refute \det[A] = \frac{\operatorname{tr}[A]^2 - \operatorname{tr}[A^2]}{2} \quad n \ge 2
refute \operatorname{tr}[A A B B A B] = \operatorname{tr}[B A B B A A]
claim \|A B\|_2 \le \|A\|_2 \|B\|_2
claim \|A\|_2 \le \|A\|_F
refute \|A\|_2 = \|A\|_F
refute (A B)^+ = B^+ A^+
claim A^T A \succeq 0
refute A^T A \succ 0
refute A A^+ = \mathbf{I}

section oblong
size m, n
given A \in \mathbb{R}^{m \times n}
given B \in \mathbb{R}^{n \times m}
given x \in \mathbb{R}^n
claim A A^+ A = A
claim \det[\mathbf{I} + A B] = \det[\mathbf{I} + B A]
refute \det[A B] = \det[B A]
refute \frac{\partial}{\partial A} \operatorname{tr}[A B] = B
refute x = x^T
claim \nabla_x^2 \|A x\|^2 = 2 A^T A

section domains
size n
given S, T \in \operatorname{SPD}(n)
given Y \in \operatorname{Sym}(n)
given Q \in \operatorname{Orth}(n)
given P \in \operatorname{Perm}(n)
given G \in \operatorname{Graph}(n)
given p \in \Delta^n
given x \in \mathbb{R}^n
claim S^{1/2} S^{1/2} = S
claim \nabla_S \operatorname{tr}[S^{1/2}] = \frac{1}{2} S^{-1/2}
refute (S T)^{1/2} = S^{1/2} T^{1/2}
claim S + S^{-1} \succeq 2 \mathbf{I}
refute (S + T)^2 \succeq S^2
claim \log \det S \le \operatorname{tr}[S] - n
refute x^T Y x \ge 0
refute \det Q = 1
claim \|Q\|_2 = 1
refute Q^2 = \mathbf{I}
refute P^6 = \mathbf{I}
refute P^{12} = \mathbf{I}
refute \operatorname{tr}[G^3] = 0
claim \operatorname{diag}[G \mathbf{1}] - G \succeq 0
refute \prod_k p_k > 0
claim -\sum_k p_k \log p_k \le \log n
refute -\sum_k p_k \log p_k < \log n \quad n \ge 2
refute \sum_k p_k^2 < 1 \quad n \ge 2
claim \nabla_x^2 \log \sum_k e^{x_k} \succeq 0
refute \nabla_x^2 \log \sum_k e^{x_k} \succ 0
refute \log \sum_k e^{x_k} \le \max_k x_k + 0.999 \log n
