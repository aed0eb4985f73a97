"""Each model of the library learns something that an untrained or wrongly differentiated one would not."""

import json
import subprocess
import sys

import numpy as np
import pytest

import eqc
from eqc.runtime.data.datasets import built_in

CENTRES, DEVIATION = 2 * np.exp(2j * np.pi * np.arange(6) / 6), 0.2
"""The ring of clusters that `gan`, `flow` and `diffusion` learn, in the complex plane."""


def split(name):
    arrays = built_in(name)
    return {key: arrays[key] for key in "xy"}, {key: arrays[f"{key}_test"] for key in "xy"}


def trained(name, data=None):
    """With its default settings. Only the steps are compiled: the rest is quicker to interpret than to compile."""
    model, compiled = eqc.load(name, backend="numpy"), eqc.load(name)
    compiled.params.update(model.params)
    compiled.fit(data)
    model.params.update(compiled.params)
    return model


def command(*arguments):
    done = subprocess.run([sys.executable, "-m", "eqc", *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_on_the_ring(samples, share):
    """The clusters are all found, and have about the right width."""
    distances = np.abs((samples @ [1, 1j])[:, None] - CENTRES)
    near = distances.min(axis=1) < 3 * DEVIATION
    assert near.mean() > share
    assert np.bincount(distances.argmin(axis=1)[near], minlength=6).min() > 0.08 * len(samples)
    assert 0.6 * DEVIATION < np.sqrt(np.mean(distances.min(axis=1)[near] ** 2) / 2) < 1.4 * DEVIATION


def test_digits_are_split_into_scaled_images():
    train, test = split("digits")
    assert train["x"].shape == (1437, 8, 8) and test["x"].shape == (360, 8, 8)
    assert (train["x"].min(), train["x"].max()) == (0, 1)
    assert set(train["y"]) == set(test["y"]) == set(range(10))


@pytest.mark.parametrize(("name", "least"), [("mlp", 0.65), ("cnn1d", 0.92), ("gru", 0.88)])
@pytest.mark.system("Deep MLP of any depth")
@pytest.mark.slow
def test_default_settings_reach_the_published_accuracy(name, least):
    train, test = split("mnist1d")
    model = trained(name, train)
    assert model.evaluate("accuracy", test) >= least


@pytest.mark.slow
def test_lstm_classifies_from_its_last_state():
    train, test = split("mnist1d")
    model = trained("lstm", train)
    assert model.evaluate("accuracy", test) > 0.9


@pytest.mark.system("LeNet-5")
@pytest.mark.slow
def test_lenet_reads_digits_and_drops_nothing_when_evaluated():
    train, test = split("digits")
    model = trained("lenet", train)
    assert model.evaluate("accuracy", test) > 0.95
    np.testing.assert_array_equal(model.evaluate("p", test), model.evaluate("p", test))


@pytest.mark.system("Batch normalisation")
@pytest.mark.slow
def test_resnet_classifies_with_its_running_averages():
    train, test = split("mnist1d")
    model, test = trained("resnet", train), {key: array[:200] for key, array in test.items()}
    assert model.evaluate("accuracy", test) > 0.95
    np.testing.assert_allclose(model.params["v_bar"], model.evaluate("v", {"x": train["x"][:1000]}), rtol=0.15)
    alone = model.evaluate("p", {"x": test["x"][:1]})
    np.testing.assert_allclose(alone, model.evaluate("p", {"x": test["x"][:5]})[:1], atol=1e-5)


@pytest.mark.slow
def test_gpt_learns_a_text_and_continues_a_prompt(tmp_path):
    """No character of the text is fixed by the one before it, so only attention to the context predicts it."""
    text, path, checkpoint = "aabacbbcc" * 81, tmp_path / "text.txt", tmp_path / "gpt.safetensors"
    path.write_text(text)
    settings = ["V=3", "N=8", "K=1", "D=16", "H=2", "alpha=0.02", "S_warm=10", "S_end=150", "tau=0.2"]
    options = ["--backend=numpy", *(f"--set={setting}" for setting in settings)]
    result = json.loads(command("train", "gpt", "--data", path, "--steps=150", "--json", "-o", checkpoint, *options))
    # A window's first character leaves three equally likely. A model that saw ahead would fall below this bound.
    assert 0.9 * np.log(3) / 8 < result["test"]["loss"] < 0.3
    written = command("run", checkpoint, "--backend=numpy", "--output=sample", "--prompt=aab", "--count=20")
    assert written.strip() == text[:23]


@pytest.mark.system("VAE, reparameterisation")
def test_vae_beats_independent_pixels_and_draws_digits():
    train, test = split("digits")
    model = trained("vae", train)
    mean = train["x"].mean(axis=0).clip(1e-4)
    independent = -np.sum(test["x"] * np.log(mean) + (1 - test["x"]) * np.log(1 - mean)) / len(test["x"])
    assert model.evaluate("L", test) < independent - 2
    samples = model.evaluate("sample", count=2000)
    assert np.abs(samples.mean(axis=0) - mean).max() < 0.1
    assert 0.35 < samples.var(axis=0).sum() / train["x"].var(axis=0).sum() < 1


@pytest.mark.slow
def test_gan_covers_every_cluster():
    model = trained("gan")
    assert_on_the_ring(model.evaluate("sample", count=4000), 0.9)


def test_flow_nears_the_entropy_of_its_data():
    """No density does better than the entropy, 1.41 nats. The best normal distribution gives 3.55."""
    model = trained("flow")
    entropy = np.log(6 * 2 * np.pi * np.e * DEVIATION**2)
    assert entropy - 0.05 < model.evaluate("L", count=20000) < entropy + 0.4
    assert_on_the_ring(model.evaluate("sample", count=4000), 0.9)


def test_diffusion_denoises_to_every_cluster():
    model = eqc.load("diffusion")
    model.fit()
    assert_on_the_ring(model.evaluate("sample", count=4000), 0.9)
