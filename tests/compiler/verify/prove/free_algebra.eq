% Each `claim` must be proved. Each `refute` breaks one side condition of the rule above it, and must not be.

section words
size n, m
given A, B \in \mathbb{R}^{n \times n}
given U \in \mathbb{R}^{n \times m}
given F \in \mathbb{R}^{m \times n}
given \mathbf{x}, \mathbf{v} \in \mathbb{R}^n
given t \in \mathbb{R}
claim (\mathbf{I} + U F)^{-1} U = U (\mathbf{I} + F U)^{-1}
claim A B = \mathbf{I} \Rightarrow B A = \mathbf{I}
refute U F = \mathbf{I} \Rightarrow F U = \mathbf{I}
refute A B = t \mathbf{I} \Rightarrow B A = t \mathbf{I}
claim t A \mathbf{x} = t \mathbf{v}, t \ne 0 \Rightarrow A \mathbf{x} = \mathbf{v}
refute t A \mathbf{x} = t \mathbf{v} \Rightarrow A \mathbf{x} = \mathbf{v}
claim A \mathbf{x} = 0 \Rightarrow \mathbf{x} + A^{-1} \mathbf{x} = 0
refute A \mathbf{x} = 0 \Rightarrow \mathbf{x} + \begin{cases} A^{-1} \mathbf{x} & \det A \ne 0 \\ 0 \mathbf{x} & \text{otherwise} \end{cases} = 0
refute A \mathbf{x} = 0 \Rightarrow \mathbf{x} + \sum_{k=2}^{m} A^{-1} \mathbf{x} = 0
refute \operatorname{diag}(\mathbf{v}) \mathbf{x} = 0 \Rightarrow \mathbf{x} = 0
claim \det(\mathbf{I} + U F) = \det(\mathbf{I} + F U)
refute \det(t \mathbf{I} + U F) = \det(t \mathbf{I} + F U)
claim U^+ U U^+ = U^+
refute U^+ U = \mathbf{I}
claim \left(\prod_j (2 \, \mathbb{I}[x_j > 0] + 1)\right)^{-1} = \prod_j (1 - \frac{2}{3} \mathbb{I}[x_j > 0])
refute \left(\prod_j (2 \, \mathbb{I}[x_j > 0] + 1)\right)^{-1} = \prod_j (1 - \frac{2}{3} \mathbb{I}[x_j \ge 0])

section structures
size n, m
given A \in \mathbb{R}^{n \times n}
given G \in \mathbb{R}^{m \times m}
given U \in \mathbb{R}^{n \times m}
given W \in \operatorname{Sym}(n)
given P \in \operatorname{SPD}(n)
claim \det \begin{bmatrix} 0 & A \\ G & 0 \end{bmatrix} = (-1)^{n m} \det(A) \det(G)
refute \det \begin{bmatrix} 0 & A \\ G & 0 \end{bmatrix} = \det(A) \det(G)
claim \det(A \otimes G) = \det(A)^m \det(G)^n
refute \det(A \otimes G) = \det(A)^n \det(G)^m
claim \operatorname{vec}(A U G) = (G^T \otimes A) \operatorname{vec}(U)
claim \operatorname{tr}(W^2) = \sum_j [\operatorname{eigenvalues}[W]]_j^2
refute \operatorname{eigenvalues}[-W] = -\operatorname{eigenvalues}[W]
claim (P^2)^{1/2} = P
refute (W^2)^{1/2} = W
