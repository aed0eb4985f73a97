"""Cells sent to a real Jupyter kernel."""

import pickle

import pytest
from jupyter_client.manager import start_new_kernel

import eqc

SPEC = r"""param \mathbf{w} \in \mathbb{R}^8 = 0.5
L = \mathbf{w}^T \mathbf{w}
claim \nabla_{\mathbf{w}} L = 2 \mathbf{w}
claim L \ge 1
"""


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    manager, client = start_new_kernel(cwd=tmp_path_factory.mktemp("notebook"))

    def run(code):
        """What the cell shows: LaTeX where there is some."""
        shown = []

        def hear(message):
            content = message["content"]
            if "data" in content:
                shown.append(content["data"].get("text/latex", content["data"]["text/plain"]))
            elif message["msg_type"] == "error":
                shown.append("\n".join(content["traceback"]))

        client.execute_interactive(code, output_hook=hear, timeout=120)
        return shown

    assert run("%load_ext eqc\nimport eqc") == []
    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_cell_defines_a_model_and_its_results_are_mathematics(cell):
    listing, verdicts = cell(f"%%eq bowl --backend numpy\n{SPEC}")
    assert r"L = \mathbf{w}^{T} \mathbf{w}" in listing
    assert r"\text{proved}} & \displaystyle \nabla_{\mathbf{w}} L = 2 \mathbf{w}" in verdicts
    assert r"\text{refuted}" in verdicts
    assert cell("float(bowl.evaluate('L'))") == ["2.0"]
    assert r"\frac{\partial L}{\partial \mathbf{w}} &= 2 \mathbf{w}" in cell("eqc.derive(bowl)")[0]
    assert r"\begin{bmatrix}1 \\ 1 \\ 1 \\ 1 \\ 1 \\ 1 \\ \vdots\end{bmatrix}" in cell("bowl.gradient('L')")[0]
    assert r"\sum" in cell("bowl.equations()")[0]


def test_a_fault_is_its_diagnostic_alone(cell):
    (shown,) = cell("%%eq\nL = q + 1")
    assert shown.startswith("error: unknown name q") and "Traceback" not in shown
    assert "unrecognized arguments" in cell("%%eq --fast\nL = 1")[0]


def test_the_results_are_still_plain_values():
    model = eqc.loads(SPEC, backend="numpy")
    derived, gradient = pickle.loads(pickle.dumps((eqc.derive(model), model.gradient("L"))))
    assert (derived, list(gradient)) == ("∂L/∂w = 2 w\n", ["w"])
