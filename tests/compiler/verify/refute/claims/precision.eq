% Errors too small for floating point to see, and truths that it gets wrong.

section small
given x, y \in \mathbb{R}
refute (x + y)^2 = x^2 + 2 x y + y^2 + 10^{-30}
refute \sin^2(x) + \cos^2(x) = 1 + 10^{-300}
refute e^{x + y} = e^x e^y \cdot (1 + 10^{-2000})
refute \tanh(x) = 2 \sigma(2 x) - 1 + e^{-10000}
refute \pi = 3.14159265358979323846264338327950288419716939937510582097494459230781640628620899862803482534211706798
refute \exp[\pi \sqrt{163}] = 262537412640768744
refute \operatorname{softplus}[x + 200] = x + 200
refute x^2 + 1 \ge 2 x + 10^{-30}
refute x e^{-x^2} \le \frac{1}{\sqrt{2 e}} - 10^{-40}

section cancellation
given x, y \in \mathbb{R}
claim (x + 10^{40}) - 10^{40} = x
claim \log[1 + e^{1000 x}] - \log[1 + e^{-1000 x}] = 1000 x
claim \cosh^2(30 x) - \sinh^2(30 x) = 1
claim \sigma(100 x) < 1
claim \tanh(e^{e^x}) < 1
claim e + 10^{-5000} > e
claim 1 + e^{-10000} > 1
claim \mathbb{I}[0.1 + 0.2 = 0.3] = 1
claim \mathbb{I}[\sin^2(x) + \cos^2(x) < 1] = 0
claim \lfloor \log_2 8 \rfloor = 3
claim \sqrt{x^2 + 1} - |x| > 0
refute \log 6 > \log 2 + \log 3

section extremes
given x \in \mathbb{R}
given r \in \mathbb{R}_{>0}
refute \min(x, 10^{12}) = x
refute \log r \le r^{1/100} + 10
refute \log r > -150
refute \max(r, 10^{-20}) = r
refute r^{50} \le e^r + 10^{40}
