"""A module from `eqc compile` refuses what the runtime refuses, and says on which line."""

import subprocess
import sys

import pytest

import eqc
from eqc.runtime.export import standalone

SPEC = r"""examples i \in [I]
given x_i \in \mathbb{R}
given n \in \mathbb{Z}
param w \in \mathbb{R} = 1
state s, u \in \mathbb{R} = 0
r = \sqrt{w + 9} \sum_i x_i
p = n^2
v = 1 / (w + 5)
minimize w + 0.001 \operatorname{sg}[r] with \operatorname{SGD}[\alpha = 0.25]
update:
    s \leftarrow v
    u \leftarrow \begin{cases} \infty & w < 0 \\ u & \text{otherwise} \end{cases}
"""
CHECKS = """
import sys
sys.modules.update(dict.fromkeys(["eqc", "sympy", "lark", "jinja2"]))
import numpy as np, pytest, compiled

params, data = compiled.init(), {"x": [1.0, 2.0]}
compiled.step(params, data, 10)
assert (params["w"], params["u"]) == (-1.5, np.inf)
with pytest.raises(ValueError, match="s is not finite at step 24, on line 11"):
    compiled.step(params, data, 20)
assert params["w"] == -1.5
with pytest.raises(ValueError, match="the loss is not finite at step 11, on line 9"):
    compiled.step(params | {"w": -10.0}, data, 20)
with pytest.raises(ValueError, match="r is not a number, on line 6"):
    compiled.evaluate("r", params | {"w": -10.0}, data)
with pytest.raises(ValueError, match="the data for x .* cannot tell apart.*float64"):
    compiled.step(params, {"x": 1.7e9 + np.arange(4)})
assert compiled.evaluate("p", params, {"n": 4095}) == 4095**2
with pytest.raises(ValueError, match="cannot be exact, on line 7.*float64"):
    compiled.evaluate("p", params, {"n": 4097})
with pytest.raises(ValueError, match="n has whole numbers that float32 cannot hold"):
    compiled.evaluate("p", params, {"n": 2**24 + 1})
"""


@pytest.mark.slow
def test_a_compiled_module_gives_no_wrong_number_in_silence(tmp_path):
    (tmp_path / "compiled.py").write_text(standalone(eqc.loads(SPEC)._session), encoding="utf-8")
    run = subprocess.run([sys.executable, "-c", CHECKS], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
