"""Layers that the ONNX file quantizes, and those that `--int8` does."""

import numpy as np
import onnx
import pytest
from onnxruntime import quantization

from graph import Graph
from product import RefusedError, oracle


def requantize(g, x, scale, zero):
    return g.op("DequantizeLinear", g.op("QuantizeLinear", x, scale, zero), scale, zero)


def int8_layers(product):
    return [
        layer["kernel"].split("_")[0] for layer in product.layers() if "8 bits" in layer["note"]
    ]


@pytest.mark.parametrize("group", [1, 2, 8])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize("zero_points", [False, True])
def test_a_quantized_convolution_is_exact(product, group, dtype, zero_points):
    """Its scales are powers of two, so floats are exact too, and ties test the rounding."""
    g = Graph(1, 8, 9, 9)
    g.input.data[:] = np.round(g.input.data * 32) / 32
    least = np.iinfo(dtype).min
    stored = g.random.integers(least, least + 256, (8, 8 // group, 3, 3)).astype(dtype)
    zeros = (least + 128 + zero_points * g.random.integers(-50, 50, 8)).astype(dtype)
    weights = g.op(
        "DequantizeLinear", stored, np.float32(2.0 ** g.random.integers(-11, -8, 8)), zeros, axis=0
    )
    y = g.op(
        "Conv",
        requantize(g, g.input, 1 / 16, dtype(least + 99)),
        weights,
        pads=[1, 0, 2, 1],
        group=group,
    )
    product.check(g.model(requantize(g, y, 1 / 32, dtype(5))), g.input.data, tolerance=0)
    assert int8_layers(product) == ["depthwise" if group == 8 else "int8"]


def test_an_activation_on_int8_is_one_table(product):
    g = Graph(1, 1000)
    x = requantize(g, g.input, 0.03, np.int8(-4))
    y = requantize(g, g.op("Mul", x, g.op("Sigmoid", x)), 0.011, np.int8(-100))
    product.check_graph(g, y)
    assert product.operations() == ["Lookup"]


@pytest.mark.parametrize("form", [quantization.QuantFormat.QDQ, quantization.QuantFormat.QOperator])
def test_onnx_runtimes_quantizer(product, form):
    g = Graph(1, 3, 12, 12)
    x = g.conv(g.op("Relu", g.conv(g.input, 16, 3, 2)), 24, 3)
    y = g.op("MatMul", g.op("Flatten", g.pool("MaxPool", x, 2, 2)), g.normal(216, 10) / 15)
    source, target = product.folder / "float.onnx", product.folder / "quantized.onnx"
    onnx.save(g.model(y), source)

    class Reader(quantization.CalibrationDataReader):
        samples = iter([{"input": g.input.data}])

        def get_next(self):
            return next(self.samples, None)

    quantization.quantize_static(
        source, target, Reader(), quant_format=form, per_channel=True, reduce_range=True
    )
    product.convert(target)
    assert int8_layers(product) == ["int8"] * 3
    (expected,) = oracle(onnx.load(target), g.input.data)
    # Where float rounding tips a code, the result moves by about one step.
    np.testing.assert_allclose(product.run(g.input.data)[0], expected, atol=np.ptp(expected) / 200)


def test_the_flag_quantizes_only_float_layers_and_says_so(product):
    g = Graph(1, 3, 16, 16)
    x = g.norm(g.conv(g.input, 32, 3))
    y = g.head(g.add(g.norm(g.binary_conv(g.sign(g.conv(x, 32, 3, group=32)), 32)), x), 10)
    samples = product.save("samples.npy", g.normal(8, 3, 16, 16))
    product.convert(g.model(y), "--int8", samples)
    kernels = [
        layer["kernel"].split("_")[0] for layer in product.layers() if layer["multiply_adds"]
    ]
    assert kernels == ["int8", "depthwise", "binary", "int8"]
    assert "changes the answers" in product.report
    assert "top class agrees" in product.report
    error = np.linalg.norm(product.run(g.input.data)[0] - y.data) / np.linalg.norm(y.data)
    assert 0 < error < 0.03


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (np.zeros((2, 3, 4, 5)), r"needs \[1, 3, 4, 4\]"),
        (np.full((2, 3, 4, 4), np.nan), "NaN"),
        (np.zeros((2, 3, 4, 4)), "is 0 on every sample"),
    ],
)
def test_useless_samples_are_refused(product, samples, message):
    g = Graph(1, 3, 4, 4)
    with pytest.raises(RefusedError, match=message):
        product.convert(
            g.model(g.conv(g.input, 4, 1)), "--int8", product.save("samples.npy", samples)
        )
