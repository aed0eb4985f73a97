% Kronecker products, vec and differentials.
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
given K \in \mathbb{R}^{p \times p}

claim (U \otimes H)^T = U^T \otimes H^T
claim (A \otimes G)^{-1} = A^{-1} \otimes G^{-1}
claim \operatorname{vec}(A U H) = (H^T \otimes A) \operatorname{vec}(U)
claim \operatorname{vec}(\mathbf{a} \mathbf{c}^T) = \mathbf{c} \otimes \mathbf{a}
claim (A \otimes G) (U \otimes H) = (A U) \otimes (G H)
claim (A \otimes G) (\mathbf{a} \otimes \mathbf{c}) = (A \mathbf{a}) \otimes (G \mathbf{c})
claim (U \otimes H) \otimes G = U \otimes (H \otimes G)
claim (A + B) \otimes G = A \otimes G + B \otimes G
claim \operatorname{tr}(A \otimes G) = \operatorname{tr}(A) \operatorname{tr}(G)
claim \operatorname{tr}(A \otimes B) = \operatorname{tr}(A) \operatorname{tr}(B)
claim \det(A \otimes G) = \det(A)^m \det(G)^n
claim \log \det(P \otimes R) = m \log \det P + n \log \det R
claim \operatorname{tr}(U^T V) = \operatorname{vec}(U)^T \operatorname{vec}(V)
claim \operatorname{tr}(U^T A V G^T) = \operatorname{vec}(U)^T (G \otimes A) \operatorname{vec}(V)
claim \|U \otimes H\|_F = \|U\|_F \|H\|_F
claim \|\operatorname{vec}(U)\| = \|U\|_F
claim \operatorname{vec}(A U + U G) = (\mathbf{I}_m \otimes A + G^T \otimes \mathbf{I}_n) \operatorname{vec}(U)
claim \operatorname{vec}(A \odot B) = \operatorname{vec}(A) \odot \operatorname{vec}(B)
claim \mathbf{I}_n \otimes \mathbf{I}_m = \mathbf{I}
claim (Q \otimes Q)^T (Q \otimes Q) = \mathbf{I}
claim (A \otimes G \otimes K)^{-1} = A^{-1} \otimes G^{-1} \otimes K^{-1}
claim (G \otimes A)^{-1} \operatorname{vec}(U) = \operatorname{vec}(A^{-1} U G^{-T})
claim ((A + B) \otimes G)^{-1} = (A + B)^{-1} \otimes G^{-1}
claim (\mathbf{I}_m \otimes A)^{-1} = \mathbf{I}_m \otimes A^{-1}
claim (U \otimes H)^+ = U^+ \otimes H^+
claim (P \otimes R)^{1/2} = P^{1/2} \otimes R^{1/2}
claim \mathbf{a} \otimes \mathbf{c}^T = \mathbf{a} \mathbf{c}^T
claim \operatorname{diag}(\mathbf{a}) \otimes \operatorname{diag}(\mathbf{c}) = \operatorname{diag}(\mathbf{a} \otimes \mathbf{c})
claim \frac{\partial}{\partial X} \operatorname{tr}(A \otimes X) = \operatorname{tr}(A) \mathbf{I}
claim \frac{\partial}{\partial X} \operatorname{tr}(X \otimes X) = 2 \operatorname{tr}(X) \mathbf{I}
claim \mathrm{d}(A \otimes G) = \mathrm{d}A \otimes G + A \otimes \mathrm{d}G
claim \mathrm{d} \operatorname{vec}(X^{-1}) = -(X^{-T} \otimes X^{-1}) \operatorname{vec}(\mathrm{d}X)
claim \mathrm{d}(X^{-1}) = -X^{-1} \, \mathrm{d}X \, X^{-1}
claim \mathrm{d}(\det X) = \det(X) \operatorname{tr}(X^{-1} \, \mathrm{d}X)
claim \mathrm{d}(\mathbf{x}^T A \mathbf{x}) = \mathbf{x}^T (A + A^T) \, \mathrm{d}\mathbf{x}

refute A \otimes G = G \otimes A
refute A \otimes B = B \otimes A
refute (A \otimes G)^{-1} = G^{-1} \otimes A^{-1}
refute \det(A \otimes G) = \det(A)^n \det(G)^m
refute \operatorname{vec}(A U H) = (A \otimes H^T) \operatorname{vec}(U)
refute \operatorname{vec}(U) = \operatorname{vec}(U^T)
