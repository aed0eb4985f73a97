% Functions of numbers, vectors and matrices. They are written naively: the compiler stabilises them as it does yours.

% Functions of one number.
\operatorname{sig}[z] = \frac{1}{1 + \exp[-z]}
\sigma[z] = \operatorname{sig}[z]
\operatorname{softplus}[z] = \log[1 + \exp[z]]
\operatorname{ReLU}[z] = \max(0, z)
\operatorname{GELU}[z] = \frac{z}{2} \left(1 + \operatorname{erf}\left[\frac{z}{\sqrt{2}}\right]\right)
\tan[z] = \frac{\sin[z]}{\cos[z]}
\sinh[z] = \frac{\operatorname{expm1}[z] - \operatorname{expm1}[-z]}{2}
\cosh[z] = \frac{\exp[z] + \exp[-z]}{2}
\arcsin[z] = 2 \arctan\left[\frac{z}{1 + \sqrt{1 - z^2}}\right]
\arccos[z] = \frac{\pi}{2} - \arcsin[z]
\Gamma[z] = \exp[\operatorname{lgamma}[z]] \cdot \begin{cases} 1 & z > 0 \\ \operatorname{sign}[\sin[\pi z]] & \text{otherwise} \end{cases}
\operatorname{factorial}[n] = \Gamma[n + 1]
\operatorname{binomial coefficient}[n, k] = \begin{cases}
    \exp[\operatorname{lgamma}[n + 1] - \operatorname{lgamma}[k + 1] - \operatorname{lgamma}[n - k + 1]] & 0 \le k \le n \\
    0 & k = \lfloor k \rfloor \land k < 0 \\
    (-1)^{k - \lfloor n \rfloor - 1} \frac{\sin[\pi (n - \lfloor n \rfloor)]}{\pi} \exp[\operatorname{lgamma}[n + 1] + \operatorname{lgamma}[k - n] - \operatorname{lgamma}[k + 1]] & k = \lfloor k \rfloor \land n \ge 0 \\
    (-1)^k \exp[\operatorname{lgamma}[k - n] - \operatorname{lgamma}[k + 1] - \operatorname{lgamma}[-n]] & k = \lfloor k \rfloor
\end{cases}

% Functions of vectors and matrices.
\operatorname{softmax}_k[\mathbf{z} \in \mathbb{R}^K] = \frac{\exp[z_k]}{\sum_j \exp[z_j]}
\operatorname{colsoftmax}_{mn}[\mathbf{Z} \in \mathbb{R}^{M \times N}] = \frac{\exp[Z_{mn}]}{\sum_j \exp[Z_{jn}]}
\operatorname{rowsoftmax}_{mn}[\mathbf{Z} \in \mathbb{R}^{M \times N}] = \frac{\exp[Z_{mn}]}{\sum_j \exp[Z_{mj}]}
\operatorname{Tr}[\mathbf{A}] = \operatorname{tr}[\mathbf{A}]
\operatorname{trace}[\mathbf{A}] = \operatorname{tr}[\mathbf{A}]
