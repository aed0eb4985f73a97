"""Models of a sequence of classes for the tests of decoding, from blocks that can be stacked in any order.

A block's lines define the vectors OUT_n from the vectors IN_n, and # stands for a letter that no other block has.
"""

import re
import warnings

import numpy as np

import eqc

_HEAD = r"""import layers
size V = 7, N = {length}, D = 4, K = 2
examples i \in \{{1, \dots, I\}}
given x_{{in}} \in [V] \quad n \in \{{1, \dots, N\}}
param \mathbf{{E}}, \mathbf{{U}} \in \mathbb{{R}}^{{V \times D}} \sim \mathcal{{N}}(0, 1)
\mathbf{{e}}_n = \mathbf{{E}}_{{x_n}} \quad n \in [N]
"""
_TAIL = r"""for n \in [N]:
    \mathbf{f}_n = \mathbf{U} IN_n
    y_n = \operatorname{argmax}_c f_{nc}
    random \mathrm{draw}_{in} \in [V] \sim \operatorname{Categorical}(\operatorname{softmax}[\mathbf{f}_n])
"""
_WEIGHTS = r"param \mathbf{A}#, \mathbf{B}#, \mathbf{C}# \in \mathbb{R}^{D \times D} \sim \mathcal{N}(0, 0.5)"
_QKV = r"""for n \in [N]:
    \mathbf{q}#_n = \mathbf{A}# IN_n
    \mathbf{k}#_n = \mathbf{B}# IN_n
    \mathbf{v}#_n = \mathbf{C}# IN_n
"""
_DOT = r"\mathbf{q}#_n \cdot \mathbf{k}#_m"


def _attention(score, before=""):
    return rf"""{before}
{_QKV}    s#_{{nm}} = {score} \quad m \in [N]
    \mathbf{{a}}#_n = \operatorname{{softmax}}[\mathbf{{s}}#_n]
    OUT_n = IN_n + \sum_m a#_{{nm}} \mathbf{{v}}#_m"""


def _cases(condition, then=_DOT, otherwise=r"-\infty"):
    return rf"\begin{{cases}} {then} & {condition} \\ {otherwise} & \text{{otherwise}} \end{{cases}}"


def _sum_to(top):
    return rf"""{_QKV}    Z#_n = \sum_{{m=1}}^{{{top}}} \exp({_DOT})
    OUT_n = IN_n + \sum_{{m=1}}^{{n}} \frac{{\exp({_DOT})}}{{Z#_n}} \mathbf{{v}}#_m"""


def _convolution(position):
    return rf"""param \mathbf{{w}}# \in \mathbb{{R}}^3 \sim \mathcal{{N}}(0, 1)
\mathbf{{p}}#_n = \mathbf{{A}}# IN_n \quad n \in [N]
for n \in [N], d \in [D]:
    ELEMENT_{{nd}} = \tanh(\sum_{{j=1}}^{{3}} w#_j \operatorname{{pad}}[\mathbf{{p}}#]_{{{position},d}})"""


def _dilated(position, before=""):
    return rf"""{before}
\mathbf{{h}}#_{{0n}} = IN_n \quad n \in [N]
for l \in [K], n \in [N], d \in [D]:
    h#_{{lnd}} = \tanh(\sum_{{j=1}}^{{2}} A#_{{dj}} \operatorname{{pad}}[\mathbf{{h}}#_{{l-1}}]_{{{position},d}})
OUT_n = IN_n + \mathbf{{h}}#_{{Kn}} \quad n \in [N]"""


def _deep(condition):
    return rf"""param \mathbf{{W}}#_l \in \mathbb{{R}}^{{D \times D}} \sim \mathcal{{N}}(0, 0.5) \quad l \in [K]
\mathbf{{z}}#_{{0n}} = IN_n \quad n \in [N]
for l \in [K], n \in [N]:
    \mathbf{{u}}#_{{ln}} = \mathbf{{W}}#_l \operatorname{{LayerNorm}}[\mathbf{{z}}#_{{l-1,n}}]
    s#_{{lnm}} = {_cases(condition, "@DOT@")} \quad m \in [N]
    \mathbf{{a}}#_{{ln}} = \operatorname{{softmax}}[\mathbf{{s}}#_{{ln}}]
    \mathbf{{z}}#_{{ln}} = \mathbf{{z}}#_{{l-1,n}} + \sum_m a#_{{lnm}} \mathbf{{A}}# \mathbf{{u}}#_{{lm}}
OUT_n = \mathbf{{z}}#_{{Kn}} \quad n \in [N]""".replace("@DOT@", r"\mathbf{z}#_{l-1,n} \cdot \mathbf{u}#_{lm}")


_MASK = r"M#_{nm} = @ \quad n \in [N], m \in [N]"
_ADDED = _MASK.replace("@", _cases(r"m \le n", "0"))

CAUSAL = {
    "cases": _attention(_cases(r"m \le n")),
    "cases, the other way round": _attention(_cases("m > n", r"-\infty", _DOT)),
    "an added mask": _attention(rf"\frac{{{_DOT} + M#_{{nm}}}}{{\sqrt{{D}}}}", _ADDED),
    "the logarithm of a mask": _attention(rf"{_DOT} + \log \mathbb{{I}}[m \le n]"),
    "a mask that is tested": _attention(_cases("M#_{nm} = 1"), _MASK.replace("@", r"\mathbb{I}[m \le n]")),
    "a sliding window": _attention(_cases(r"n - 3 < m \le n", _DOT + r" - (n - m) / 4")),
    "a mask with data in it": _attention(_cases(r"m \le n \land (x_m > 2 \lor m = n)")),
    "additive scores": _attention(_cases(r"m \le n", r"\sum_d \tanh(q#_{nd} + k#_{md})")),
    "a sum up to n": _sum_to("n"),
    "a factor of 0": _QKV + rf"""    w#_{{nm}} = \mathbb{{I}}[m \le n] \exp({_DOT}) \quad m \in [N]
    OUT_n = \sum_m w#_{{nm}} \mathbf{{v}}#_m / \sum_m w#_{{nm}}""",
    "rotary positions": _QKV + rf"""    for j \in \{{1, 2\}}:
        r#_{{nj}} = q#_{{nj}} \cos(n / j) - q#_{{n,j+2}} \sin(n / j)
        r#_{{n,j+2}} = q#_{{nj}} \sin(n / j) + q#_{{n,j+2}} \cos(n / j)
        t#_{{nj}} = k#_{{nj}} \cos(n / j) - k#_{{n,j+2}} \sin(n / j)
        t#_{{n,j+2}} = k#_{{nj}} \sin(n / j) + k#_{{n,j+2}} \cos(n / j)
    s#_{{nm}} = {_cases("m <= n", "@DOT@")} \quad m \in [N]
    OUT_n = IN_n + \sum_m \operatorname{{softmax}}_m[\mathbf{{s}}#_n] \mathbf{{v}}#_m""".replace(
        "@DOT@", r"\sum_{d=1}^{D} r#_{nd} t#_{md}"
    ).replace("<=", r"\le"),
    "layers by a recurrence": _deep(r"m \le n"),
    "linear attention": _QKV + rf"    OUT_n = \tanh(\sum_{{m=1}}^{{n}} 0.9^{{n-m}} ({_DOT}) \mathbf{{v}}#_m)",
    "a mean of the earlier ones": r"OUT_n = IN_n + \frac{1}{n} \sum_{m=1}^{n-1} \mathbf{A}# IN_m \quad n \in [N]",
    "a running maximum": r"""\mathbf{p}#_n = \mathbf{A}# IN_n \quad n \in [N]
ELEMENT_{nd} = p#_{nd} - \max_{m=1}^{n} p#_{md} / 2 \quad n \in [N], d \in [D]""",
    "a recurrence from 0": r"""param \mathbf{b}# \in \mathbb{R}^D \sim \mathcal{N}(0, 1)
\mathbf{h}#_0 = \mathbf{b}#
\mathbf{h}#_n = \tanh(\mathbf{A}# \mathbf{h}#_{n-1} + \mathbf{B}# IN_n) \quad n \in [N]
OUT_n = \mathbf{h}#_n \quad n \in [N]""",
    "a recurrence from 1": r"""\mathbf{h}#_1 = \tanh(\mathbf{C}# IN_1)
\mathbf{h}#_n = \tanh(\mathbf{A}# \mathbf{h}#_{n-1} + \mathbf{B}# IN_n) \quad n \in \{2, \dots, N\}
OUT_n = \mathbf{h}#_n \quad n \in [N]""",
    "a recurrence one ahead": r"""param \mathbf{b}# \in \mathbb{R}^D \sim \mathcal{N}(0, 1)
\mathbf{h}#_1 = \mathbf{C}# \mathbf{b}#
\mathbf{h}#_{n+1} = \tanh(\mathbf{A}# \mathbf{h}#_n + \mathbf{B}# IN_n) \quad n \in [N]
OUT_n = \mathbf{h}#_{n+1} + \mathbf{h}#_n \quad n \in [N]""",
    "a recurrence on all its past": r"""for n \in [N]:
    \mathbf{h}#_n = \tanh(IN_n + \sum_{m=1}^{n-1} \mathbf{A}# \mathbf{h}#_m / (n - m))
    OUT_n = \mathbf{h}#_n""",
    "a convolution": _convolution("n-3+j"),
    "a dilated convolution": _convolution("n+2-2j"),
    "dilations that double": _dilated("n - (j - 1) 2^l"),
    "dilations with a name": _dilated("n - t#_{lj}", r"t#_{lj} = 2^{l+j} \quad l \in [K], j \in \{1, 2\}"),
    "three cases": _attention(_cases("m = n", rf"{_DOT} & m < n \\ 1")),
    "a distance that data picks": r"""for n \in [N], d \in [D]:
    ELEMENT_{nd} = IN_{nd} + \operatorname{pad}[IN]_{n - x_n, d}""",
    "a bias by distance": _attention(
        _cases(r"m \le n", _DOT + " + r#_{n-m+1}"), r"param \mathbf{r}# \in \mathbb{R}^N \sim \mathcal{N}(0, 1)"
    ),
    "gated layers": r"""\mathbf{h}#_{0n} = IN_n \quad n \in [N]
\mathbf{h}#_{l0} = \mathbf{0} \quad l \in \{0, \dots, K\}
for l \in [K], n \in [N]:
    \mathbf{g}#_{ln} = \operatorname{sig}[\mathbf{A}# \mathbf{h}#_{l-1,n} + \mathbf{B}# \mathbf{h}#_{l,n-1}]
    \mathbf{h}#_{ln} = \mathbf{g}#_{ln} \odot \mathbf{h}#_{l,n-1} + \tanh[\mathbf{C}# \mathbf{h}#_{l-1,n}]
OUT_n = \mathbf{h}#_{Kn} \quad n \in [N]""",
    "whole matrices": _ADDED + r"""
X#_{dn} = IN_{nd} \quad n \in [N], d \in [D]
\mathbf{S}# = (\mathbf{A}# \mathbf{X}#)^\top (\mathbf{B}# \mathbf{X}#) + (\mathbf{M}#)^\top
P#_{mn} = \exp(S#_{mn}) / \sum_k \exp(S#_{kn}) \quad n \in [N], m \in [N]
\mathbf{Y}# = \mathbf{C}# \mathbf{X}# \mathbf{P}#
ELEMENT_{nd} = Y#_{dn} \quad n \in [N], d \in [D]""",
    "the first position": r"OUT_n = IN_n + \tanh(\mathbf{A}# IN_1) \quad n \in [N]",
    "a position ahead, used late": r"""\mathbf{p}#_n = \mathbf{A}# IN_{n+1} + IN_n \quad n \in \{1, \dots, N - 1\}
OUT_n = \begin{cases} \mathbf{p}#_{n-1} & n > 1 \\ IN_n & \text{otherwise} \end{cases} \quad n \in [N]""",
    "no other position": r"OUT_n = \tanh(\mathbf{A}# IN_n + n / N) \quad n \in [N]",
    "a solve at each position": r"""OUT_n = (\mathbf{I} + IN_n IN_n^\top)^{-1} \mathbf{A}# IN_n \quad n \in [N]""",
}  # fmt: skip

ACAUSAL = {
    "no mask": _attention(_DOT),
    "a mask one too wide": _attention(_cases(r"m \le n + 1")),
    "the other triangle": _attention(_cases(r"m \ge n")),
    "a score of 0": _attention(_cases(r"m \le n", otherwise="0")),
    "a finite mask": _attention(_cases(r"m \le n", otherwise="-5")),
    "an open prefix": _attention(_cases(r"m \le n \lor m \le 3")),
    "blocks": _attention(_cases(r"\lfloor m / 2 \rfloor \le \lfloor n / 2 \rfloor")),
    "a mask that data opens": _attention(_cases(r"m \le n \lor x_m > 3")),
    "a mask inside tanh": _attention(rf"\tanh({_DOT} + M#_{{nm}})", _ADDED),
    "softmax over the queries": _QKV + rf"""    s#_{{mn}} = {_cases("@")} \quad m \in [N]
    OUT_n = IN_n + \sum_m \operatorname{{softmax}}_n[\mathbf{{s}}#_m] \mathbf{{v}}#_m""".replace("@", r"m \le n"),
    "a divisor over all": _sum_to("N"),
    "an open second layer": _deep(r"m \le n + l - 1"),
    "a centred convolution": _convolution("n-2+j"),
    "a dilation ahead": _dilated("n - (j - 2) 2^l"),
    "a recurrence from the end": r"""\mathbf{h}#_N = IN_N
\mathbf{h}#_n = \tanh(\mathbf{A}# \mathbf{h}#_{n+1} + IN_n) \quad n \in \{1, \dots, N - 1\}
OUT_n = \mathbf{h}#_n \quad n \in [N]""",
    "a mean over all": r"OUT_n = IN_n - \frac{1}{N} \sum_m IN_m \quad n \in [N]",
    "the second position": r"OUT_n = IN_n + \mathbf{A}# IN_2 \quad n \in [N]",
    "the sequence reversed": r"OUT_n = IN_n + IN_{N+1-n} \quad n \in [N]",
    "a position that data picks": r"OUT_n = IN_n + IN_{x_n} \quad n \in [N]",
    "earlier noise": r"""for n \in [N]:
    random \epsilon#_{in} \in \mathbb{R} \sim \mathcal{N}(0, 1)
    \mathbf{p}#_n = \tanh(\epsilon#_{in} IN_n)
    OUT_n = \sum_{m=1}^{n} \mathbf{p}#_m""",
}  # fmt: skip


def stacked(blocks, length=9, **options):
    """The model whose `y` is the likeliest next class, whose `draw` is a sample, and whose `f` has the logits."""
    lines, before = [_HEAD.format(length=length)], r"\mathbf{e}"
    for letter, block in zip("abgu", blocks, strict=False):
        text = f"{_WEIGHTS}\n{block}".replace("OUT", r"\mathbf{o}#").replace("ELEMENT", "o#")
        lines.append(re.sub(r"\bIN", lambda _: before, text).replace("#", rf"^{{\text{{{letter}}}}}"))  # noqa: B023
        before = rf"\mathbf{{o}}^{{\text{{{letter}}}}}"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of the weights that a block does not use
        return eqc.loads(
            "\n".join([*lines, _TAIL.replace("IN", before)]), **{"backend": "numpy", "dtype": "float64", **options}
        )


def plainly(model, output, tokens, count, length=9):
    """The classes that follow, from the whole window each time."""
    tokens = list(tokens)
    for _ in range(count):
        recent = tokens[-length:]
        window = np.pad(recent, (0, length - len(recent)))[None]
        tokens.append(int(model.evaluate(output, {"x": window})[0, len(recent) - 1]))
    return tokens[len(tokens) - count :]
