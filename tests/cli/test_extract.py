"""`extract`, `check`, `derive` and `train`, given a document."""

import json
from pathlib import Path

MODEL = r"""A line, $$\hat{y}_i = w x_i,$$ has a learned slope $w \in \mathbb{R}$.

<!-- eqc: examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}
L = \frac{1}{I} \sum_i (\hat{y}_i - 3 x_i)^2
minimize L with \operatorname{SGD}[\alpha = 0.1] -->
"""
STEPS = r"""Let

$$u = (a + b)^2.$$

Then

$$\frac{\partial u}{\partial a} = 2 (a + b) = 2a + b.$$

Later we define

$$v = 3 c.$$
"""


def test_a_page_and_the_spec_that_is_printed_for_it_train_alike(command):
    Path("page.md").write_text(MODEL)
    Path("line.csv").write_text("x\n1\n2\n")
    status, spec, _ = command("extract page.md")
    assert status == 0
    Path("page.eq").write_text(spec)
    runs = [
        command(f"train {name} --data line.csv --steps 2 --backend numpy --json") for name in ("page.md", "page.eq")
    ]
    first, second = (json.loads(out)["loss"] for _, out, _ in runs)
    assert first == second < 22.5
    assert command("derive page.md") == command("derive page.eq")
    assert "page.md:1: param w \\in \\mathbb{R}" in command("check page.md")[1]


def test_a_page_without_an_objective_gives_its_steps(command):
    Path("page.md").write_text(STEPS)
    Path("page.eq").write_text(spec := command("extract page.md")[1])
    assert [found["verdict"] for found in json.loads(command("verify page.eq --json")[1])] == ["proved", "refuted"]
    assert "v = 3 c" in spec


def test_a_spec_is_no_document(command):
    assert command("extract model.eq")[0] == 2
