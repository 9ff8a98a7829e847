"""The graph tells whether a classifier gives logits, probabilities or classes."""

import json

import numpy as np
import pytest
from PIL import Image

from models import normal, parse

PIXELS = np.random.default_rng(0).integers(0, 256, (12, 1, 4, 4), np.uint8)
GRID = {"s": np.float32(1 / 255), "z": np.uint8(0), "coarse": np.float32(0.05), "mid": np.int8(3)}


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x) / np.exp(x).sum(axis=1, keepdims=True)


def convert(product, ending, classes, *flags):
    """Returns the logits `l`, which `ending` turns into the output `y`."""
    w = normal(16, classes, seed=4)
    w = (w - w.mean(axis=0)) / 200
    text = f"(float[1, 1, 4, 4] x) => (y) {{ f = Flatten(x)  l = MatMul(f, w)  {ending} }}"
    model = parse(text, w=w, one=1.0, two=2.0, half=0.5, hundred=100.0, axes=[1], **GRID)
    product.convert(model, "--divide-by", 1, *flags)
    return PIXELS.reshape(-1, 16) @ w


def top(product, *flags):
    Image.fromarray(PIXELS[0, 0]).save(photo := product.folder / "photo.png")
    shown = product.dabnn("run", product.dab, photo, "--json", "--top", 999, *flags)
    return sorted(json.loads(shown)["images"][0]["top"], key=lambda entry: entry["class"])


def evaluate(product, labels):
    files = product.save("x.npy", PIXELS), "--labels", product.save("y.npy", labels)
    return json.loads(product.dabnn("eval", product.dab, *files, "--json"))


@pytest.mark.parametrize(
    "ending",
    [
        "y = Identity(l)",
        "y = LogSoftmax(l)",
        "y = Softmax(l)",
        "p = LogSoftmax(l)  y = Exp(p)",
        "e = Exp(l)  t = ReduceSum(e, axes)  y = Div(e, t)",
        "p = Softmax(l)  y = Mul(p, hundred)",
        "p = Softmax(l)  q = Softmax(l)  t = Add(p, q)  y = Div(t, two)",
        "p = Softmax(l)  q = QuantizeLinear(p, s, z)  y = DequantizeLinear(q, s, z)",
        "p = Softmax(l)  y = QuantizeLinear(p, s, z)",
        "p = Softmax(l)  t = Div(p, s)  r = Round(t)  q = Mul(r, s)  y = Transpose(q)",
        "y = QuantizeLinear(l, coarse, mid)",
    ],
)
def test_each_ending_gives_the_same_probabilities(product, ending):
    expected = softmax(convert(product, ending, 100))
    got = [entry["probability"] for entry in top(product)]
    np.testing.assert_allclose(got, expected[0], rtol=0.03, atol=0.002)
    loss = evaluate(product, expected.argmax(axis=1))["loss"]
    assert loss == pytest.approx(-np.log(expected.max(axis=1)).mean(), abs=0.02)


def test_an_inner_softmax_does_not_make_logits_probabilities(product):
    text = "(float[1, 1, 4, 4] x) => (y) { f = Flatten(x)  a = Softmax(f)  y = MatMul(a, w) }"
    product.convert(parse(text, w=np.tile(np.float32([0.1, 0.9]), (16, 1))), "--divide-by", 1)
    assert top(product)[1]["probability"] == pytest.approx(sigmoid(0.8))


@pytest.mark.parametrize(
    "ending",
    [
        "y = Identity(l)",
        "y = Squeeze(l)",
        "y = Sigmoid(l)",
        "p = Sigmoid(l)  y = QuantizeLinear(p, s, z)",
        "p = Sigmoid(l)  q = Sub(one, p)  y = Concat<axis = 1>(q, p)",
        "q = QuantizeLinear(l, coarse, mid)  d = DequantizeLinear(q, coarse, mid)  y = Sigmoid(d)",
    ],
)
def test_a_single_score_is_two_classes(product, ending):
    p = sigmoid(convert(product, ending, 1))[:, 0]
    got = [entry["probability"] for entry in top(product)]
    assert got == pytest.approx([1 - p[0], p[0]], abs=0.01)
    labels = np.arange(len(p)) % 2
    figures = evaluate(product, labels)
    assert figures["top1"] == pytest.approx(np.mean((p > 0.5) == labels))
    assert figures["loss"] == pytest.approx(-np.log(np.where(labels, p, 1 - p)).mean(), abs=0.03)


def test_a_single_score_takes_one_name_or_two(product):
    (names := product.folder / "names.txt").write_text("cat\n")
    convert(product, "y = Identity(l)", 1, "--label-names", names)
    assert [entry["label"] for entry in top(product)] == ["not cat", "cat"]
    names.write_text("dog\ncat\n")
    assert [entry["label"] for entry in top(product, "--label-names", names)] == ["dog", "cat"]
    convert(product, "y = Identity(l)", 1, "--label-names", names)
    assert [entry["label"] for entry in top(product)] == ["dog", "cat"]


def test_a_class_number_as_a_float_is_no_logit(product):
    logits = convert(product, "a = ArgMax<axis = 1>(l)  y = Cast<to = 1>(a)", 9)
    figures = evaluate(product, logits.argmax(axis=1))
    assert (figures["top1"], figures["loss"]) == (1, None)
