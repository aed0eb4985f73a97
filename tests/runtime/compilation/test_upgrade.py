from pathlib import Path

import eqc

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
