% Integrals and series with a part that sampling would step over. Each `claim` needs that part, and each `refute` omits it.

claim \int_{\mathbb{R}} (\exp[-t^4] + \exp[-(t - 450)^4]) \, dt = 4 \Gamma(5 / 4)
refute \int_{\mathbb{R}} (\exp[-t^4] + \exp[-(t + 911)^4]) \, dt = 2 \Gamma(5 / 4)
claim \int_0^{\infty} (e^{-t} + \tanh[t - 5000] - \tanh[t - 5001]) \, dt = 3
refute \int_0^{\infty} (e^{-t} + \frac{1}{\cosh[t - 2000]}) \, dt = 1
claim \int_0^{\infty} (e^{-t} + \frac{t^{900} e^{-t}}{900!}) \, dt = 2
claim \int_0^1 (1 + 10^6 \exp[-(10^6 (t - 0.3))^6]) \, dt = 1 + 2 \Gamma(7 / 6)
refute \int_{\mathbb{R}} \sqrt{e^{-2 t^2} + e^{-2 (t - 100)^4}} \, dt = \sqrt{\pi}
refute \int_0^{\infty} (e^{-t} + \frac{1}{t} \exp[-(\log t - 12)^2]) \, dt = 1
claim \sum_{k=0}^{\infty} (2^{-k} + \exp[-(k / 30 - 30)^2]) > 50
refute \sum_{k=0}^{\infty} (2^{-k} + \exp[-(k / 30 - 30)^2]) = 2

section counts
random k \in \mathbb{N} \sim \operatorname{Poisson}(25 \cdot 5)
claim \Pr(\sqrt{k} > 10) > 0.9

section conditions
claim \int_{\mathbb{R}} (e^{-t^2} + \mathbb{I}[\exp[-(t - 5000)^2] > 1 / e]) \, dt = \sqrt{\pi} + 2
claim \int_0^1 \mathbb{I}[\cos(t - 0.5) > 0.9999999] \, dt > 0
