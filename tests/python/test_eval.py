"""`dabnn eval` gives the same figures for each form of a data set."""

import json
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

from product import RefusedError, oracle

EXAMPLE = Path(__file__).parents[2] / "examples/fashion_mnist"
NAMES = (EXAMPLE / "label_names.txt").read_text().splitlines()
IMAGES, LABELS = (np.load(EXAMPLE / f"{name}.npy")[:60] for name in ("images", "labels"))


@pytest.fixture
def ready(product):
    flags = "--divide-by", 1, "--label-names", EXAMPLE / "label_names.txt"
    product.convert(EXAMPLE / "model.onnx", *flags)
    return product


def check(product, *arguments):
    (scores,) = oracle(onnx.load(EXAMPLE / "model.onnx"), IMAGES.astype(np.float32))
    own = scores[np.arange(len(LABELS)), LABELS]
    ranks = (scores > own[:, None]).sum(axis=1)
    figures = json.loads(product.dabnn("eval", product.dab, *arguments, "--json"))
    assert figures["samples"] == len(LABELS)
    assert figures["top1"] == pytest.approx(np.mean(ranks == 0))
    assert figures["top5"] == pytest.approx(np.mean(ranks < 5))
    assert figures["loss"] == pytest.approx(np.mean(np.log(np.exp(scores).sum(1)) - own), rel=1e-3)
    assert figures["samples_per_second"] > 0


def save_images(folder, subfolder):
    paths = [Path(subfolder(label), f"写真 {i}, a.png") for i, label in enumerate(LABELS)]
    for path, image in zip(paths, IMAGES, strict=True):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image[0]).save(folder / path)
    return paths


@pytest.mark.parametrize(
    "subfolder", [str, lambda label: NAMES[label].replace("/", "_"), "n0{}".format]
)
def test_a_folder_for_each_class(ready, subfolder):
    save_images(ready.folder / "set", subfolder)
    (ready.folder / "set" / subfolder(0) / "notes.txt").write_text("not an image")
    check(ready, ready.folder / "set")


@pytest.mark.parametrize("form", ["{} {}", "{}\t{name}", '"{}",{name}'])
def test_a_list_file(ready, form):
    paths = save_images(ready.folder, lambda _: "all")
    lines = [form.format(p, c, name=NAMES[c]) for p, c in zip(paths, LABELS, strict=True)]
    (ready.folder / "list.txt").write_bytes(("\ufeff" + "\r\n\r\n".join(lines)).encode())
    check(ready, ready.folder / "list.txt")


@pytest.mark.parametrize("images", [IMAGES, IMAGES[:, 0], IMAGES.astype(">f8", order="F")])
def test_arrays(ready, images):
    check(ready, ready.save("x.npy", images), "--labels", ready.save("y.npy", LABELS))


@pytest.mark.parametrize(
    ("labels", "message"), [(LABELS[1:], "59 labels for 60"), (LABELS + 1, "label 0 of")]
)
def test_wrong_labels_are_refused(ready, labels, message):
    with pytest.raises(RefusedError, match=message):
        check(ready, ready.save("x.npy", IMAGES), "--labels", ready.save("y.npy", labels))


def test_a_wrong_line_is_named(ready):
    first, *_ = save_images(ready.folder, lambda _: "all")
    (ready.folder / "list.txt").write_text(f"{first} 1\n\nghost.png 2\n")
    with pytest.raises(RefusedError, match=r'list\.txt, line 3: "ghost\.png 2"'):
        check(ready, ready.folder / "list.txt")


def test_only_a_terminal_gets_a_progress_bar(ready):
    files = ready.save("x.npy", IMAGES), "--labels", ready.save("y.npy", LABELS)
    command = [*ready.runner, "eval", ready.dab, *files]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
    screen, terminal = pty.openpty()
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, check=True)
    os.set_blocking(screen, False)
    assert b"60" in os.read(screen, 4096)
    assert done.stdout.count(b"top-1") == 1
