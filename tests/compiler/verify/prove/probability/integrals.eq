% Each `claim` must be proved. Each `refute` is false, mostly by a little, and must not be.

section gaussian
size n, m
given A \in \mathbb{R}^{n \times n}
given F \in \mathbb{R}^{m \times n}
given P, S \in \operatorname{SPD}(n)
given R \in \operatorname{SPD}(m)
given W \in \operatorname{Sym}(n)
given \mathbf{a}, \mathbf{b}, \mathbf{x}, \boldsymbol{\mu} \in \mathbb{R}^n
given \mathbf{c}, \mathbf{y} \in \mathbb{R}^m
given \mathbf{v} \in \mathbb{R}_{>0}^n
given t \in \mathbb{R}_{>0}
Z = \int_{\mathbb{R}^n} \exp[-\frac{1}{2} \mathbf{w}^T P \mathbf{w} + \mathbf{b}^T \mathbf{w}] \, d\mathbf{w}
claim \int_{\mathbb{R}^n} \exp[-\frac{1}{2} \mathbf{w}^T P \mathbf{w}] \, d\mathbf{w} = \sqrt{\frac{(2 \pi)^n}{\det P}}
claim Z = (2 \pi)^{n / 2} (\det P)^{-1/2} \exp[\frac{1}{2} \mathbf{b}^T P^{-1} \mathbf{b}]
claim \nabla_{\mathbf{b}} \log Z = P^{-1} \mathbf{b}
claim \int_{\mathbb{R}^n} \exp[-t \|\mathbf{w}\|^2] \, d\mathbf{w} = (\pi / t)^{n / 2}
claim \int_{\mathbb{R}^n} \exp[-\sum_i v_i w_i^2] \, d\mathbf{w} = \prod_i \sqrt{\pi / v_i}
claim \int_{\mathbb{R}^{m \times n}} \exp[-\frac{1}{2} \|X - F\|_F^2] \, dX = (2 \pi)^{m n / 2}
claim \int \mathcal{N}(\mathbf{x}; \boldsymbol{\mu}, S) \, d\mathbf{x} = 1
claim \int \mathbf{x} \mathbf{x}^T \mathcal{N}(\mathbf{x}; \boldsymbol{\mu}, S) \, d\mathbf{x} = S + \boldsymbol{\mu} \boldsymbol{\mu}^T
claim -\int \mathcal{N}(\mathbf{x}; \boldsymbol{\mu}, S) \log \mathcal{N}(\mathbf{x}; \boldsymbol{\mu}, S) \, d\mathbf{x} = \frac{n}{2} (1 + \log[2 \pi]) + \frac{1}{2} \log \det S
claim \int \mathcal{N}(\mathbf{x}; \boldsymbol{\mu}, S) \log \frac{\mathcal{N}(\mathbf{x}; \boldsymbol{\mu}, S)}{\mathcal{N}(\mathbf{x}; \mathbf{a}, P)} \, d\mathbf{x} = D_{KL}[\mathcal{N}(\boldsymbol{\mu}, S) \| \mathcal{N}(\mathbf{a}, P)]
claim \int \mathcal{N}(\mathbf{x}; \boldsymbol{\mu}, S)^2 \, d\mathbf{x} = \frac{1}{\sqrt{\det(4 \pi S)}}
claim \int \mathcal{N}(\mathbf{x}; \mathbf{a}, P) \mathcal{N}(\mathbf{x}; \mathbf{b}, S) \, d\mathbf{x} = \mathcal{N}(\mathbf{a}; \mathbf{b}, P + S)
claim \int \mathcal{N}(\mathbf{y}; F \mathbf{x} + \mathbf{c}, R) \mathcal{N}(\mathbf{x}; \boldsymbol{\mu}, S) \, d\mathbf{x} = \mathcal{N}(\mathbf{y}; F \boldsymbol{\mu} + \mathbf{c}, R + F S F^T)
refute \int_{\mathbb{R}^n} \exp[-\frac{1}{2} \mathbf{w}^T P \mathbf{w}] \, d\mathbf{w} = \sqrt{(2 \pi)^n \det P}
refute \int_{\mathbb{R}^n} \exp[-\frac{1}{2} \mathbf{w}^T A \mathbf{w}] \, d\mathbf{w} = \sqrt{\frac{(2 \pi)^n}{\det A}}
refute \int_{\mathbb{R}^n} \exp[-\sum_i |w_i| w_i^2] \, d\mathbf{w} = \pi^{n / 2}
refute \int_{[0, \infty)^n} \exp[-\|\mathbf{w}\|^2] \, d\mathbf{w} = \pi^{n / 2}

section partitioned
size n, m
given A \in \operatorname{SPD}(n)
given B \in \operatorname{SPD}(m)
given C \in \mathbb{R}^{n \times m}
given \mathbf{a}, \mathbf{x} \in \mathbb{R}^n
given \mathbf{b}, \mathbf{y} \in \mathbb{R}^m
M = \begin{bmatrix} A & C \\ C^T & B \end{bmatrix}
assume M \succ 0
j = \mathcal{N}(\begin{bmatrix} \mathbf{x} \\ \mathbf{y} \end{bmatrix}; \begin{bmatrix} \mathbf{a} \\ \mathbf{b} \end{bmatrix}, M)
claim \int j \, d\mathbf{y} = \mathcal{N}(\mathbf{x}; \mathbf{a}, A)
claim \frac{j}{\mathcal{N}(\mathbf{y}; \mathbf{b}, B)} = \mathcal{N}(\mathbf{x}; \mathbf{a} + C B^{-1} (\mathbf{y} - \mathbf{b}), A - C B^{-1} C^T)
