"""Files that another program might have written, loaded by the statements of a spec."""

import json
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

import eqc
from support.specs import refusal

CAST = r"""size K = 2, D = 4, H = 2, Q = D / H
const \epsilon = 0.5
param \mathbf{W}_l \in \mathbb{R}^{D \times 3} \quad l \in \{1, \dots, K\}
"""
LAYERS = (
    CAST
    + r"""load K = "layers", \epsilon = "norm.eps"
expect "activation" = "(relu|ReLU)"
load \mathbf{W}_l = "(model.|)h.{l-1}.weight"^\top \quad l \in \{1, \dots, K\}
y = \epsilon \sum_{l,m,n} W_{lmn}
"""
)


def numbers(*shape):
    """Whole and below 256, so that every type holds them."""
    return np.random.default_rng(shape).permutation(256)[: np.prod(shape, dtype=int)].reshape(shape).astype("f4")


def layers(count, prefix=""):
    return {f"{prefix}h.{k}.weight": numbers(3, 4) - k for k in range(count)}


def folder(path, tensors, **configuration):
    path.mkdir(exist_ok=True)
    save_file(tensors, path / "model.safetensors")
    (path / "config.json").write_text(json.dumps(configuration))
    return path


def loaded(text, source, **options):
    model = eqc.loads(text, backend="numpy", **options)
    model.load_weights(source)
    return model


@pytest.mark.parametrize(
    ("line", "shape", "expected"),
    [
        (r'load W = "t"', (2, 4, 3), lambda t: t),
        (r'load W_l = ["t"_{l,:,2:D+1}]^T', (2, 3, 9), lambda t: t[:, :, 1:5].transpose(0, 2, 1)),
        (r'load W_l = ["t"^\top]_{(l-1)D+1:lD}', (3, 8), lambda t: t.T.reshape(2, 4, 3)),
        (r'load W_{lmn} = "t"_{n,1,l,D+1-m}', (3, 1, 2, 4), lambda t: t[:, 0, :, ::-1].transpose(1, 2, 0)),
        (r'load W_{lm} = "t"_{2m+l-2}', (8, 3), lambda t: t.reshape(4, 2, 3).transpose(1, 0, 2)),
        (r'load W_{l,1:Q} = "t"_{l,Q+1:2Q}, W_{l,Q+1:2Q} = "t"_{l,1:Q}', (2, 4, 3), lambda t: np.roll(t, 2, 1)),
        (r'load W_{lm} = "t"_{l, (m \bmod D) + 1}', (2, 4, 3), lambda t: np.roll(t, -1, 1)),
    ],
    ids=["whole", "slice", "stacked", "permuted", "interleaved", "pieces", "not affine"],
)
def test_a_parameter_is_a_view_of_a_tensor(line, shape, expected, tmp_path):
    model = loaded(CAST + line, folder(tmp_path, {"t": numbers(*shape)}))
    np.testing.assert_array_equal(model.params["W"], expected(numbers(*shape)))


def test_members_of_differing_shapes_and_a_single_number_load(tmp_path):
    text = r"""size D = (2, 3, 5)
state t \in \mathbb{N}
load t = "steps"
for k \in \{1, 2\}:
    param \mathbf{W}_k \in \mathbb{R}^{D_k \times D_{k-1}}
    load \mathbf{W}_k = "net.{2k - 2}.weight"
"""
    tensors = {"net.0.weight": numbers(3, 2), "net.2.weight": numbers(5, 3), "steps": np.array(7)}
    found = loaded(text, folder(tmp_path, tensors)).params
    np.testing.assert_equal(dict(found), {"t": 7, "W_1": numbers(3, 2), "W_2": numbers(5, 3)})


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float16, np.float64])
def test_shards_of_any_precision_load_at_the_sizes_of_their_configuration(dtype, tmp_path):
    tensors = layers(3, "model.")
    for name, tensor in tensors.items():
        save_file({name: tensor.astype(dtype)}, tmp_path / f"{name}.safetensors")
    index = {"weight_map": {name: f"{name}.safetensors" for name in tensors}}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps(index))
    (tmp_path / "config.json").write_text(json.dumps({"layers": 3, "norm": {"eps": 2}, "activation": "ReLU"}))
    model, expected = loaded(LAYERS, tmp_path), np.stack([tensor.T for tensor in tensors.values()])
    np.testing.assert_array_equal(model.params["W"], expected, strict=True)
    assert model.evaluate("y") == 2 * expected.sum()


def test_what_the_user_sets_stays_and_what_earlier_weights_set_does_not(tmp_path):
    model = loaded(LAYERS, folder(tmp_path / "a", layers(3), layers=3, norm={"eps": 2}), set={"epsilon": 1.0})
    model.load_weights(folder(tmp_path / "b", layers(1), layers=1, norm={"eps": 4}))
    assert model.evaluate("y") == numbers(3, 4).sum()


def test_own_files_keep_the_sizes_and_need_no_statements(tmp_path):
    model = loaded(LAYERS, folder(tmp_path / "a", layers(3), layers=3))
    model.save_weights(tmp_path / "weights")
    model.save(tmp_path / "checkpoint")
    for other in (loaded(LAYERS, tmp_path / "weights"), loaded(LAYERS, tmp_path / "checkpoint")):
        np.testing.assert_array_equal(other.params["W"], model.params["W"], strict=True)


def test_an_importing_file_replaces_what_its_import_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "base.eq").write_text(LAYERS)
    model = loaded('import base\nload W = "all"', folder(tmp_path, {"all": numbers(1, 4, 3)}, layers=1))
    np.testing.assert_array_equal(model.params["W"], numbers(1, 4, 3))


@pytest.mark.parametrize("line", ['load W = "W"^T', ""], ids=["by a statement", "by name"])
def test_no_second_copy_is_made(line, tmp_path):
    source = folder(tmp_path, {"W": np.ones((1000, 1000), ml_dtypes.bfloat16)})
    model = loaded(r"param W \in \mathbb{R}^{1000 \times 1000}" + f"\n{line}", source)
    tracemalloc.start()
    model.load_weights(source)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.params["W"].nbytes < peak < 1.3 * model.params["W"].nbytes


@pytest.mark.parametrize(
    ("tensors", "configuration", "words"),
    [
        (layers(2), {"layers": 3}, r"no tensor model.h.2.weight or h.2.weight, from which <text>:6 loads W"),
        (layers(3), {}, "has h.2.weight, which <text> does not load"),
        (
            layers(2) | {"h.1.weight": numbers(4, 3)},
            {},
            r"(?s)h.1.weight .* \(4, 3\).* \(3, 4\).*:6 loads W",
        ),
        (layers(2) | {"h.1.weight": numbers(3, 5)}, {}, r"\(3, 5\), and must have \(3, 4\)"),
        (layers(2) | {"h.1.weight": numbers(12)}, {}, r"\(12\), and must have \(3, 4\)"),
        (layers(2) | {"h.1.weight": numbers(3, 4).astype("i1")}, {}, "quantised"),
        (layers(3) | {"h.2.weight": numbers(3, 4) + np.nan}, {"layers": 3}, "must be finite"),
        (layers(2), {"activation": "tanh"}, "activation = tanh, and <text>:5 expects relu or ReLU"),
        (layers(2), {"layers": 2.5}, "needs a positive integer for K"),
    ],
)
def test_weights_that_do_not_fit_change_nothing(tensors, configuration, words, tmp_path):
    model = loaded(LAYERS, folder(tmp_path / "good", layers(2)))
    before = model.params["W"]
    with pytest.raises(eqc.DataError, match=words):
        model.load_weights(folder(tmp_path / "bad", tensors, **configuration))
    assert model.params["W"] is before and model.evaluate("y") == before.sum() / 2


def test_a_slice_beyond_the_tensor_is_refused(tmp_path):
    with pytest.raises(eqc.DataError, match=r"must have \(2, at least 5, 3\)"):
        loaded(CAST + 'load W_l = "t"_{l,2:D+1}', folder(tmp_path, {"t": numbers(2, 4, 3)}))


def test_damaged_files_are_refused(tmp_path):
    file = folder(tmp_path, layers(2)) / "model.safetensors"
    file.write_bytes(file.read_bytes()[:-4])
    with pytest.raises(eqc.UsageError, match=r"cannot read .* as safetensors"):
        loaded(LAYERS, tmp_path)
    (index := tmp_path / "model.safetensors.index.json").write_text('{"weight_map": {"h": "../other"}}')
    with pytest.raises(eqc.UsageError, match="a file in the same folder"):
        loaded(LAYERS, index)


def test_only_an_id_that_is_no_path_is_downloaded(tmp_path, monkeypatch):
    hub, asked = pytest.importorskip("huggingface_hub"), set()
    remote = folder(tmp_path / "remote", layers(1), layers=1)

    def download(repository, name, revision):
        asked.add((repository, revision))
        if not (remote / name).exists():
            raise hub.errors.EntryNotFoundError(name)
        return remote / name

    monkeypatch.setattr(hub, "hf_hub_download", download)
    monkeypatch.chdir(tmp_path)
    for path in ("remote/misspelt", "someone/model.safetensors", "model", tmp_path / "someone" / "model"):
        with pytest.raises(eqc.UsageError, match="no such file or folder"):
            loaded(LAYERS, path)
    assert not asked
    assert loaded(LAYERS, "someone/model@v2").params["W"].shape == (1, 4, 3)
    assert asked == {("someone/model", "v2")}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('load W_1 = "t"', "loads a part of W, but not W[2, 1, 1]"),
        ('load W = "t", W_2 = "u"', "W[2, 1, 1] is loaded twice"),
        ('load W_3 = "t"', "range"),
        ('load W_l = "t"_{l-1}', "count from 1"),
        ('load W_l = "t"_{l, 1:3}', "the length 3, and the left side has 4"),
        ('load W = "t"^T', "a transpose is a matrix"),
        ('load W_l = "t"^T_l', "before the transpose"),
        ('load W = 2 "t"', "cannot stand here"),
        ('load W = "t.{l}"', "l"),
        ('load W = "t.(a|b"', "cannot be read"),
        ('load W = "t', "never closed"),
        ('y = 1\nload y = "t"', "can be loaded"),
        ('load K = "a", K = "b"', "already"),
        ('y = "t"', "has no meaning"),
    ],
)
def test_a_wrong_statement_is_refused(line, words):
    assert words in refusal(CAST + line).diagnostics[0].message


def test_the_keywords_are_words_in_a_line_that_quotes_nothing():
    assert eqc.loads("load [x] = 2 x\ny = load[3]", backend="numpy").evaluate("y") == 6
