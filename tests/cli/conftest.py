import sys

import numpy as np
import pytest

from eqc.cli.main import main
from support.examples import CLASSIFIER, clusters


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs eqc in a folder that has the classifier and its data, and gives the status and both streams."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.eq").write_text(CLASSIFIER)
    np.savez(
        "data.npz", **clusters(), **{f"{key}_test": x for key, x in clusters(20, 1).items()}, unused=np.array(["a"])
    )

    def run(line):
        monkeypatch.setattr(sys, "argv", ["eqc", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
