"""A damaged spec gives a model or an `eqc.Error`, and nothing else."""

import random
import re
import warnings

import pytest

import eqc

SPECS = [
    r"""size D = (3, 4, 2), K = \operatorname{len}[D] - 2
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^{D_0}
given y_i \in [D_{K+1}]
for k \in \{0, \dots, K\}:
    param W_k \in \mathbb{R}^{D_{k+1} \times D_k} \sim \mathcal{N}(0, 2 / D_k)
f_0 = W_0 x_i
f_k = W_k ReLU[f_{k-1}] \quad k \in [K] \tag{1}
L = -\frac{1}{I} \sum_{i=1}^{I} \log softmax_{y_i}[f_K]
minimize L over W with SGD[\alpha = 0.1]""",
    r"""\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}
size N = 3
const c = 10^{-2}
given A \in \operatorname{SPD}(N)
param \mathbf{w} \in (0, 1)^N = 0.5
\operatorname{ne}[n] = \{m : A_{mn} \ne 0\}
g[\mathbf{v}, t] = \|v\|_2^2 + s where
    s = \begin{cases} t & 0 < t \le 1 \\ |t| & \text{otherwise} \end{cases}
h_n = \sum_{m \in \operatorname{ne}[n]} [A^{-1} w]_m + pad[w]_{n-1}
y = \left. \pd{g[h, c]}{w} \right|_{w = \mathbf{1}} + \nabla_w \log \det(A + w w^T)
B = \begin{bmatrix} A & \mathbf{0} \\ w^T & \int_0^1 t \, dt \end{bmatrix}""",
    r"""size T = 4
state s \in \mathbb{R}^T = 0
param \theta \in \mathbb{R}_{>0}
random z \in \mathbb{R}^T \sim \mathcal{N}(s, \theta \mathbf{I})
random a \in [T] \sim \operatorname{Uniform}
h^{(0)} = 1
h^{(t)} = \max(h^{(t-1)}, z_t) \odot \mathbb{I}[t \bmod 2 = 0]
rule R[\alpha = 1]:
    state m = 0
    m \leftarrow \sqrt{m} + \frac{\partial L[\phi - m]}{\partial \phi}
    \phi \leftarrow \phi - \alpha m
maximize \mathbb{E}[h^{(T)}] - D_{KL}[\mathcal{N}(s, \theta) \| \mathcal{N}(0, 1)] with R
update:
    k = \arg\max_j z_{j}
    s_k \leftarrow s_a + \prod_{j \ne k} [s_{1:T}]_j""",
]
_PIECE = re.compile(r"\\begin\{\w+\}|\\end\{\w+\}|\\[a-zA-Z]+|\\.|[a-z]{3,}|\s+|.")


def mutated(generator, specs=SPECS):
    """One of the specs with a piece or two deleted, inserted, replaced or swapped."""
    pieces, others = (_PIECE.findall(generator.choice(specs)) for _ in range(2))
    for _ in range(generator.choice((1, 1, 2))):
        here, there = (generator.randrange(len(pieces)) for _ in range(2))
        match generator.randrange(5):
            case 0:
                del pieces[here : here + generator.choice((1, 1, 3))]
            case 1:
                pieces.insert(here, generator.choice(others))
            case 2:
                pieces[here], pieces[there] = pieces[there], pieces[here]
            case _:  # an operand for an operand usually still parses, and so reaches the later stages
                here = generator.choice([k for k, piece in enumerate(pieces) if len(piece) == 1 and piece.isalnum()])
                pieces[here] = " " + generator.choice([p for p in pieces if len(p) == 1 and p.isalnum()])
    return "".join(pieces)


def outcome(text):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        try:
            return repr(eqc.loads(text, backend="numpy"))
        except eqc.Error as error:
            return str(error)


@pytest.mark.parametrize("text", SPECS, ids=["network", "matrices", "steps"])
def test_the_specs_are_sound(text):
    assert outcome(text).startswith("<eqc.Model")


@pytest.mark.parametrize("seed", range(4))
def test_damaged_specs(seed):
    generator = random.Random(seed)
    for text in (mutated(generator) for _ in range(30)):
        assert outcome(text).startswith(("<eqc.Model", "error: ")), text


@pytest.mark.parametrize(
    "text",
    [
        "param w \\in \\mathbb{R}^D\nrule R[a = 0.1]:\n    \\phi \\leftarrow a s\nminimize w^T w with R",
        "given x \\in \\mathbb{R}^D\np = \\sum_j x_1\nL = 2 p",
    ],
)
def test_a_broken_statement_leaves_nothing_behind_for_the_trial_of_sizes(text):
    assert outcome(f"size D\n{text}").startswith("error: ")
