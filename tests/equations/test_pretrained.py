"""The published weights, in the library's equations, give what their reference implementations give.

These download the models, and need `transformers` and PyTorch.
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sklearn.datasets
from PIL import Image

import eqc
from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.driver.instrumentation import observing
from eqc.compiler.ir.kinds import Role

pytestmark = pytest.mark.slow

PROMPT = "The first rule of writing a compiler is"
PHOTOS = [Path(sklearn.datasets.__file__).parent / "images" / name for name in ("china.jpg", "flower.jpg")]


@pytest.fixture(scope="module")
def torch():
    module = pytest.importorskip("torch")
    with module.no_grad():
        yield module


@pytest.fixture(scope="module")
def transformers(torch):
    return pytest.importorskip("transformers")


def command(*arguments):
    done = subprocess.run([sys.executable, "-m", "eqc", *map(str, arguments)], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def loaded(name, weights):
    model = eqc.load(name)
    model.load_weights(weights)
    return model


def test_bert_embeds_sentences_of_unequal_length(torch, transformers):
    source = "sentence-transformers/all-MiniLM-L6-v2"
    texts = ["A man is playing a guitar on the stage.", "Someone makes music.", "Émile's café closed in 1923!"]
    batch = transformers.AutoTokenizer.from_pretrained(source)(texts, padding=True, return_tensors="pt")
    features = transformers.AutoModel.from_pretrained(source)(**batch).last_hidden_state
    expected = torch.nn.functional.normalize((features * batch.attention_mask[..., None]).sum(1))
    np.testing.assert_allclose(loaded("bert", source).evaluate("e", {"x": texts}), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("gpt2", "distilbert/distilgpt2"),
        ("gpt2", "openai-community/gpt2"),
        ("llama", "HuggingFaceTB/SmolLM2-135M-Instruct"),
    ],
)
def test_a_language_model_gives_the_logits(name, source, torch, transformers):
    tokens = transformers.AutoTokenizer.from_pretrained(source)(PROMPT, return_tensors="pt").input_ids
    expected = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)(tokens).logits
    np.testing.assert_allclose(loaded(name, source).evaluate("f", {"x": [PROMPT]}), expected, rtol=2e-5, atol=5e-4)


def test_the_command_continues_a_prompt_with_the_greedy_tokens(transformers):
    source = "distilbert/distilgpt2"
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    reference = transformers.AutoModelForCausalLM.from_pretrained(source)
    expected = reference.generate(**tokenizer(PROMPT, return_tensors="pt"), max_new_tokens=20, do_sample=False)
    printed = command("run", "gpt2", "--weights", source, "--prompt", PROMPT, "--count=20", "--output=y_hat")
    assert printed == tokenizer.decode(expected[0]) + "\n"


def test_lora_takes_the_steps_that_pytorch_does_and_keeps_nothing_for_the_frozen_weights(torch, transformers, tmp_path):
    torch.manual_seed(0)
    shape = {"vocab_size": 50, "n_positions": 64, "n_layer": 2, "n_embd": 48, "n_head": 2, "initializer_range": 0.2}
    reference = transformers.GPT2LMHeadModel(transformers.GPT2Config(**shape)).double().eval()
    reference.save_pretrained(tmp_path)
    model, tokens = eqc.load("gpt2-lora", {"R": 2}, "float64", "numpy"), torch.randint(50, (3, 9))
    model.load_weights(tmp_path)
    factors = {key: torch.tensor(model.params[key], requires_grad=True) for key in ("A_Q", "B_Q", "A_V", "B_V")}
    optimiser, frozen, programs = torch.optim.Adam(factors.values(), 0.0005), dict(reference.state_dict()), []
    for _ in range(3):
        with torch.enable_grad():
            queries, values = (factors[f"B_{kind}"] @ factors[f"A_{kind}"] for kind in "QV")
            terms = torch.cat([queries, 0 * queries, values], 1).mT
            adapted = {(key := f"transformer.h.{k}.attn.c_attn.weight"): frozen[key] + terms[k] for k in range(2)}
            logits = torch.func.functional_call(reference, adapted, tokens[:, :-1]).logits
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(logits.mT, tokens[:, 1:]).backward()
        optimiser.step()
    with observing(lambda run: programs.append(run.result) if run.stage else None):
        model.fit({"x": tokens[:, :-1].numpy(), "y": tokens[:, 1:].numpy()}, steps=3)
    for key, factor in factors.items():
        np.testing.assert_allclose(model.params[key], factor.detach(), atol=1e-9)
    made = (tensor for tensor in programs[-1].tensors.values() if tensor.role != Role.PARAM and not tensor.examples)
    assert [tensor.name for tensor in made if volume(tensor.axes) >= 48 * 48] == []
    queries, values = (factors[f"B_{kind}"] @ factors[f"A_{kind}"] for kind in "QV")
    for block, term in zip(reference.transformer.h, torch.cat([queries, 0 * queries, values], 1), strict=True):
        block.attn.c_attn.weight += term.T
    expected = reference(tokens[:, :-1]).logits.argmax(-1)
    np.testing.assert_array_equal(model.evaluate("y_tilde", {"x": tokens[:, :-1].numpy()}), expected)


def test_vit_gives_the_logits_of_a_photograph(transformers, tmp_path):
    source, file = "google/vit-base-patch16-224", tmp_path / "f.npy"
    pixels = transformers.ViTImageProcessorPil.from_pretrained(source)(Image.open(PHOTOS[0]), return_tensors="pt")
    expected = transformers.ViTForImageClassification.from_pretrained(source)(**pixels).logits
    command("run", "vit", "--weights", source, "--data", PHOTOS[0], "--output=f", "-o", file)
    np.testing.assert_allclose(np.load(file), expected, atol=2e-4)


def test_resnet18_gives_the_logits_of_a_folder_of_photographs(torch, transformers, tmp_path):
    """The reference is the ResNet of `transformers`, under timm's names, and timm's cropping of 640 × 427 pixels."""
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    source, file = "timm/resnet18.a1_in1k", tmp_path / "f.npy"
    shape = {"layer_type": "basic", "depths": [2] * 4, "hidden_sizes": [64, 128, 256, 512], "num_labels": 1000}
    reference = transformers.ResNetForImageClassification(transformers.ResNetConfig(**shape)).eval()
    published = load_file(hf_hub_download(source, "model.safetensors"))
    reference.load_state_dict({key: published[as_timm_names_it(key)] for key in reference.state_dict()})
    resized = (Image.open(photo).resize((352, 235), Image.Resampling.BICUBIC) for photo in PHOTOS)
    pixels = np.stack([np.asarray(picture)[6:230, 64:288] for picture in resized]) / 255
    pixels = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    expected = reference(torch.tensor(pixels, dtype=torch.float32).permute(0, 3, 1, 2)).logits
    command("run", "resnet18", "--weights", source, "--data", PHOTOS[0].parent, "--output=f", "-o", file)
    np.testing.assert_allclose(np.load(file), expected, atol=2e-4)


def as_timm_names_it(key):
    renamings = {
        r"resnet\.embedder\.embedder": "layer.0",
        r"resnet\.encoder\.stages\.(\d)\.layers": lambda found: f"layer{int(found[1]) + 1}",
        r"layer\.(\d)\.convolution": lambda found: f"conv{int(found[1]) + 1}",
        r"layer\.(\d)\.normalization": lambda found: f"bn{int(found[1]) + 1}",
        r"shortcut\.convolution": "downsample.0",
        r"shortcut\.normalization": "downsample.1",
        r"classifier\.1": "fc",
    }
    for old, new in renamings.items():
        key = re.sub(old, new, key)
    return key
