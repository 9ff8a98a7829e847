"""`dabnn train` teaches the example network to tell which way a picture is turned."""

import json
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from models import parse
from product import RefusedError

EXAMPLE = Path(__file__).parents[2] / "examples/fashion_mnist"
HIDDEN = "--from", "/hidden/hidden.1/MatMul"
NAMES = ["down", "left, a bit", "up"]
TURNS = np.arange(300) % 3
PICTURES = np.load(EXAMPLE / "images.npy")
IMAGES = np.stack([np.rot90(x, 2 - t, (1, 2)) for x, t in zip(PICTURES, TURNS, strict=True)])
FEW = 12


@pytest.fixture
def ready(product):
    flags = "--divide-by", 1, "--crop", 0.9, "--label-names", EXAMPLE / "label_names.txt"
    product.convert(EXAMPLE / "model.onnx", *flags)
    return product


def arrays(product, images=IMAGES[:FEW], labels=TURNS[:FEW]):
    return product.save("x.npy", images), "--labels", product.save("y.npy", labels)


def photos(product, folder_of=NAMES.__getitem__):
    paths = [Path("set", folder_of(turn), f"{i:02}.png") for i, turn in enumerate(TURNS[:FEW])]
    for path, image in zip(paths, IMAGES, strict=False):
        (product.folder / path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image[0]).save(product.folder / path)
    return paths


def train(product, *arguments):
    output = "--output", product.folder / "new.dab"
    return json.loads(product.dabnn("train", product.dab, *arguments, *output, "--json"))


def ask_new_model(product, verb, *arguments):
    return json.loads(product.dabnn(verb, product.folder / "new.dab", *arguments, "--json"))


def assert_refused(product, words, *arguments):
    with pytest.raises(RefusedError, match=words):
        train(product, *arguments)
    assert not list(product.folder.glob("*new.dab*"))


def test_it_learns_classes_that_the_model_never_saw(ready):
    original = ready.dab.read_bytes()
    report = train(ready, *arrays(ready, IMAGES[:200], TURNS[:200]), *HIDDEN)
    assert (report["features"], report["labels"]) == (1152, ["0", "1", "2"])
    assert (report["training_samples"], report["validation_samples"]) == (179, 21)
    assert [epoch["epoch"] for epoch in report["epochs"]] == list(range(1, 11))
    # A sample is its bits, their two values and the overhead. The rest is 17 rows of floats.
    assert report["memory_bytes"] == 200 * (1152 // 8 + 8 + 96) + 17 * 4 * 1153
    assert ask_new_model(ready, "eval", *arrays(ready, IMAGES[200:], TURNS[200:]))["top1"] > 0.9
    old = json.loads(ready.dabnn("inspect", ready.dab, "--json"))
    assert ask_new_model(ready, "inspect")["preprocessing"] == old["preprocessing"]
    assert ready.dab.read_bytes() == original


def check_against_eval(product, *data, labels=NAMES, flags=()):
    report = train(product, *data, "--validation", 0, "--epochs", 2, *flags)
    assert (report["labels"], report["layer"]) == (labels, "/classifier/Gemm")
    assert report["epochs"][-1]["validation_loss"] is None
    figures = ask_new_model(product, "eval", *data)
    assert figures["samples"] == FEW
    assert figures["loss"] == pytest.approx(report["epochs"][-1]["loss"], rel=1e-3)


@pytest.mark.parametrize("names", [NAMES, ["2", "09", "10"]])
def test_folders_name_the_classes(ready, names):
    photos(ready, names.__getitem__)
    (ready.folder / "set/.thumbnails").mkdir()
    check_against_eval(ready, ready.folder / "set", labels=names, flags=("--divide-by", 2))


@pytest.mark.parametrize(
    ("top", "form"),
    [("", "{path} {name}"), ("# My photos\nid,label,file\n", '7,"{name}",{path}')],
)
def test_a_list_names_the_classes(ready, top, form):
    paths = photos(ready, lambda _: "my photos")
    lines = [form.format(path=p, name=NAMES[t]) for p, t in zip(paths, TURNS, strict=False)]
    (ready.folder / "list.txt").write_text(top + "\n".join(lines))
    check_against_eval(ready, ready.folder / "list.txt")


def test_arrays_take_their_classes_in_every_form(ready):
    x, _, y = arrays(ready)
    words = ready.folder / "words.txt"
    words.write_text("\n".join(NAMES))
    check_against_eval(ready, x, "--labels", y, flags=("--label-names", words))
    words.write_text("label\n" + "\n".join(NAMES[turn] for turn in TURNS[:FEW]))
    check_against_eval(ready, "--input", x, "--labels", words)
    np.savetxt(words, TURNS[:FEW])
    check_against_eval(ready, x, "--labels", words, labels=["0", "1", "2"])


def test_the_seed_decides_the_file(ready):
    def trained(*flags):
        train(ready, *arrays(ready), *flags)
        return (ready.folder / "new.dab").read_bytes()

    assert trained("--seed", 1) == trained("--seed", 1, "--threads", 2) != trained("--seed", 2)


def test_a_terminal_gets_a_progress_bar_and_a_line_for_each_epoch(ready):
    ours, theirs = pty.openpty()
    command = *ready.runner, "train", ready.dab, *arrays(ready), "--epochs", "3"
    lines = subprocess.check_output([*command, "--output", ready.folder / "new.dab"], stderr=theirs)
    assert f"1 of {FEW}".encode() in os.read(ours, 1000)
    assert lines.count(b"validation accuracy") == 3
    os.close(ours)
    os.close(theirs)


def test_faults_in_arrays_are_named(ready):
    assert_refused(ready, "only one class", *arrays(ready, labels=np.zeros(FEW)))
    assert_refused(ready, 'class "1" is empty', *arrays(ready, labels=TURNS[:FEW] * 100000))
    assert_refused(ready, "label 0 of", *arrays(ready, labels=TURNS[:FEW] - 1))
    assert_refused(ready, "11 labels for 12", *arrays(ready, labels=TURNS[:11]))
    assert_refused(ready, 'no layer "fc".*/classifier/Gemm', *arrays(ready), "--from", "fc")
    spoilt = IMAGES[:FEW].astype(np.float32)
    spoilt[5, 0, 3, 3] = np.nan
    assert_refused(ready, "sample 5.*NaN", *arrays(ready, spoilt))
    early = "--from", "/block1/block1.0/Conv", "--memory", 1
    assert_refused(ready, "over the limit", *arrays(ready, IMAGES[:60], np.arange(60)), *early)


def test_faults_in_folders_are_named(ready):
    broken = ready.folder / photos(ready)[4]
    broken.write_bytes(broken.read_bytes()[:50])
    assert_refused(ready, broken.name, ready.folder / "set")
    (ready.folder / "set/sideways\x1b").mkdir()
    assert_refused(ready, r'class "sideways[^\x1b]+" is empty', ready.folder / "set")


def test_a_model_needs_a_dense_layer(product):
    product.convert(parse("(float[1, 1, 28, 28] x) => (y) { y = Relu(x) }"))
    assert_refused(product, "no dense layer", *arrays(product))


def test_no_input_is_written_over(ready):
    data = arrays(ready)
    for path in (ready.dab, data[0], data[2]):
        before = path.read_bytes()
        with pytest.raises(RefusedError, match="would overwrite"):
            ready.dabnn("train", ready.dab, *data, "--output", path)
        assert path.read_bytes() == before
