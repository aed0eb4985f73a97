size n
given A, B \in \mathbb{R}^{n \times n}
given S \in \operatorname{SPD}(n)
given Q \in \operatorname{Orth}(n)
given \mathbf{p} \in \Delta^n
given \mathbf{x} \in \mathbb{R}^n
given t, b \in \mathbb{R}
given f : \mathbb{R}^n \to \mathbb{R}
\mathbf{z} = A \mathbf{x}
L = \mathbf{z}^T \mathbf{z} + b

claim d(A^{-1}) = -A^{-1} \, dA \, A^{-1}
refute d(A^{-1}) = -dA \, A^{-2}
claim dA^{-1} = -A^{-1} (dA) A^{-1}
claim \partial(A B) = (\partial A) B + A (\partial B)
% B has no differential, so it is constant.
claim d(A B) = dA \, B
refute d(A B) = A \, dB + dA
claim \mathrm{d} \log \det S = \operatorname{tr}(S^{-1} \mathrm{d} S)
claim dS = dS^T
refute dA = dA^T
claim Q^T dQ + dQ^T Q = 0
refute dQ = 0
claim \sum_j dp_j = 0
refute dp_1 = 0
claim d^2(t^3) = 6 t (dt)^2
refute d^2(t^3) = 3 t (dt)^2
claim dL = 2 \mathbf{z}^T d\mathbf{z}
claim dL = 2 \mathbf{z}^T d\mathbf{z} + db
refute dL = \mathbf{z}^T d\mathbf{z} + db
claim dL = 2 \mathbf{z}^T d\mathbf{z} = 2 \mathbf{z}^T A \, d\mathbf{x}
claim df = \nabla f^T d\mathbf{x}
refute df = \mathbf{x}^T d\mathbf{x}
