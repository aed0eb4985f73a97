"""What `eqc check --explain` prints for a statement."""

import pytest

from eqc.cli.inspect import check
from support.specs import BATCH, CAST, cases


@pytest.fixture
def explained(tmp_path, capsys):
    def last_reading(*lines):
        (tmp_path / "a.eq").write_text("\n".join(lines), encoding="utf-8")
        check(str(tmp_path / "a.eq"), [], explain=True)
        return capsys.readouterr().out.split("\n\n")[0].split("\n")[-1].strip()

    return last_reading


@cases(
    (r"y = a b / c + 2", "y = (((a · b) / c) + 2)"),
    (r"y = \sin 2a \cos a", "y = (sin[(2 · a)] · cos[a])"),
    (r"y = \sum_j x_j + z_j - a", "y = (Σ_{j ∈ 1..3 (1..N)}[(x_{j} + z_{j})] − a)"),
    (r"y_m = \max_{n \ne m} W_{mn}", "y_{m} = max_{n ∈ 1..3 (1..N) : (n ≠ m)}[W_{m, n}]   for m ∈ 1..2 (1..M)"),
    (r"y = A_{12} + x^T z", "y = (A_{1, 2} + (xᵀ · z))"),
    (r"y_j = x_{2j} \quad j \in [1]", "y_{j} = x_{(2 · j)}   for j ∈ 1..1"),
    (r"size T = 2", r"y = a^T A^T", "y = ((a ^ T) · Aᵀ)"),
    (r"y = \mathbb{I}[a > 0] \mathcal{N}(x; \mathbf{0}, I)", "y = (𝕀[(a > 0)] · 𝒩[x, 𝟎, 𝐈])"),
    (r"y = \begin{cases} a & b < 0 \\ c & \text{else} \end{cases}", "y = {a if (b < 0); c otherwise}"),
    (r"y = \left. \frac{d}{da} a^2 \right|_{a = 1}", "y = ((∂(a ^ 2) / ∂a) at a = 1)"),
    (r"y = \int_0^a t \, dt", "y = ∫_{t = 0..a}[t]"),
    (r"f[t] = s where s = t^2", "where s = (t ^ 2)"),
    (r"given q \in (0, 1]^{M \times (N + 1)}", "given q: 2×4 (M × (N + 1)), in (0, 1]"),
    (r"given q \in \mathbb{R}_{\ge 0}^{N + 1}", "given q: 4 (N + 1), in [0, ∞)"),
    (r"given q \in \{-1, 1\}", "given q: scalar, in {-1, 1}"),
    (r"given q \in [N]", "given q: scalar, in [3], stored from 0"),
    (r"given Q \in \operatorname{Sym}(M)", "given Q: 2×2 (M × M), in Sym"),
    (r"size Q", "size Q, from the data"),
    (
        r"size D = (2, 3, 4)",
        r"param V_k \in \mathbb{R}^{D_{k+1} \times D_k} \quad k \in \{0, \dots, M - 1\}",
        "param V_{k}: D_{k + 1} × D_k   for k ∈ 0..1 (0..M - 1)",
    ),
    (r"param w \in \mathbb{R}", r"maximize w with SGD[0.5]", "maximize w over w with SGD[(alpha = 0.5)]"),
    (r"state s \in \mathbb{R}^M = 0", "update:", r"    s_m \leftarrow u_m", "s_{m} ← u_{m}   for m ∈ 1..2 (1..M)"),
)
def test_readings(explained, case):
    assert explained(CAST, *case[:-1]) == case[-1]


@cases(
    (r"y = \sum_i r_i + a", "y = (Σ_{i ∈ 1..I}[r_{i}] + a)"),
    (r"given q_i \in \Delta^N", "given q: 3 (N) per example, in the simplex"),
    (r"random q_i \in \{0, 1\} \sim Bernoulli(a)", "random q: scalar per example, in {0, 1} ~ Bernoulli[a]"),
)
def test_readings_with_examples(explained, case):
    assert explained(BATCH, *case[:-1]) == case[-1]
