% Each `claim` must be proved. Each `refute` breaks one condition of a rule, and must not be.

section built
size n, m
given A \in \mathbb{R}^{n \times n}
given F \in \mathbb{R}^{m \times n}
given P, S \in \operatorname{SPD}(n)
given R \in \operatorname{SPD}(m)
given W \in \operatorname{Sym}(n)
given Q \in \operatorname{Orth}(n)
given \mathbf{x}, \mathbf{y} \in \mathbb{R}^n
given \mathbf{p} \in \Delta^{n}
given \mathbf{d} \in \mathbb{R}_{>0}^n
given c \in \mathbb{R}_{>0}
claim \operatorname{tr}(P S) > 0
claim \det(P + S) > 0
claim F P F^T \succeq 0
claim F P F^T + R \succ 0
claim Q P Q^T \succ 0
claim P S P \succ 0
claim P^{-1} \succ 0
claim (P^{-1} + S^{-1})^{-1} \succ 0
claim S^{-1} + F^T R^{-1} F \succ 0
claim c \mathbf{I} + F^T F \succ 0
claim (\operatorname{diag}[\mathbf{d}] + F^T F)^{-1} \succ 0
claim P - P F^T (F P F^T + R)^{-1} F P \succ 0
claim P - P F^T (F P F^T + R)^{-1} F P \preceq P
claim (P + S)^{-1} \prec P^{-1}
claim (P^{-1} + S^{-1})^{-1} \preceq P
claim P + P^{-1} \succeq 2 \mathbf{I}
claim \mathbf{I} - F^T (F F^T)^{-1} F \succeq 0
claim (\mathbf{x} - \mathbf{y}) (\mathbf{x} - \mathbf{y})^T \succeq 0
claim (\mathbf{x} - \mathbf{y})^T P^{-1} (\mathbf{x} - \mathbf{y}) \ge 0
claim \mathbf{x}^T P \mathbf{x} > 0 \quad \|\mathbf{x}\|^2 > 0
claim P - \frac{P \mathbf{x} \mathbf{x}^T P}{\mathbf{x}^T P \mathbf{x}} \succeq 0
claim P \odot S \succ 0
claim P \otimes R \succ 0
claim P^{1/2} \succ 0
claim \operatorname{diag}[\mathbf{p}] - \mathbf{p} \mathbf{p}^T \succeq 0
claim \nabla^2_{\mathbf{x}} \log \sum_i e^{x_i} \succeq 0
claim \mathbf{I}_n - \frac{1}{n} \mathbf{1}_n \mathbf{1}_n^T \succeq 0
refute \operatorname{tr}(P W) \ge 0
refute \operatorname{tr}(P S P^{-1} A^T A) \ge 0
refute F P F^T \succ 0
refute A P A^T \succ 0
refute P S \succeq 0
refute P S + S P \succeq 0
refute \mathbf{I} + A - A^T \succeq 0
refute P - P F^T (F P F^T)^{-1} F P \succ 0
refute P - F^T R^{-1} F \succeq 0
refute P + P^{-1} \succ 2 \mathbf{I}
refute P \odot W \succeq 0
refute P \otimes \mathbf{x} \mathbf{x}^T \succ 0
refute \operatorname{diag}[\mathbf{d}] - \mathbf{d} \mathbf{d}^T \succeq 0
refute \operatorname{diag}[\mathbf{p}] \succ 0

section assumed
size n, m
given P, S \in \operatorname{SPD}(n)
given R \in \operatorname{SPD}(m)
given K \in \mathbb{R}^{n \times n}
given U \in \mathbb{R}^{n \times m}
given \mathbf{x} \in \mathbb{R}^n
assume P \succeq S
assume K \succeq 0
assume \begin{bmatrix} P & U \\ U^T & R \end{bmatrix} \succ 0
claim U^T K U \succeq 0
claim K + S \succ 0
claim \mathbf{x}^T P \mathbf{x} \ge \mathbf{x}^T S \mathbf{x}
claim U^T P U \succeq U^T S U
claim \operatorname{tr}(P) \ge \operatorname{tr}(S)
claim S^{-1} \succeq P^{-1}
claim P - U R^{-1} U^T \succ 0
claim R - U^T P^{-1} U \succ 0
refute K \succ 0
refute P \succ S
refute P P \succeq S S
refute S - U R^{-1} U^T \succ 0

section blocks
size n, m
given S \in \operatorname{SPD}(n + m)
given a, b, c \in \mathbb{R}
claim S_{1:n,1:n} \succ 0
claim S_{1:n,1:n} - S_{1:n,n+1:n+m} \cdot (S_{n+1:n+m,n+1:n+m})^{-1} S_{n+1:n+m,1:n} \succ 0
claim \begin{bmatrix} a & b \\ b & c \end{bmatrix} \succ 0 \quad a > 0, a c > b^2
refute \begin{bmatrix} a & b \\ b & c \end{bmatrix} \succeq 0 \quad a \ge 0, a c \ge b^2
