% Pseudo-inverses, roots, factors, spectra and exponentials.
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
given \lambda \in \mathbb{R}_{>0}
given \mathbf{v} \in \mathbb{R}_{>0}^n

claim U U^+ U = U
claim U^+ U U^+ = U^+
claim (U U^+)^T = U U^+
claim (U^+ U)^T = U^+ U
claim U^+ = (U^T U)^{-1} U^T
claim F^+ = F^T (F F^T)^{-1}
claim (U^T)^+ = (U^+)^T
claim (U^+)^+ = U
claim U^T U U^+ = U^T
claim (U^T U)^+ = U^+ (U^+)^T
claim U^+ = (U^T U)^+ U^T
claim A^+ = A^{-1}
claim Q^+ = Q^T
claim P^+ P = \mathbf{I}
claim (\lambda U)^+ = \frac{1}{\lambda} U^+
claim (Q U)^+ = U^+ Q^T
claim W W^+ = W^+ W
claim P^{1/2} P^{1/2} = P
claim (P^{1/2})^T = P^{1/2}
claim P^{-1/2} P P^{-1/2} = \mathbf{I}
claim P^{-1/2} P^{-1/2} = P^{-1}
claim (P^{-1})^{1/2} = P^{-1/2}
claim P^{1/2} P = P P^{1/2}
claim (P^2)^{1/2} = P
claim (Q P Q^T)^{1/2} = Q P^{1/2} Q^T
claim (4 P)^{1/2} = 2 P^{1/2}
claim \|P^{1/2} \mathbf{x}\|^2 = \mathbf{x}^T P \mathbf{x}
claim \operatorname{tr}(P^{1/2} S P^{1/2}) = \operatorname{tr}(P S)
claim (U (U^T U)^{-1/2})^T U (U^T U)^{-1/2} = \mathbf{I}
claim \operatorname{diag}(\mathbf{v})^{-1/2} = \operatorname{diag}(1 / \sqrt{\mathbf{v}})
claim P^{1/2} = \operatorname{eigenvectors}[P] \operatorname{diag}(\sqrt{\operatorname{eigenvalues}[P]}) \operatorname{eigenvectors}[P]^T
claim \operatorname{cholesky factor}[P] \operatorname{cholesky factor}[P]^T = P
claim \det P = \prod_j [\operatorname{cholesky factor}[P]]_{jj}^2
claim \log \det P = 2 \sum_j \log [\operatorname{cholesky factor}[P]]_{jj}
claim \mathbf{x}^T P^{-1} \mathbf{x} = \|\operatorname{cholesky factor}[P]^{-1} \mathbf{x}\|^2
claim \operatorname{orthonormal factor}[U]^T \operatorname{orthonormal factor}[U] = \mathbf{I}
claim \det(W) = \prod_j [\operatorname{eigenvalues}[W]]_j
claim \operatorname{tr}(W) = \sum_j [\operatorname{eigenvalues}[W]]_j
claim \operatorname{tr}(W^3) = \sum_j [\operatorname{eigenvalues}[W]]_j^3
claim \|W\|_F^2 = \sum_j [\operatorname{eigenvalues}[W]]_j^2
claim \operatorname{tr}(P^{-1}) = \sum_j \frac{1}{[\operatorname{eigenvalues}[P]]_j}
claim \log \det P = \sum_j \log [\operatorname{eigenvalues}[P]]_j
claim \det(\mathbf{I} + t W) = \prod_j (1 + t [\operatorname{eigenvalues}[W]]_j)
claim \operatorname{tr}(U^T U (U^T U + \lambda \mathbf{I})^{-1}) = \sum_j \frac{[\operatorname{eigenvalues}[U^T U]]_j}{[\operatorname{eigenvalues}[U^T U]]_j + \lambda}
claim W = \operatorname{eigenvectors}[W] \operatorname{diag}(\operatorname{eigenvalues}[W]) \operatorname{eigenvectors}[W]^T
claim W \operatorname{eigenvectors}[W] = \operatorname{eigenvectors}[W] \operatorname{diag}(\operatorname{eigenvalues}[W])
claim W [\operatorname{eigenvectors}[W]]_{:,j} = [\operatorname{eigenvalues}[W]]_j [\operatorname{eigenvectors}[W]]_{:,j}
claim \operatorname{eigenvectors}[W]^T \operatorname{eigenvectors}[W] = \mathbf{I}
claim P^{-1} = \operatorname{eigenvectors}[P] \operatorname{diag}(\operatorname{eigenvalues}[P])^{-1} \operatorname{eigenvectors}[P]^T
claim \operatorname{eigenvalues}[W + t \mathbf{I}] = \operatorname{eigenvalues}[W] + t
claim \operatorname{eigenvalues}[\lambda W] = \lambda \operatorname{eigenvalues}[W]
claim \operatorname{eigenvalues}[Q W Q^T] = \operatorname{eigenvalues}[W]
claim \operatorname{eigenvalues}[P^2] = \operatorname{eigenvalues}[P] \odot \operatorname{eigenvalues}[P]
claim [\operatorname{eigenvalues}[P^{-1}]]_1 = \frac{1}{[\operatorname{eigenvalues}[P]]_n}
claim \|U\|_F^2 = \sum_j [\operatorname{singular values}[U]]_j^2
claim \|A\|_F^2 = \sum_j [\operatorname{singular values}[A]]_j^2
claim |\det A| = \prod_j [\operatorname{singular values}[A]]_j
claim U = \operatorname{left singular vectors}[U] \operatorname{diag}(\operatorname{singular values}[U]) \operatorname{right singular vectors}[U]^T
claim \operatorname{left singular vectors}[U]^T \operatorname{left singular vectors}[U] = \mathbf{I}
claim \operatorname{singular values}[U^T] = \operatorname{singular values}[U]
claim \operatorname{singular values}[Q U] = \operatorname{singular values}[U]
claim \operatorname{singular values}[P] = \operatorname{eigenvalues}[P]
claim \operatorname{singular values}[A] = \sqrt{\operatorname{eigenvalues}[A^T A]}
claim \|U\|_2 = [\operatorname{singular values}[U]]_1
claim \|U\|_2^2 = [\operatorname{eigenvalues}[U^T U]]_1
claim \|U^T\|_2 = \|U\|_2
claim \|t U\|_2 = |t| \|U\|_2
claim \|Q\|_2 = 1
claim \|U^T U\|_2 = \|U\|_2^2
claim \|U\|_2 = \max_j [\operatorname{singular values}[U]]_j
claim \operatorname{expm}[A] \operatorname{expm}[-A] = \mathbf{I}
claim \operatorname{expm}[A]^{-1} = \operatorname{expm}[-A]
claim \operatorname{expm}[A^T] = \operatorname{expm}[A]^T
claim \operatorname{expm}[t A] \operatorname{expm}[\lambda A] = \operatorname{expm}[(t + \lambda) A]
claim \operatorname{expm}[B A B^{-1}] = B \operatorname{expm}[A] B^{-1}
claim \operatorname{expm}[A - A^T]^T \operatorname{expm}[A - A^T] = \mathbf{I}
claim \operatorname{tr}(\operatorname{expm}[W]) = \sum_j e^{[\operatorname{eigenvalues}[W]]_j}
claim \frac{d}{dt} \operatorname{expm}[t A] = A \operatorname{expm}[t A]
claim (\mathbf{a} \mathbf{c}^T)^+ = \frac{\mathbf{c} \mathbf{a}^T}{\|\mathbf{a}\|^2 \|\mathbf{c}\|^2}
claim \det(W - [\operatorname{eigenvalues}[W]]_1 \mathbf{I}) = 0
claim \|\mathbf{a} \mathbf{c}^T\|_2 = \|\mathbf{a}\| \|\mathbf{c}\|
claim \mathbf{x}^T W \mathbf{x} = \sum_j [\operatorname{eigenvalues}[W]]_j ([\operatorname{eigenvectors}[W]]_{:,j}^T \mathbf{x})^2

refute U U^+ = \mathbf{I}
refute U^+ U = \mathbf{I}
refute A^+ A = \mathbf{I}
refute (U G)^+ = G^+ U^+
refute (P S)^{1/2} = P^{1/2} S^{1/2}
refute (W^2)^{1/2} = W
refute P^{1/2} S = S P^{1/2}
refute \operatorname{cholesky factor}[P]^T \operatorname{cholesky factor}[P] = P
refute \operatorname{cholesky factor}[P] = P^{1/2}
refute \operatorname{eigenvalues}[t W] = t \operatorname{eigenvalues}[W]
refute \operatorname{eigenvalues}[-W] = -\operatorname{eigenvalues}[W]
refute \operatorname{eigenvalues}[P + S] = \operatorname{eigenvalues}[P] + \operatorname{eigenvalues}[S]
refute \operatorname{eigenvalues}[W^2] = \operatorname{eigenvalues}[W] \odot \operatorname{eigenvalues}[W]
refute \operatorname{eigenvalues}[P^{-1}] = 1 / \operatorname{eigenvalues}[P]
refute \operatorname{singular values}[W] = \operatorname{eigenvalues}[W]
refute \det A = \prod_j [\operatorname{singular values}[A]]_j
refute \operatorname{left singular vectors}[U] \operatorname{left singular vectors}[U]^T = \mathbf{I}
refute \|t U\|_2 = t \|U\|_2
refute \|A B\|_2 = \|A\|_2 \|B\|_2
refute \operatorname{expm}[A] \operatorname{expm}[B] = \operatorname{expm}[A + B]
refute \operatorname{expm}[A]^T = \operatorname{expm}[A]
refute \frac{d}{dt} \operatorname{expm}[B + t A] = A \operatorname{expm}[B + t A]
