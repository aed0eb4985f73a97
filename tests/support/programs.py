"""Seeded random specs. Each line takes earlier tensors of the right shapes, so every spec is well-shaped."""

import random
from dataclasses import dataclass

import numpy as np

HEAD = r"""
size A = {A}, B = {B}, T = {T}
examples i \in \{{1, \dots, I\}}
given \mathbf{{x}}_i \in \mathbb{{R}}^A
given \mathbf{{X}}_i \in \mathbb{{R}}^{{T \times B}}
given y_i \in [B]
given \mathbf{{c}} \in \mathbb{{R}}^B
given G \in \operatorname{{Graph}}(A)
"""
SCALAR_FUNCTIONS = [
    r"\tanh[@]", r"\sigma[@]", r"\sin[@]", r"\cos[@]", r"\operatorname{softplus}[@]", r"\operatorname{ReLU}[@]",
    r"\operatorname{GELU}[@]", r"\exp[-(@)^2]", r"\sqrt{1 + (@)^2}", r"\log[2 + (@)^2]", r"\frac{@}{1 + |@|}",
    r"\arctan[@]", r"\log[1 - \sigma[@]]", r"\max(@, 0.3)", r"(1 + (@)^2)^{0.3}",
    r"\begin{cases} \log[@] & @ > 0.5 \\ (@)^2 & \text{otherwise} \end{cases}",
]  # fmt: skip


@dataclass
class Sample:
    text: str
    data: dict
    seed: int

    def randomise(self, model):
        rng = np.random.default_rng(self.seed)
        for name in model.params:
            model.params[name] = 0.5 * rng.standard_normal(model.params[name].shape)
        return model


class _Writer:
    """A vector is (name, size, per example); a matrix has two sizes."""

    def __init__(self, seed):
        self.rng, self.lines, self.count = random.Random(seed), [], 0
        self.vectors = [("x", "A", True), ("c", "B", False)]
        self.matrices = [("X", "T", "B", True)]

    def name(self):
        self.count += 1
        return rf"\mathrm{{q{chr(97 + self.count // 26)}{chr(97 + self.count % 26)}}}"

    def param(self, *sizes):
        name, shape = self.name(), r" \times ".join(sizes)
        self.lines.append(rf"param {name} \in \mathbb{{R}}^{{{shape}}}")
        return name

    def f(self, argument):
        return self.rng.choice(SCALAR_FUNCTIONS).replace("@", argument)

    def size(self):
        return self.rng.choice("ABT")

    def vector(self, size=None):
        fitting = [vector for vector in self.vectors[-4:] if size in (None, vector[1])]
        return self.rng.choice(fitting) if fitting else (self.param(size), size, False)

    def matrix(self):
        return self.rng.choice(self.matrices[-3:])

    def define(self, index, body, *shape):
        name = self.name()
        self.lines.append(f"{name}{index} = {body}".replace("#", name))
        (self.vectors if len(shape) == 2 else self.matrices).append((name, *shape))
        return name

    def dense(self):
        (v, n, each), m = self.vector(), self.size()
        self.define("", rf"\tanh[{self.param(m, n)} {v} + {self.param(m)}]", m, each)

    def elementwise(self):
        v, n, each = self.vector()
        u, _, other = self.vector(n)
        self.define("_j", f"{self.f(v + '_j')} {self.rng.choice('+-')} {v}_j {u}_j", n, each or other)

    def softmax(self):
        v, n, each = self.vector()
        self.define("", self.rng.choice(["", r"\log "]) + rf"\operatorname{{softmax}}[{v}]", n, each)

    def convolution(self):
        (v, n, each), stride = self.vector(), self.rng.choice(["j", "2j"])
        taps = self.param("3")
        self.define("_j", rf"\sum_m {taps}_m \operatorname{{pad}}[{v}]_{{{stride} + m - 2}} \quad j \in [{n}]", n, each)

    def channels(self):
        (x, m, n, each), k = self.matrix(), self.size()
        body = rf"\sum_{{d,m}} {self.param(k, m, '3')}_{{kdm}} \operatorname{{pad}}[{x}]_{{d, j + m - 2}}"
        self.define("_{kj}", rf"\tanh[{body}] \quad j \in [{n}]", k, n, each)

    def product(self):
        (x, m, n, each), k = self.matrix(), self.size()
        chain = self.param("3", m, m)
        body, shape = self.rng.choice([
            (rf"{chain}_3 \cdots {chain}_1 {x}", (m, n)),
            (f"{self.param(k, m)} {x}", (k, n)), (f"{x} {self.param(n, k)}", (m, k)),
            (rf"{x}^\top {x}", (n, n)), (rf"{x} {self.param(k, n)}^\top", (m, k)),
        ])  # fmt: skip
        self.define("", rf"\tanh[0.3 {body}]", *shape, each)

    def outer(self):
        (v, m, each), (u, n, other) = self.vector(), self.vector()
        self.define("_{mn}", f"{v}_m {self.f(u + '_n')} + {self.param(m, n)}_{{mn}}", m, n, each or other)

    def reduction(self):
        x, m, _, each = self.matrix()
        operator = self.rng.choice(
            [r"\sum_n", r"\max_n", r"\min_n", r"\prod_n", r"\log \sum_n \exp", r"\sum_{n \le m}"]
        )
        self.define("_m", rf"{operator} [\sin[{x}_{{mn}} + n]]", m, each)

    def cumulative(self):
        (v, n, each), operator = self.vector(), self.rng.choice([r"\sum", r"\prod"])
        limits = self.rng.choice(["_{s=1}^{j}", f"_{{s=j}}^{{{n}}}", "_{s < j}"])
        self.define("_j", rf"{operator}{limits} [\cos[{v}_s]] \quad j \in [{n}]", n, each)

    def recurrence(self):
        (x, m, n, each), k, name = self.matrix(), self.size(), self.name()
        start, before, end = self.rng.choice([("0", "t-1", m), (f"{m}+1", "t+1", "1")])
        w, u = self.param(k, n), self.param(k, k)
        self.lines.append(f"{name}_{{{start}}} = {self.param(k)}")
        self.lines.append(rf"{name}_t = \tanh[{w} {x}_t + {u} {name}_{{{before}}}] \quad t \in [{m}]")
        self.define("", f"{name}_{{{end}}}", k, each)

    def gather(self):
        n = self.size()
        self.define("_j", f"{self.param('B', n)}_{{y_i, j}} + {self.vector('B')[0]}_{{y_i}}", n, True)

    def batch_statistics(self):
        v, n, each = self.vector()
        if each:
            mean = self.define("_j", rf"\frac{{1}}{{I}} \sum_i {v}_j", n, False)
            self.define("_j", f"{v}_j - 2 {mean}_j", n, True)

    def pairs(self):
        v, n, each = self.vector()
        if each:
            self.define("_j", rf"\frac{{1}}{{I}} \sum_{{i'}} \tanh[{v}_{{i,j}} {v}_{{i',j}}]", n, True)

    def neighbours(self):
        v, _, each = self.vector("A")
        body = self.rng.choice([
            rf"\sum_m G_{{nm}} {v}_m", rf"\sum_{{m : G_{{mn}} \ne 0}} \tanh[{v}_m - 2 {v}_n]",
            rf"\max_{{m : G_{{mn}} \ne 0}} [\sin[{v}_m + m]]", rf"[(G + \mathbf{{I}}) {v}]_n",
        ])  # fmt: skip
        self.define("_n", body, "A", each)

    def solve(self):
        (v, n, each), name = self.vector(), self.name()
        w = self.param(n, n)
        self.lines.append(rf"{name} = \mathbf{{I}} + {w} {w}^\top + {v} {v}^\top")
        self.define(
            "", self.rng.choice([f"{name}^{{-1}} {v}", rf"(\log \det {name}) {v}", f"{name}^{{-1/2}} {v}"]), n, each
        )

    def derivative(self):
        v, n, each = self.vector()
        point, energy = self.define("_j", rf"\sin[{v}_j]", n, each), self.name()
        self.lines.append(rf"{energy} = \|\tanh[{self.param(self.size(), n)} {point}]\|^2")
        self.define("", rf"\frac{{\partial {energy}}}{{\partial {point}}}", n, each)

    def kronecker(self):
        (x, m, n, each), k = self.matrix(), self.size()
        v, _, other = self.vector(n)
        product, size, varies = self.rng.choice([
            (rf"{self.param('2', n)} \otimes {self.param(k, m)}", f"2 {k}", False),
            (rf"\mathbf{{I}} \otimes {self.param(m, m)} + {self.param(n, n)} \otimes \mathbf{{I}}", f"{m} {n}", False),
            (rf"{v}^\top \otimes {self.param(k, m)}", k, other),
        ])  # fmt: skip
        joined = rf"\tanh[0.3 ({product}) \operatorname{{vec}}({x})]"
        self.define("", f"{self.param(k, size)} {joined}", k, each or varies)

    def noise(self):
        (v, n, _), name = self.vector(), self.name()
        self.lines.append(rf"random {name}_i \in \mathbb{{R}}^{n} \sim \mathcal{{N}}({v}, 0.1)")
        self.define("", rf"\tanh[{name}_i]", n, True)


MOVES = [name for name in vars(_Writer) if name not in ("name", "param", "f", "size", "vector", "matrix", "define")]
MOVES = [name for name in MOVES if not name.startswith("_")]


def sample(seed, length=5, largest=13):
    """Sizes up to 13, and up to 21 examples, reach both whole vectors and short ones."""
    writer, rng = _Writer(seed), np.random.default_rng(seed)
    sizes = dict(zip("ABT", rng.choice(np.arange(2, largest + 1), 3, replace=False).tolist(), strict=True))
    writer.dense()
    for move in [MOVES[seed % len(MOVES)], *writer.rng.choices(MOVES, k=length - 1)]:
        getattr(writer, move)()
    terms = [rf"\left(\sum_j \sin[{name}_j + j]\right)" for name, *_ in writer.vectors[2:]]
    terms += [rf"\left(\sum_{{m,n}} \sin[{name}_{{mn}} + m]\right)" for name, *_ in writer.matrices[1:]]
    lines = [*writer.lines, rf"\ell_i = x_1 + {' + '.join(terms)}", r"L = \frac{1}{I} \sum_i \ell_i"]
    lines.append(r"minimize L with \operatorname{Momentum}[\alpha = 0.01]")
    count, a = int(rng.integers(1, 2 * largest - 4)), sizes["A"]
    ring = np.roll(np.eye(a), 1, axis=0) + (rng.random((a, a)) < 0.15)
    data = {
        "x": rng.standard_normal((count, a)),
        "X": rng.standard_normal((count, sizes["T"], sizes["B"])),
        "y": rng.integers(0, sizes["B"], count),
        "c": rng.standard_normal(sizes["B"]),
        "G": ((ring + ring.T) * (1 - np.eye(a)) > 0).astype(int),
    }
    return Sample(HEAD.format(**sizes) + "\n".join(lines) + "\n", data, seed)
