"""Whole networks, binary and float."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from graph import Graph
from networks import NETWORKS
from product import assert_close

ROOT = Path(__file__).parents[2]
EXPORTS = sorted((ROOT / "tests/exports").glob("*.onnx"))


def unit(g, x, outputs, size, stride=1, group=1):
    return g.op("Relu", g.norm(g.conv(x, outputs, size, stride, group)))


def mobilenet_v2(g):
    x = unit(g, g.input, 32, 3, 2)
    stages = (
        (1, 16, 1, 1),
        (6, 24, 2, 2),
        (6, 32, 3, 2),
        (6, 64, 4, 2),
        (6, 96, 3, 1),
        (6, 160, 3, 2),
        (6, 320, 1, 1),
    )
    for expansion, width, blocks, stride in stages:
        for block in range(blocks):
            wide = expansion * x.data.shape[1]
            y = g.op(
                "Clip",
                unit(g, unit(g, x, wide, 1), wide, 3, 1 if block else stride, wide),
                0.0,
                6.0,
            )
            y = g.norm(g.conv(y, width, 1))
            x = g.add(y, x) if block else y
    return unit(g, x, 1280, 1)


def resnet18(g):
    x = g.pool("MaxPool", unit(g, g.input, 64, 7, 2), 3, 2, 1)
    for width in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = width // x.data.shape[1]
        shortcut = x if stride == 1 else g.norm(g.conv(x, width, 1, stride))
        x = g.op("Relu", g.add(g.norm(g.conv(unit(g, x, width, 3, stride), width, 3)), shortcut))
    return x


def inception(g):
    x = g.op("LRN", g.pool("MaxPool", unit(g, g.input, 64, 7, 2), 3, 2, ceil_mode=1), size=5)
    for stage in ((64, 128), (192, 160, 128, 112, 256), (256, 384)):
        x = g.pool("MaxPool", x, 3, 2, ceil_mode=1)
        for width in stage:
            branches = (
                unit(g, x, width, 1),
                unit(g, unit(g, x, 96, 1), width, 3),
                unit(g, unit(g, x, 24, 1), 48, 5),
            )
            x = g.op("Concat", *branches, unit(g, g.pool("AveragePool", x, 3, 1, 1), 32, 1), axis=1)
    return x


@pytest.mark.parametrize("body", [mobilenet_v2, resnet18, inception])
def test_float_network(product, body):
    g = Graph(1, 3, 128, 128)
    product.check(g.model(g.head(body(g))), g.input.data, tolerance=1e-3)


@pytest.mark.parametrize("name", NETWORKS)
def test_binary_network(product, name):
    g, output = NETWORKS[name]()
    product.check_graph(g, output)
    assert product.binary_layers() == g.binary_layers
    # After a shortcut only rounding could give 0. DenseNet binarizes integer sums instead.
    assert ("can be 0" in product.report) == (name == "binary_densenet28")


@pytest.mark.parametrize("path", EXPORTS, ids=lambda path: path.stem)
def test_real_export(product, path):
    """The expected outputs are PyTorch's own."""
    case = np.load(path.with_suffix(".npz"))
    product.convert(path)
    assert_close(product.run(case["input"])[0], case["output"])
    assert product.binary_layers() == case["binary_layers"]


def test_the_example_keeps_its_accuracy(product):
    example = ROOT / "examples/fashion_mnist"
    images, labels = (np.load(example / f"{name}.npy") for name in ("images", "labels"))
    product.check(onnx.load(example / "model.onnx"), images.astype(np.float32))
    assert product.binary_layers() == 4
    right = (product.run(images)[0].argmax(axis=1) == labels).sum()
    assert right >= 0.85 * len(labels)
    files = "--input", example / "images.npy", "--labels", example / "labels.npy"
    assert f"({right} of {len(labels)})" in product.dabnn("eval", product.dab, *files)

    product.convert(example / "model.onnx", "--int8", product.save("samples.npy", images[:100]))
    assert (product.run(images)[0].argmax(axis=1) == labels).sum() >= right - 0.01 * len(labels)
