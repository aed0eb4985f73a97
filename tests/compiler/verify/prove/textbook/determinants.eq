% Determinants, their lemmas and their derivatives.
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
given \mathbf{v} \in \mathbb{R}_{>0}^n

claim \det(\mathbf{I}_n + U V^T) = \det(\mathbf{I}_m + V^T U)
claim t^m \det(t \mathbf{I}_n - U F) = t^n \det(t \mathbf{I}_m - F U)
claim \det(t \mathbf{I} - B^{-1} A B) = \det(t \mathbf{I} - A)
claim \det(t \mathbf{I} - Q A Q^T) = \det(t \mathbf{I} - A^T)
claim \det(A + U G F) = \det(G^{-1} + F A^{-1} U) \det(G) \det(A)
claim \det(A + \mathbf{a} \mathbf{b}^T) = (1 + \mathbf{b}^T A^{-1} \mathbf{a}) \det(A)
claim \det(\mathbf{I} + (\mathbf{x} - \boldsymbol{\mu}) (\mathbf{x} - \boldsymbol{\mu})^T) = 1 + \|\mathbf{x} - \boldsymbol{\mu}\|^2
claim \det(P + S) = \det(P) \det(S) \det(P^{-1} + S^{-1})
claim \det(P - P F^T (F P F^T + R)^{-1} F P) = \frac{\det(P) \det(R)}{\det(F P F^T + R)}
claim \log \det(F P F^T + R) = \log \det R + \log \det P + \log \det(P^{-1} + F^T R^{-1} F)
claim \log \det(U U^T + \lambda \mathbf{I}) = (n - m) \log \lambda + \log \det(U^T U + \lambda \mathbf{I})
claim \det(\operatorname{diag}(\mathbf{v}) + U U^T) = \det(\mathbf{I} + U^T \operatorname{diag}(\mathbf{v})^{-1} U) \prod_j v_j
claim \det((A + B) (A + C)) = \det(A + B) \det(A + C)
claim \det(A^2 - \mathbf{I}) = \det(A + \mathbf{I}) \det(A - \mathbf{I})
claim \det(-A) = (-1)^n \det(A)
claim \log \det(P S) = \log \det P + \log \det S
claim |\det Q| = 1
claim \det \begin{bmatrix} A & U \\ F & G \end{bmatrix} = \det(A) \det(G - F A^{-1} U)
claim \det(A) \det(G - F A^{-1} U) = \det(G) \det(A - U G^{-1} F)
claim \det \begin{bmatrix} A & B \\ B & A \end{bmatrix} = \det(A + B) \det(A - B)
claim \det \begin{bmatrix} A & \mathbf{a} \\ \mathbf{b}^T & t \end{bmatrix} = \det(A) (t - \mathbf{b}^T A^{-1} \mathbf{a})
claim \det \begin{bmatrix} 0 & A \\ G & 0 \end{bmatrix} = (-1)^{n m} \det(A) \det(G)
claim \det(\operatorname{expm}[A]) = \exp(\operatorname{tr}(A))
claim \det(P^{1/2}) = \sqrt{\det P}
claim \det(P^{-1/2}) = \frac{1}{\sqrt{\det P}}
claim \frac{d}{dt} \det(A + t B) = \det(A + t B) \operatorname{tr}((A + t B)^{-1} B)
claim \frac{\partial}{\partial X} \det(A X B) = \det(A X B) X^{-T}
claim \frac{\partial}{\partial X} \det(X^3) = 3 \det(X^3) X^{-T}
claim \frac{\partial}{\partial U} \log \det(U^T U) = 2 (U^+)^T
claim \frac{\partial}{\partial X} \operatorname{tr}(A X^{-1} B) = -(X^{-1} B A X^{-1})^T
claim \mathcal{N}(\mathbf{x}; \mathbf{a}, P) \mathcal{N}(\mathbf{x}; \mathbf{b}, S) = \mathcal{N}(\mathbf{a}; \mathbf{b}, P + S) \mathcal{N}(\mathbf{x}; (P^{-1} + S^{-1})^{-1} (P^{-1} \mathbf{a} + S^{-1} \mathbf{b}), (P^{-1} + S^{-1})^{-1})
claim \mathcal{N}(\mathbf{s}; F \mathbf{x}, \beta^{-1} \mathbf{I}_m) \mathcal{N}(\mathbf{x}; 0 \mathbf{x}, \alpha^{-1} \mathbf{I}_n) = \mathcal{N}(\mathbf{s}; 0 \mathbf{s}, \beta^{-1} \mathbf{I}_m + \alpha^{-1} F F^T) \mathcal{N}(\mathbf{x}; \beta (\alpha \mathbf{I} + \beta F^T F)^{-1} F^T \mathbf{s}, (\alpha \mathbf{I} + \beta F^T F)^{-1})
claim \det(\mathbf{I} - 2 \frac{\mathbf{a} \mathbf{a}^T}{\mathbf{a}^T \mathbf{a}}) = -1
claim \det \begin{bmatrix} A & 0 & 0 \\ F & G & 0 \\ B & U & C \end{bmatrix} = \det(A) \det(G) \det(C)

refute \det(\mathbf{I}_n + U V^T) = \det(\mathbf{I}_m + V^T V)
refute \det(t \mathbf{I}_n - U F) = \det(t \mathbf{I}_m - F U)
refute \det(\lambda \mathbf{I}_n + U U^T) = \det(\lambda \mathbf{I}_m + U^T U)
refute \det(\mathbf{I} + A B C) = \det(\mathbf{I} + A C B)
refute \det(\mathbf{I} + A B) = \det(\mathbf{I} + A B^T)
refute \det(U^T P U) = \det(P) \det(U^T U)
refute \det(A + B) = \det(A) + \det(B)
refute \det(A^2 - B^2) = \det(A + B) \det(A - B)
refute \det(A - B) = \det(B - A)
refute \det \begin{bmatrix} A & B \\ C & X \end{bmatrix} = \det(A X - B C)
refute \det \begin{bmatrix} 0 & A \\ G & 0 \end{bmatrix} = \det(A) \det(G)
refute \det \begin{bmatrix} A & U \\ F & G \end{bmatrix} = \det(A) \det(G + F A^{-1} U)
