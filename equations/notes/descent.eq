% Optimisation: convexity, rates, running averages, weight decay, the perceptron and attacks.

\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}

section convex
% A parabola of curvature λ, between μ and L, is μ-strongly convex and L-smooth. Its least value is c.
given \mu, \lambda, L \in \mathbb{R}_{>0}
given x, y, c \in \mathbb{R}
assume \mu \le \lambda \le L

f(x) = \frac{\lambda}{2} x^2 + c

% Erratum: it is the second derivative of a convex function that is never negative.
refute f'(x) \ge 0  \tag{convex-as-printed}
claim f''(x) \ge 0  \tag{convex}
claim f(y) \ge f(x) + f'(x) (y - x) + \frac{\mu}{2} (y - x)^2  \tag{strongly-convex}
claim f(y) \le f(x) + f'(x) (y - x) + \frac{L}{2} (y - x)^2  \tag{smooth}
claim \frac{1}{2} f'(x)^2 \ge \mu (f(x) - c)  \tag{polyak-lojasiewicz}

x' = x - \frac{1}{L} f'(x)

% Erratum: the linear rate compares the gap after a step with the gap before it.
refute f(x') - c \le \left(1 - \frac{\mu}{L}\right) f(x') - c  \tag{linear-rate-as-printed}
claim f(x') - c \le \left(1 - \frac{\mu}{L}\right) (f(x) - c)  \tag{linear-rate}

section curvature
% The curvature limits what a step gains, for any smooth risk. On a quadratic Q, Newton's step ends at the minimum m.
size n
given H \in \operatorname{SPD}(n)
given \boldsymbol{\theta}, \mathbf{m} \in \mathbb{R}^n
given \eta \in \mathbb{R}
given R : \mathbb{R}^n \to \mathbb{R}

Q(\boldsymbol{\theta}) = \frac{1}{2} (\boldsymbol{\theta} - \mathbf{m})^T H (\boldsymbol{\theta} - \mathbf{m})
\mathbf{g} = \nabla R(\boldsymbol{\theta})

claim R(\boldsymbol{\theta} - \eta \mathbf{g}) = R(\boldsymbol{\theta}) - \eta \|\mathbf{g}\|^2 + \frac{\eta^2}{2} \mathbf{g}^T \nabla^2 R(\boldsymbol{\theta}) \mathbf{g}
    + O(\eta^3) \quad \text{as } \eta \to 0  \tag{step-curvature}
claim \boldsymbol{\theta} - (\nabla^2 Q(\boldsymbol{\theta}))^{-1} \nabla Q(\boldsymbol{\theta}) = \mathbf{m}  \tag{newton-step}

section averages
size T
given \rho \in (0, 1)
given g_t \in \mathbb{R} \quad t \in \{1, \dots, T\}

% Momentum multiplies a steady gradient.
claim 1 + \rho + \rho^2 + \rho^3 + \dots = \frac{1}{1 - \rho}  \tag{heavy-ball}

v_0 = 0
v_t = \rho v_{t-1} + g_t^2 \quad t \in \{1, \dots, T\}

% Erratum: RMSProp weighs each gradient by its age.
refute v_t = \sum_{s=1}^{t} \rho^{t-1} g_s^2 \quad t \in \{1, \dots, T\}  \tag{running-average-as-printed}
claim v_t = \sum_{s=1}^{t} \rho^{t-s} g_s^2 \quad t \in \{1, \dots, T\}  \tag{running-average}

% Erratum: the squares of the rates 1 / √t have no finite sum, since their tails never shrink. Those of 1 / t do.
refute \sum_{t=T+1}^{2T} \left(\frac{1}{\sqrt{t}}\right)^2 < \frac{1}{2}  \tag{robbins-monro-as-printed}
claim \sum_{t=1}^{\infty} \left(\frac{1}{t}\right)^2 = \frac{\pi^2}{6}  \tag{robbins-monro}

section decay
size n
given \boldsymbol{\theta} \in \mathbb{R}^n
given \boldsymbol{\lambda} \in \mathbb{R}_{>0}^n
given \eta, \mu \in \mathbb{R}_{>0}
given R : \mathbb{R}^n \to \mathbb{R}

\boldsymbol{\theta}' = \boldsymbol{\theta} - \eta \nabla_{\boldsymbol{\theta}} \left(R(\boldsymbol{\theta}) + \frac{\mu}{2} \|\boldsymbol{\theta}\|^2\right)

% Erratum: the decay is scaled by the learning rate too.
refute \boldsymbol{\theta}' = (1 - \mu) \boldsymbol{\theta} - \eta \nabla R(\boldsymbol{\theta})  \tag{weight-decay-as-printed}
claim \boldsymbol{\theta}' = (1 - \eta \mu) \boldsymbol{\theta} - \eta \nabla R(\boldsymbol{\theta})  \tag{weight-decay}

% Decay shrinks the minimum along each eigenvector of the Hessian, and most where it curves least.
\Lambda = \operatorname{diag}[\boldsymbol{\lambda}]
S = \operatorname{diag}\left[\frac{\boldsymbol{\lambda}}{\boldsymbol{\lambda} + \mu}\right]

% Erratum: the shrinkage lacks μ and the factor Λ.
refute (\Lambda + \mathbf{I})^{-1} = S  \tag{shrinkage-as-printed}
claim (\Lambda + \mu \mathbf{I}) S = \Lambda  \tag{shrinkage}

section perceptron
% A mistake on (x, y) adds y x to the weights, which raises that example's margin.
size n
given \mathbf{w}, \mathbf{x} \in \mathbb{R}^n
given y \in \{-1, 1\}
given t, R, \gamma \in \mathbb{R}_{>0}

% Erratum: the update is a product, and is printed with a cotangent.
refute y \, (\mathbf{w} + y \frac{\cos[\mathbf{x}]}{\sin[\mathbf{x}]})^T \mathbf{x} \ge y \, \mathbf{w}^T \mathbf{x}  \tag{perceptron-as-printed}
claim y \, (\mathbf{w} + y \mathbf{x})^T \mathbf{x} = y \, \mathbf{w}^T \mathbf{x} + \|\mathbf{x}\|^2  \tag{perceptron}

% Erratum: Novikoff's bound on the cosine after t mistakes is upside down, and so does not limit t.
refute \frac{\gamma}{R \sqrt{t}} \le 1 \Rightarrow t \le \frac{R^2}{\gamma^2}  \tag{novikoff-as-printed}
claim \frac{\sqrt{t} \gamma}{R} \le 1 \Rightarrow t \le \frac{R^2}{\gamma^2}  \tag{novikoff}

section attacks
% Two linear scores. A perturbation d makes the second class win.
size n
given \mathbf{u}, \mathbf{w}, \mathbf{x}, \mathbf{d} \in \mathbb{R}^n
given \epsilon \in \mathbb{R}_{>0}

f(\mathbf{x}) = \mathbf{u}^T \mathbf{x}
g(\mathbf{x}) = \mathbf{w}^T \mathbf{x}

% Erratum: DeepFool's constraint has the wrong sign on its right, so that no perturbation at all meets it.
refute f(\mathbf{x} + \mathbf{d}) < g(\mathbf{x} + \mathbf{d}) \quad (\mathbf{u} - \mathbf{w})^T \mathbf{d} < f(\mathbf{x}) - g(\mathbf{x})  \tag{deepfool-as-printed}
claim f(\mathbf{x} + \mathbf{d}) < g(\mathbf{x} + \mathbf{d}) \quad (\mathbf{u} - \mathbf{w})^T \mathbf{d} < g(\mathbf{x}) - f(\mathbf{x})  \tag{deepfool}
claim f(\mathbf{x} + \epsilon \operatorname{sign}[\mathbf{u}]) = f(\mathbf{x}) + \epsilon \|\mathbf{u}\|_1  \tag{gradient-sign}
