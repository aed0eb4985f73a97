% Claims that fail only at large sizes, beside true ones that look like them.
size n
given \mathbf{x} \in \mathbb{R}^n

refute \sum_{k=1}^n \frac{1}{k} \le 8
refute \sum_{k=1}^n \frac{1}{k} \le 12
refute \sum_{k=1}^n \frac{1}{k^2} \le 1.6449
claim \sum_{k=1}^n \frac{1}{k^2} \le \frac{\pi^2}{6}
claim \sum_{k=1}^n \frac{1}{k} \le 1 + \log n
refute \prod_{k=1}^n \frac{k}{k + 0.5} \ge 0.01
refute \sum_{k=1}^n \frac{1}{\sqrt{k}} \le 9 \cdot 3^3 + \log n
refute \log n \le 30
claim \log n \le \sqrt{n}
claim \left(1 + \frac{1}{n}\right)^n < e
claim \|\mathbf{x}\|_1 \le \sqrt{n} \|\mathbf{x}\|
