import json
from pathlib import Path

import pytest
import safetensors.numpy

import eqc
from support.specs import assert_close, cases

SAMPLE = Path(__file__).parents[1] / "checkpoints" / "version1_notation.safetensors"


def test_a_checkpoint_whose_notation_is_now_refused_means_what_it_meant(tmp_path):
    r"""It holds w = 3, SGD at the rate 1/8, and `L = \sq{g[w] - 1} + 2\frac{1}{2}`.

    Its import has `g[u] = 2 {u + 1}`, and the macro `\sq`, which is `{#1}^2`.
    """
    model = eqc.load(SAMPLE, backend="numpy")
    assert model.evaluate("L") == 7**2 + 1
    model.fit({}, steps=1)
    model.save(tmp_path / "later.safetensors")
    assert eqc.load(tmp_path / "later.safetensors", backend="numpy").params["w"] == 3 - 28 / 8


def with_spec(folder, *lines):
    """The sample, with w = 3, under another spec of w."""
    with safetensors.safe_open(SAMPLE, "np") as file:
        metadata, values = file.metadata(), {"w": file.get_tensor("w")}
    model = json.loads(metadata["model"])
    model["spec"].update(texts={"<text>": "\n".join([r"param w \in \mathbb{R}", *lines])}, imports={})
    safetensors.numpy.save_file(values, folder / "old.safetensors", {**metadata, "model": json.dumps(model)})
    return eqc.load(folder / "old.safetensors", backend="numpy")


NOISY = r"random z \in \mathbb{R} \sim \mathcal{N}(w, 10^{-4})"


@cases(
    (r"random b \in \{0, 1\} \sim \operatorname{Bernoulli}(w / 3)", "L = b w^2", 6),
    (r"random b \in \{0, 1\} \sim \operatorname{Bernoulli}(w / 3)", r"L = b \operatorname{Bernoulli}(b; w / 3)", 1 / 3),
    (r"random k \in [2] \sim \operatorname{Categorical}(\operatorname{softmax}[[0; 20 w]])", r"L = \mathbb{E}[k w]", 2),
    (r"random n \in \mathbb{N} \sim \operatorname{Poisson}(\exp[-9 w])", "L = (n + 2) w", 2),
    (NOISY, r"L = z \mathbb{I}[1 < z < w + 1] + \lfloor z + 0.5 \rfloor w + \operatorname{sign}[z]", 4),
    (NOISY, r"L = z + \Pr(z > 0)", 1),
    (NOISY, r"a = \operatorname{argmax}_{j=1}^{2} j z", "L = a z", 2),
    (NOISY, r"f[u] = \begin{cases} 2 u & u \in (1, 5) \\ 0 & \text{otherwise} \end{cases}", "L = f[z]", 2),
    (NOISY, r"\newcommand{\step}[1]{\mathbb{I}[#1 > 1]}", r"L = z \step{z}", 1),
)
def test_a_gradient_through_a_random_jump_still_holds_the_outcome_fixed(case, tmp_path):
    *lines, slope = *case[:-1], r"minimize L with \operatorname{SGD}[\alpha = 0.125]", case[-1]
    with pytest.raises(eqc.SpecError, match="cannot pass"):
        eqc.loads("\n".join([r"param w \in \mathbb{R}", *lines]), backend="numpy").gradient("L")
    model = with_spec(tmp_path, *lines)
    model.fit({}, steps=1)
    assert_close(model.params["w"], 3 - slope / 8)


def test_a_jump_that_no_stop_can_hold_opens_and_is_refused(tmp_path):
    model = with_spec(tmp_path, NOISY, r"L = z \bmod 2", "minimize L")
    assert model.evaluate("L") == pytest.approx(1, abs=0.05)
    with pytest.raises(eqc.SpecError, match="random event"):
        model.fit({}, steps=1)
