"""Texts and pictures reach a model as the files beside its weights say."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from safetensors.numpy import save_file

import eqc
from eqc.cli.main import app

WORDS = ["<s>", "</s>", "one", "two", "three", "four"]
BIGRAMS = r"""size V = 6, P = 40, N
examples i \in \{1, \dots, I\}
given x_{in}, y_{in} \in [V] \quad n \in \{1, \dots, N\}
param \mathbf{W} \in \mathbb{R}^{V \times V}, \mathbf{b} \in \mathbb{R}^P
load \mathbf{W} = "next", \mathbf{b} = "offsets"
\mathbf{f}_n = \mathbf{W}_{x_n} + b_n \quad n \in \{1, \dots, N\}
\hat{y}_n = \operatorname{argmax}_c f_{nc}
s = \sum_n x_n
minimize -\sum_{i,n} \log \operatorname{softmax}_{y_n}[\mathbf{f}_n] over W with \operatorname{Adam}[\alpha = 0.3]
"""
PICTURES = r"""size C = 7
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in [0, 1]^{3 \times 4 \times 4}
param \mathbf{W} \in \mathbb{R}^{C \times 3}
load \mathbf{W} = "colours", C = "id2label"
\hat{y} = \operatorname{argmax}_k \sum_{c,m,n} W_{kc} x_{cmn}
\mathbf{z} = \mathbf{x}
"""


def command(*arguments):
    return CliRunner().invoke(app, [*arguments, "--backend=numpy"], catch_exceptions=False).stdout


@pytest.fixture
def counting(tmp_path, monkeypatch):
    """A model that counts to four and stops. Its tokenizer's file asks for padding and truncation."""
    tokenizers = pytest.importorskip("tokenizers")
    monkeypatch.chdir(tmp_path)
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: k for k, word in enumerate(WORDS)}, "<s>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    tokenizer.enable_padding(length=9)
    tokenizer.enable_truncation(2)
    tokenizer.save("tokenizer.json")
    save_file({"next": np.eye(6)[[2, 1, 3, 4, 5, 1]], "offsets": np.zeros(40)}, "model.safetensors")
    (tmp_path / "config.json").write_text('{"eos_token_id": 1}')
    (tmp_path / "bigrams.eq").write_text(BIGRAMS)
    return "bigrams.eq", "--weights=."


def test_a_prompt_is_continued_until_the_text_ends(counting):
    assert command("run", *counting, "--output=y_hat", "--prompt=one", "--count=2") == "one two three\n"
    assert command("run", *counting, "--output=y_hat", "--prompt=one", "--count=9") == "one two three four\n"
    with pytest.raises(eqc.UsageError, match="41 positions"):
        command("run", *counting, "--output=y_hat", "--prompt=one", "--count=40")


def test_texts_come_from_a_prompt_a_table_or_a_list(counting, tmp_path):
    """Each s is the sum of the tokens, counted from 1, after the mark that starts a text."""
    assert float(command("run", *counting, "--output=s", "--prompt=one two four")) == 1 + 3 + 4 + 6
    (tmp_path / "texts.csv").write_text("id,text\n1,one two four\n2,three\n")
    printed = command("run", *counting, "--output=s", "--data=texts.csv", "--bind=x=text")
    assert list(map(float, printed.split())) == [14, 6]
    model = eqc.load("bigrams.eq", backend="numpy")
    model.load_weights(".")
    assert model.evaluate("s", {"x": ["three", "one two four"]}).tolist() == [6, 14]


def test_training_on_a_text_uses_the_tokenizer_and_the_checkpoint_keeps_it(counting, tmp_path):
    (tmp_path / "down.txt").write_text("four three two one " * 30)
    command("train", *counting, "--data=down.txt", "--set=N=4", "--steps=10", "-o", "tuned")
    (tmp_path / "tokenizer.json").unlink()
    assert command("run", "tuned", "--output=y_hat", "--prompt=three", "--count=3") == "three two one four\n"


def test_a_classifier_trains_on_a_table_of_texts_with_a_longer_one_held_out(counting, tmp_path):
    (tmp_path / "mood.eq").write_text(r"""import bigrams
given t_i \in [2]
param \mathbf{U} \in \mathbb{R}^{2 \times V}
\mathbf{p} = \operatorname{softmax}[\mathbf{U} \sum_n \mathbf{f}_n]
minimize -\sum_i \log p_{t_i} over U with \operatorname{Adam}[\alpha = 0.3]
report \mathrm{accuracy} = \frac{1}{I} \sum_i \mathbb{I}[\operatorname{argmax}_k p_k = t_i]
""")
    (tmp_path / "train.csv").write_text("x,t\n" + "one,low\nfour four,high\none one,low\nfour,high\n" * 3)
    (tmp_path / "test.csv").write_text("x,t\none one one one,low\nfour four four,high\n")
    options = "train", "mood.eq", "--weights=.", "--data=train.csv", "--steps=15", "--json", "-o", "mood"
    for test in ("--test=test.csv", "--test-fraction=0.25"):
        assert json.loads(command(*options, test))["test"]["accuracy"] == 1


def test_a_text_beyond_the_last_position_is_refused(counting):
    with pytest.raises(eqc.DataError, match="a text of 41 tokens"):
        command("run", *counting, "--output=s", "--prompt=" + "one " * 40)


def test_the_weights_are_never_written_over(counting):
    with pytest.raises(eqc.UsageError, match="is read by this command"):
        command("train", *counting, "--steps=1", "-o", "model.safetensors")


@pytest.fixture
def colours(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_file({"colours": np.eye(3)}, "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps({"id2label": {"1": "green", "0": "red", "2": "blue"}}))
    (tmp_path / "pictures.eq").write_text(PICTURES)
    return "run", "pictures.eq", "--weights=."


def test_a_folder_of_pictures_is_classified_under_the_published_labels(colours, tmp_path):
    Image.new("RGB", (9, 5), "blue").save("a.jpg")
    Image.new("RGB", (3, 3), "red").convert("P").save("b.png")
    assert command(*colours, "--output=y_hat", "--data=.") == "blue\nred\n"
    (tmp_path / "c.png").write_text("no picture")
    with pytest.raises(eqc.DataError, match=r"cannot read c\.png as a picture"):
        command(*colours, "--output=y_hat", "--data=.")


@pytest.mark.parametrize(
    ("preprocessing", "kept"),
    [
        ({"do_resize": True, "resample": 0}, np.s_[1::2, 2::4]),
        ({"do_resize": True, "resample": 0, "crop_pct": 0.5}, np.s_[2:6, 6:10]),
    ],
    ids=["stretched", "cropped"],
)
def test_a_picture_is_resized_as_its_preprocessor_says(preprocessing, kept, colours, tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(8, 16, 3), dtype=np.uint8)
    Image.fromarray(pixels).save("a.png")
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    command(*colours, "--output=z", "--data=a.png", "-o", "z.npy")
    np.testing.assert_allclose(np.load("z.npy")[0], pixels[kept].transpose(2, 0, 1) / 255, rtol=1e-6)
