size n
given \mathbf{x} \in \mathbb{R}^n
given t, w, a \in \mathbb{R}
given g, h : \mathbb{R} \to \mathbb{R}
given F, G : \mathbb{R}^n \to \mathbb{R}
given k : \mathbb{R} \times \mathbb{R} \to \mathbb{R}
f(\mathbf{x}) = \mathbf{x}^T \mathbf{x}
\sigma(z) = \frac{1}{1 + e^{-z}}
u = w^2
y = u w

claim \nabla f = 2 \mathbf{x}
refute \nabla f = \mathbf{x}
claim \frac{\partial f}{\partial \mathbf{x}} = \partial f / \partial \mathbf{x} = \nabla_{\mathbf{x}} f = 2 \mathbf{x}
claim \nabla^2 f = 2 \mathbf{I}
claim \sigma' = \sigma \cdot (1 - \sigma)
refute \sigma' = \sigma \cdot (1 + \sigma)
claim (g h)' = g' h + g h'
refute (g h)' = g' h'
claim (g / h)' = \frac{g' h - g h'}{h^2}
claim \nabla (F G) = F \nabla G + G \nabla F
refute \nabla (F G) = F \nabla G
claim (g \circ h)(t) = g \circ h(t) = g(h(t))
refute (g \circ h)(t) = h(g(t))
claim (g \circ h)' = (g' \circ h) h'
refute (g \circ h)' = g' \circ h
claim (g \circ h)'(t) = g'(h(t)) h'(t)
claim (\exp \circ g \circ \tanh)(t) = e^{g(\tanh t)}
claim (a g + h)(t) = a g(t) + h(t)
claim \nabla (g \circ F)(\mathbf{x}) = g'(F(\mathbf{x})) \nabla F(\mathbf{x})
claim dy / dw = 3 w^2

% Beside the total derivative, ∂ holds the other arguments fixed.
claim \frac{d k(u, w)}{d w} = \frac{\partial k(u, w)}{\partial w} + \frac{\partial k(u, w)}{\partial u} \frac{d u}{d w}
refute \frac{d k(u, w)}{d w} = \frac{\partial k(u, w)}{\partial w}
claim \frac{d y}{d w} = \frac{\partial y}{\partial w} + \frac{\partial y}{\partial u} \frac{d u}{d w}
refute \frac{d y}{d w} = \frac{\partial y}{\partial w} + \frac{\partial y}{\partial u}
claim \frac{\partial y}{\partial w} = 3 w^2
