% Equations as hypotheses, and products of any number of matrices.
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
size N
given \lambda, \nu, u \in \mathbb{R}
given \sigma \in \mathbb{R}_{>0}
given v \in \mathbb{R}_{>0}
given \mathbf{y} \in \mathbb{R}^N
given \mathbf{z}_i \in \mathbb{R}^n \quad i \in [N]
given M_k \in \mathbb{R}^{n \times n} \quad k \in [N]

claim \nabla_{\mathbf{c}} \|U \mathbf{c} - \mathbf{a}\|^2 = 0 \Rightarrow \mathbf{c} = (U^T U)^{-1} U^T \mathbf{a}
claim \mathbf{c} = (U^T U)^{-1} U^T \mathbf{a} \Rightarrow \nabla_{\mathbf{c}} \|U \mathbf{c} - \mathbf{a}\|^2 = 0
claim \nabla_{\mathbf{c}} (\|U \mathbf{c} - \mathbf{a}\|^2 + \lambda \|\mathbf{c}\|^2) = 0 \Leftrightarrow \mathbf{c} = (U^T U + \lambda \mathbf{I})^{-1} U^T \mathbf{a}
claim \nabla_{\mathbf{c}} (\frac{1}{2 \sigma^2} \|U \mathbf{c} - \mathbf{a}\|^2 + \frac{1}{2 v} \|\mathbf{c}\|^2) = 0 \Rightarrow \mathbf{c} = U^T (U U^T + \frac{\sigma^2}{v} \mathbf{I})^{-1} \mathbf{a}
claim \nabla_{\mathbf{x}} (\frac{1}{2} \mathbf{x}^T P \mathbf{x} - \mathbf{b}^T \mathbf{x}) = 0 \Leftrightarrow \mathbf{x} = P^{-1} \mathbf{b}
claim \nabla_F \|U F - A\|_F^2 = 0 \Rightarrow F = (U^T U)^{-1} U^T A
claim \mathbf{c} = U^+ \mathbf{a} \Rightarrow U^T (U \mathbf{c} - \mathbf{a}) = 0
claim A \mathbf{x} = \lambda \mathbf{x} \Rightarrow A^2 \mathbf{x} = \lambda^2 \mathbf{x}
claim A \mathbf{x} = \lambda \mathbf{x} \Rightarrow A^{-1} \mathbf{x} = \frac{1}{\lambda} \mathbf{x}
claim A \mathbf{x} = \lambda \mathbf{x} \Rightarrow (A + t \mathbf{I}) \mathbf{x} = (\lambda + t) \mathbf{x}
claim A \mathbf{x} = \lambda \mathbf{x} \Rightarrow \operatorname{expm}[A] \mathbf{x} = e^{\lambda} \mathbf{x}
claim U^T U \mathbf{c} = \lambda \mathbf{c} \Rightarrow U U^T U \mathbf{c} = \lambda U \mathbf{c}
claim W \mathbf{a} = \lambda \mathbf{a}, W \mathbf{b} = \nu \mathbf{b}, \lambda \ne \nu \Rightarrow \mathbf{a}^T \mathbf{b} = 0
claim \nabla_{\mathbf{x}} \frac{\mathbf{x}^T W \mathbf{x}}{\mathbf{x}^T \mathbf{x}} = 0 \Rightarrow W \mathbf{x} = \frac{\mathbf{x}^T W \mathbf{x}}{\mathbf{x}^T \mathbf{x}} \mathbf{x}
claim A B = \mathbf{I} \Rightarrow B A = \mathbf{I}
claim A B = \mathbf{I} \Rightarrow B = A^{-1}
claim A B = \mathbf{I} \Rightarrow \det(A) \det(B) = 1
claim A B C = \mathbf{I} \Rightarrow C A B = \mathbf{I}
claim A B = B A \Rightarrow (A + B)^2 = A^2 + 2 A B + B^2
claim A B = B A \Rightarrow A^{-1} B = B A^{-1}
claim A B = B A \Rightarrow \operatorname{expm}[A + B] = \operatorname{expm}[A] \operatorname{expm}[B]
claim A^2 = A \Rightarrow (\mathbf{I} - A)^2 = \mathbf{I} - A
claim A^T A = \mathbf{I} \Rightarrow \|A \mathbf{x}\| = \|\mathbf{x}\|
claim A^T A = \mathbf{I} \Rightarrow \det(A)^2 = 1
claim A^T = -A \Rightarrow \mathbf{x}^T A \mathbf{x} = 0
claim P \mathbf{x} = 0 \Rightarrow \mathbf{x} = 0
claim U^T U \mathbf{c} = 0 \Rightarrow U \mathbf{c} = 0
claim A U G = V \Rightarrow \operatorname{vec}(U) = (G^T \otimes A)^{-1} \operatorname{vec}(V)
claim \frac{\partial}{\partial u} \sum_i \log \mathcal{N}(y_i; u, \sigma^2) = 0 \Leftrightarrow u = \frac{1}{N} \sum_i y_i
claim \frac{\partial}{\partial v} \sum_i \log \mathcal{N}(y_i; u, v) = 0 \Leftrightarrow v = \frac{1}{N} \sum_i (y_i - u)^2
claim \frac{\partial}{\partial \sigma} \sum_i \log \mathcal{N}(y_i; u, \sigma^2) = 0 \Rightarrow \sigma = \sqrt{\frac{1}{N} \sum_i (y_i - u)^2}
claim \frac{\partial}{\partial v} \sum_i (\log v - v y_i) = 0 \Rightarrow v = \frac{N}{\sum_i y_i}
claim \frac{\partial}{\partial v} (\lambda \log v + \nu \log(1 - v)) = 0 \Rightarrow v = \frac{\lambda}{\lambda + \nu}
claim \frac{\partial}{\partial t} \|t \mathbf{x} - \mathbf{a}\|^2 = 0 \Leftrightarrow t = \frac{\mathbf{x}^T \mathbf{a}}{\mathbf{x}^T \mathbf{x}}
claim \nabla_{\boldsymbol{\mu}} \sum_i \log \mathcal{N}(\mathbf{z}_i; \boldsymbol{\mu}, S) = 0 \Leftrightarrow \boldsymbol{\mu} = \frac{1}{N} \sum_i \mathbf{z}_i
claim \nabla_S \sum_i \log \mathcal{N}(\mathbf{z}_i; \boldsymbol{\mu}, S) = 0 \Rightarrow S = \frac{1}{N} \sum_i (\mathbf{z}_i - \boldsymbol{\mu}) (\mathbf{z}_i - \boldsymbol{\mu})^T
claim t^2 = 1, t \ne 1 \Rightarrow t = -1
claim \det(\prod_{k=1}^N M_k) = \prod_{k=1}^N \det(M_k)
claim (A^N)^T = (A^T)^N
claim \det(A^N) = \det(A)^N
claim A \mathbf{x} = \lambda \mathbf{x} \Rightarrow A^N \mathbf{x} = \lambda^N \mathbf{x}
claim (\mathbf{I} - A) \sum_{k=0}^{N-1} A^k = \mathbf{I} - A^N

refute U F = \mathbf{I} \Rightarrow F U = \mathbf{I}
refute A B = 0 \Rightarrow B A = 0
refute A \mathbf{x} = 0 \Rightarrow \mathbf{x} = 0
refute t A \mathbf{x} = t \mathbf{b} \Rightarrow A \mathbf{x} = \mathbf{b}
refute A \mathbf{x} = \lambda \mathbf{x} \Rightarrow A^T \mathbf{x} = \lambda \mathbf{x}
refute W \mathbf{a} = \lambda \mathbf{a}, W \mathbf{b} = \nu \mathbf{b} \Rightarrow \mathbf{a}^T \mathbf{b} = 0
refute A \mathbf{a} = \lambda \mathbf{a}, A \mathbf{b} = \nu \mathbf{b}, \lambda \ne \nu \Rightarrow \mathbf{a}^T \mathbf{b} = 0
refute A B = t \mathbf{I} \Rightarrow B A = t \mathbf{I}
refute A^2 = \mathbf{I} \Rightarrow A = \mathbf{I}
refute A^T A = \mathbf{I} \Rightarrow \det(A) = 1
refute U^T U \mathbf{c} = U^T \mathbf{a} \Rightarrow U \mathbf{c} = \mathbf{a}
refute t^2 = 1 \Rightarrow t = 1
refute t u = t \lambda \Rightarrow u = \lambda
