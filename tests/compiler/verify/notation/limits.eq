size n
given t, h, a \in \mathbb{R}
given r \in (-1, 1)
given \tau \in \mathbb{R}_{>0}
given \mathbf{x}, \mathbf{v} \in \mathbb{R}^n
given f : \mathbb{R}^n \to \mathbb{R}
q = \frac{\sin h}{h}

claim \lim_{h \to 0} q = 1
refute \lim_{h \to 0} q = 0
claim \lim_{h \to 0} 3 t^2 + 3 t h + h^2 = 3 t^2
claim \lim_{s \to 0^+} \frac{|s|}{s} = 1
refute \lim_{s \uparrow 0} \frac{|s|}{s} = 1
claim \lim_{\tau \to 0} e^{-1/\tau} = 0
claim \lim_{k \to \infty} (1 + t/k)^k = e^t
refute \lim_{k \to \infty} (1 + t/k)^k = 1
claim \lim_{K \to \infty} \sum_{k=0}^K r^k = \frac{1}{1 - r}
claim \lim_{s \to 0} \frac{f(\mathbf{x} + s \mathbf{v}) - f(\mathbf{x})}{s} = \nabla f(\mathbf{x})^T \mathbf{v}

claim \sin h = h + O(h^3) \quad \text{as } h \to 0
refute \sin h = h + o(h^3) \quad (h \to 0)
claim e^h = 1 + h + \mathcal{O}(h^2) = 1 + o(1), h \to 0
refute 1 + O(h) = 1 + O(h^2) \quad \text{as } h \to 0
claim \sin h = h (1 + o(1)) \quad \text{as } h \to 0
claim f(\mathbf{x} + \mathbf{v}) = f(\mathbf{x}) + \nabla f(\mathbf{x})^T \mathbf{v} + o(\|\mathbf{v}\|) \quad \text{as } \mathbf{v} \to \mathbf{0}
refute f(\mathbf{x} + \mathbf{v}) = f(\mathbf{x}) + o(\|\mathbf{v}\|) \quad \text{as } \mathbf{v} \to \mathbf{0}
claim \sum_{k=1}^n k = O(n^2) \quad \text{as } n \to \infty
refute \sum_{k=1}^n k = O(n) \quad \text{as } n \to \infty
