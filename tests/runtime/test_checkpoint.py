import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy

import eqc
from eqc.runtime import checkpoint
from support.examples import CLASSIFIER, clusters

SAMPLES = Path(__file__).parent / "checkpoints"


def test_a_resumed_run_equals_an_unbroken_one_bit_for_bit(tmp_path):
    unbroken, first, data = eqc.loads(CLASSIFIER, seed=3), eqc.loads(CLASSIFIER, seed=3), clusters()
    unbroken.fit(data, steps=13, batch_size=16)
    first.fit(data, steps=6, batch_size=16)
    first.save(tmp_path / "half")
    resumed = eqc.load(tmp_path / "half")
    resumed.fit(data, steps=7, batch_size=16)
    np.testing.assert_array_equal(resumed.params["W"], unbroken.params["W"])


def test_a_checkpoint_holds_its_imports_and_settings(tmp_path):
    (tmp_path / "part.eq").write_text("g[u] = 3 u\n")
    (tmp_path / "main.eq").write_text("import part\nconst c = 1\nparam w \\in \\mathbb{R} = 2\nL = c \\, g[w]\n")
    eqc.load(tmp_path / "main.eq", set={"c": 0.5}, dtype="float64", backend="numpy").save(tmp_path / "a.safetensors")
    (tmp_path / "part.eq").write_text("g[u] = 0\n")
    value = eqc.load(tmp_path / "a.safetensors", backend="numpy").evaluate("L")
    assert (value, value.dtype) == (3, np.float64)


@pytest.mark.parametrize("version", range(1, checkpoint.VERSION + 1))
def test_the_sample_of_each_version_opens_whole_and_goes_on(version):
    """Each holds CLASSIFIER with seed 3 after 6 steps on clusters(), in batches of 16."""
    sample, fresh = (
        eqc.load(SAMPLES / f"version{version}.safetensors", backend="numpy"),
        eqc.loads(CLASSIFIER, None, "float64", "numpy", 3),
    )
    sample.fit(clusters(), steps=7, batch_size=16)
    fresh.fit(clusters(), steps=13, batch_size=16)
    np.testing.assert_allclose(sample.params["W"], fresh.params["W"], rtol=1e-12)


def test_the_sample_with_early_stopping_has_the_best_values_and_the_latest():
    """After 10 steps of 0.25 from w = 0, with stop-on = (w - 2.1)² and a patience of 5."""
    model = eqc.load(SAMPLES / "version2-stopping.safetensors", backend="numpy")
    assert model.params["w"] == 2
    seen = []
    model.fit(steps=50, callback=lambda step, _: seen.append((step, float(model.params["w"]))))
    assert (seen, model.params["w"]) == ([(11, 2.75), (12, 3), (13, 3.25)], 2)


def test_version_1_counts_as_finished_and_keeps_the_seed_of_its_held_out_rows(tmp_path):
    content = rewritten(lambda _, m: m["model"]["progress"]["notes"].update(fraction=0.2, goal=99))
    (tmp_path / "a").write_bytes(content)
    saved = checkpoint.read(str(tmp_path / "a"))
    assert (saved.is_finished, saved.search, saved.progress.notes["split_seed"]) == (True, None, 3)


def test_a_failed_write_leaves_the_old_checkpoint(tmp_path, monkeypatch):
    model, path = eqc.loads("param w \\in \\mathbb{R} = 2"), tmp_path / "a.safetensors"
    model.save(path)
    model.params["w"] = 5

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(eqc.Error, match="No space"):
        model.save(path)
    monkeypatch.undo()
    assert (eqc.load(path).params["w"], list(tmp_path.iterdir())) == (2, [path])


def test_weights_are_written_without_a_copy_and_as_any_other_file(tmp_path):
    weights, path, other = np.arange(2.0**20), tmp_path / "a.safetensors", tmp_path / "other"
    tracemalloc.start()
    checkpoint.write(path, {"w": weights}, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < weights.nbytes / 2
    np.testing.assert_array_equal(safetensors.numpy.load_file(path)["w"], weights)
    other.touch()
    assert path.stat().st_mode == other.stat().st_mode


def rewritten(change):
    with safetensors.safe_open(SAMPLES / "version1.safetensors", "numpy") as file:
        arrays, metadata = {key: file.get_tensor(key) for key in list(file.keys())}, file.metadata()
    metadata["model"] = json.loads(metadata["model"])
    change(arrays, metadata)
    return safetensors.numpy.save(arrays, {**metadata, "model": json.dumps(metadata["model"])})


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (lambda: (SAMPLES / "version1.safetensors").read_bytes()[:-9], "not a whole checkpoint"),
        (lambda: b"", "not a whole checkpoint"),
        (lambda: safetensors.numpy.save({"w": np.ones(2)}), "not a checkpoint of eqc"),
        (lambda: rewritten(lambda _, metadata: metadata.update(version="99")), "version 99"),
        (lambda: rewritten(lambda arrays, _: arrays.update(W=np.ones(2))), r"W with the shape \(2,\)"),
        (lambda: rewritten(lambda _, m: m["model"]["progress"]["position"].update(row=10**6)), "out of range"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(content, words, tmp_path):
    (tmp_path / "a.safetensors").write_bytes(content())
    with pytest.raises(eqc.Error, match=words):
        eqc.load(tmp_path / "a.safetensors")
