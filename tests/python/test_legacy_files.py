"""Version 2 files of JDAI-CV/dabnn, written here from its documented layout."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

from models import normal, parse, signs
from product import RefusedError, assert_close, call, oracle

X = normal(1, 6, 5, 16).round()  # with zeros, which count as -1
BITS, FLOATS, MATRIX = signs(16, 3, 3, 16), normal(4, 1, 1, 48), normal(3, 4) / 200
VECTORS = {name: normal(16, seed=seed) for seed, name in enumerate("abs")}


def layer(kind, field, **parameters):
    return {"kind": kind, field: parameters}


def write(product, layers):
    # Each filter is padded to 128 bits, here with ones, as the original's converter could leave it.
    flags = np.hstack([BITS.reshape(16, -1) > 0, np.ones((16, 112), bool)])
    words = np.packbits(flags, bitorder="little").view("<u8")
    floats = {"f": FLOATS, "m": MATRIX, **VECTORS}
    weights = [
        {"name": n, "shape": w.shape, "floats": w.ravel().tolist()} for n, w in floats.items()
    ]
    weights.append({"name": "w", "is_binary": 1, "shape": BITS.shape, "words": words.tolist()})
    model = {
        "version": 2,
        "inputs": [{"name": "x", "shape": X.shape}],
        "weights": weights,
        "layers": layers,
    }
    source = product.folder / "model.json"
    source.write_text(json.dumps(model))
    call(
        "flatc",
        "--binary",
        "-o",
        product.folder,
        Path(__file__).parents[2] / "common/format/legacy.fbs",
        source,
    )
    source.with_suffix(".bin").rename(product.dab)


PLAIN = {"pads": [0] * 4, "strides": [1, 1]}
LAYERS = [
    layer(
        "BinaryConv",
        "binary_conv",
        input="x",
        weights="w",
        pads=[2, 1] * 2,
        dilations=[2, 1],
        strides=[1, 1],
        output="c",
    ),
    layer("Affine", "affine", input="c", factors="a", terms="b", output="n"),
    layer("Relu", "relu", input="n", output="r"),
    layer("Add", "add", input="r", operand="n", output="sum"),
    layer("PRelu", "prelu", input="sum", operand="s", output="p"),
    layer("Concat", "concat", inputs=["p", "x", "r"], axis=3, output="both"),
    layer("MaxPool", "max_pool", input="both", size=[2, 3], output="most", **PLAIN),
    layer("FloatConv", "float_conv", input="most", weights="f", output="mixed", **PLAIN),
    layer(
        "AveragePool", "average_pool", input="mixed", size=[-1, -1], strides=[0, 0], output="mean"
    ),
    layer("Dense", "dense", input="mean", factors="m", output="z"),
    layer("Softmax", "softmax", input="z", output="y"),
]


def source_model():
    """The ONNX file that LAYERS came from."""
    return parse(
        """(float[1, 16, 6, 5] x) => (y) {
        g = Greater(x, zero)  t = Where(g, one, minus)  q = Pad(t, pads, minus)
        d = Conv<dilations = [2, 1]>(q, w)
        e = Sub(count, d)  c = Div(e, two)  k = Mul(c, a)  n = Add(k, b)  r = Relu(n)
        sum = Add(r, n)  p = PRelu(sum, s)  both = Concat<axis = 1>(p, x, r)
        most = MaxPool<kernel_shape = [2, 3]>(both)  mixed = Conv(most, f)
        mean = GlobalAveragePool(mixed)  z = Conv(mean, m)  y = Softmax<axis = 1>(z) }""",
        zero=0.0,
        one=1.0,
        minus=-1.0,
        two=2.0,
        count=144.0,
        pads=[0, 0, 2, 1] * 2,
        w=BITS.transpose(0, 3, 1, 2),
        f=FLOATS.transpose(0, 3, 1, 2),
        m=MATRIX[..., None, None],
        **{name: vector[:, None, None] for name, vector in VECTORS.items()},
    )


def test_it_computes_what_its_onnx_file_did(product):
    write(product, LAYERS)
    (expected,) = oracle(source_model(), X.transpose(0, 3, 1, 2))
    assert_close(product.run(X)[0], expected.transpose(0, 2, 3, 1))
    assert product.binary_layers() == 1


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (layer("Relu", "relu", input="ghost", output="y"), 'layer 0: nothing computes "ghost"'),
        (layer("Shuffle", "shuffle"), "number 12"),
        (
            LAYERS[7] | {"float_conv": {"input": "x", "weights": "f", **PLAIN}},
            "192 weights where it needs 64",
        ),
    ],
)
def test_a_wrong_layer_is_named(product, wrong, message):
    write(product, [wrong])
    with pytest.raises(RefusedError, match=message):
        product.run(X)


def test_a_damaged_file_is_refused_or_runs(product):
    write(product, LAYERS)
    whole, chance, refusals = product.dab.read_bytes(), random.Random(0), 0
    for _ in range(300):
        copy = bytearray(whole)
        copy[chance.randrange(len(copy))] ^= 1 << chance.randrange(8)
        product.dab.write_bytes(copy)
        try:
            product.run(X)
        except RefusedError:
            refusals += 1
    assert 0 < refusals < 300
