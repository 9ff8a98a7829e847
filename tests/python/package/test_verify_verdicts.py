"""Cases where ONNX Runtime alone, or plain noise as input, gives the wrong verdict."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from test_verify import findings

from dabnn._verify.report import as_text
from models import normal, one_node, parse, signs

RIGHT = ("same", "rounding")


def test_sigmoids_near_zero_are_right(product):
    model = parse("(float[1, 64] x) => (y) { s = Sub(x, t)  p = Sigmoid(s)  y = Neg(p) }", t=15.0)
    product.convert(model)
    found = findings(product)
    assert (found.verdict, found.settled_in_float64) == ("rounding", ["y"])
    assert "float64 shows that dabnn is within rounding" in as_text(found)
    model.graph.initializer[0].CopyFrom(numpy_helper.from_array(np.float32(15.01), "t"))
    assert findings(product, model).verdict == "mismatch"


def test_float16_is_judged_without_its_rounding(product):
    def model(gain):
        text = "(float16[1, 64] x) => (y) { a = MatMul(x, w)  b = Add(a, big)  c = Sub(b, big) "
        text += "s = Sign(c)  d = MatMul(s, v)  y = Add(d, c) }"
        constants = {"w": normal(64, 64), "big": np.array(500), "v": gain * signs(64, 64)}
        return parse(text, **{name: x.astype(np.float16) for name, x in constants.items()})

    product.convert(model(1))
    assert findings(product).verdict in RIGHT
    assert findings(product, model(1.02)).verdict == "mismatch"


@pytest.mark.parametrize("kind", ["QLinearConv", "QLinearMatMul", "ConvInteger", "MatMulInteger"])
def test_integer_products_do_not_saturate(product, kind):
    def model(seed):
        is_conv = "Conv" in kind
        x = np.zeros((1, 16, 5, 5) if is_conv else (1, 64), np.uint8)
        w = (127 * signs(*((4, 16, 3, 3) if is_conv else (64, 4)), seed=seed)).astype(np.int8)
        if kind.endswith("Integer"):
            return one_node(kind, [x], [w, np.uint8(3)])
        scales = np.float32([0.01, 0.02, 0.03, 0.04])
        constants = [np.float32(0.1), np.uint8(3), w, scales, np.zeros(4, np.int8)]
        constants += [np.float32(20), np.uint8(128)] + [np.int32([9999, 0, -9999, 1])] * is_conv
        return one_node(kind, [x], constants)

    product.convert(model(0))
    assert findings(product).verdict in RIGHT
    assert findings(product, model(1)).verdict == "mismatch"


def cancelling(binarizer="t = Sign(c)", flip=1):
    """The first weights come through a straight-through estimator, which leaves noise in them."""
    text = "(float[1, 40, 64] x) => (y) { s = Sign(x)  d = Sub(w, latent)  e = Add(d, latent) "
    text += f"c = MatMul(s, e)  {binarizer}  y = Mul(t, gain) }}"
    w = signs(64, 64) * np.float32(0.37)
    w[5, 7] *= flip
    constants = {"w": w, "latent": normal(64, 64, seed=1) / 9, "gain": normal(64), "tiny": 1e-3}
    return parse(text, **constants)


def test_sums_that_cancel_are_zero_and_excuse_nothing(product):
    product.convert(cancelling())
    assert findings(product).verdict in RIGHT
    assert findings(product, cancelling(flip=-1)).verdict == "mismatch"
    product.convert(cancelling("p = Add(c, tiny)  t = Sign(p)"))
    assert findings(product, cancelling()).verdict == "mismatch"


def test_dead_channels_excuse_nothing(product):
    def model(w):
        nodes = "m = Mul(x, gain)  a = Add(m, shift)  s = Sign(a)  y = MatMul(s, w)"
        gain = np.where(np.arange(64) % 4, 1, 1e-7).astype("f")
        return parse(f"(float[1, 64] x) => (y) {{ {nodes} }}", gain=gain, shift=gain / 3, w=w)

    product.convert(model(w := signs(64, 8)))
    w[5, 3] *= -1
    assert findings(product, model(w)).verdict == "mismatch"


def test_a_long_mean_of_equal_values_may_drift(product):
    text = "(float[1, 4, 224, 224] x) => (y) { c = Conv(x, w)  y = GlobalAveragePool(c) }"
    product.convert(parse(text, w=normal(16, 4, 1, 1)))
    assert findings(product, x=np.full((4, 224, 224), 0.7)).verdict in RIGHT


def test_qonnx_constants_may_have_other_types(product):
    text = "(float[1, 64] x) => (y) { y = qonnx.custom_op.general.Quant(x, scale, zero, bits) }"
    product.convert(parse(text, scale=np.float64(0.25), zero=np.int64(0), bits=np.int64(4)))
    assert findings(product).verdict == "same"


def test_thresholds_with_no_layout_are_on_the_last_of_three_axes(product):
    def model(layout):
        node = f"qonnx.custom_op.general.MultiThreshold{layout}(x, steps)"
        return parse(f"(float[1, 8, 8] x) => (y) {{ y = {node} }}", steps=normal(8, 1))

    product.convert(model('<data_layout = "NWC">'))
    assert findings(product, model("")).verdict == "same"
    product.convert(model('<data_layout = "NCW">'))
    assert findings(product, model("")).verdict == "mismatch"


@pytest.mark.parametrize("kind", ["int64", "float"])
def test_every_token_is_tried(product, kind):
    def model(table):
        nodes = "i = Cast<to = 7>(ids)  e = Gather(table, i)  y = MatMul(e, w)"
        return parse(f"({kind}[1, 12] ids) => (y) {{ {nodes} }}", table=table, w=normal(4, 4))

    product.convert(model(table := normal(300, 4)))
    assert findings(product).verdict == "same"
    table[217] *= -1
    assert findings(product, model(table)).verdict == "mismatch"


def test_a_fault_in_an_unlikely_class_is_found(product):
    def model(w):
        text = "(float[1, 64] x) => (y) { l = Gemm(x, w, b)  y = Softmax(l) }"
        return parse(text, w=w, b=np.float32([0, 0, -60]))

    product.convert(model(w := normal(64, 3)))
    assert findings(product).verdict == "same"
    w[:, 2] *= -1
    assert findings(product, model(w)).verdict == "mismatch"


def test_tiny_outputs_are_compared_too(product):
    def model(seed):
        return parse("(float[1, 9] x) => (y) { y = MatMul(x, w) }", w=normal(9, 4, seed=seed) / 1e9)

    product.convert(model(0))
    assert findings(product).verdict == "same"
    assert findings(product, model(1)).verdict == "mismatch"


@pytest.mark.parametrize(
    "start",
    [
        "d = Identity(a)",
        "d = Sub(a, b)",
        "p = MatMul(a, w)  q = MatMul(b, w)  d = Sub(p, q)",
        "p = MatMul(a, w)  q = Add(p, bias)  r = MatMul(b, w)  t = Add(r, bias)  d = Sub(q, t)",
    ],
)
def test_a_lost_zero_is_found(product, start):
    def model(binarizer):
        text = f"(float[1, 64] a, float[1, 64] b) => (y) {{ {start} {binarizer} y = MatMul(s, v) }}"
        numbers = {"z": 0.0, "one": 1.0, "minus": -1.0}
        return parse(text, w=normal(64, 64), bias=normal(64), v=signs(64, 8), **numbers)

    product.convert(model("g = GreaterOrEqual(d, z)  s = Where(g, one, minus)"))
    assert findings(product).verdict in RIGHT
    assert findings(product, model("s = Sign(d)")).verdict == "mismatch"


def test_a_tie_on_whole_numbers_is_no_rounding(product):
    def model(comparison):
        nodes = f"s = Sign(x)  c = MatMul(s, w)  y = {comparison}(c, two)"
        return parse(f"(float[1, 64] x) => (y) {{ {nodes} }}", w=signs(64, 64), two=2.0)

    product.convert(model("Greater"))
    assert findings(product, model("GreaterOrEqual")).verdict == "mismatch"


def test_a_sample_outside_the_models_domain_is_left_out(product):
    nodes = "n = ReduceL2(x)  u = Div(x, n)  s = Sign(u)  y = MatMul(s, w)"
    product.convert(parse(f"(float[1, 64] x) => (y) {{ {nodes} }}", w=signs(64, 8)))
    found = findings(product)
    assert (found.samples, found.verdict in RIGHT) == (8, True)


@pytest.mark.parametrize(
    "nodes",
    [
        "n = Shape<end = 1>(x)  p = Slice(table, first, n)  y = Add(x, p)",
        "n = Shape<end = 1>(x)  f = Cast<to = 1>(n)  y = Div(x, f)",
        "y = ReduceMax<axes = [0]>(x)",
    ],
)
def test_a_first_axis_that_is_no_batch_is_found(product, nodes):
    table = np.arange(400, dtype="f").reshape(50, 8) // 8
    product.convert(parse("(float[N, 8] x) => (y) { y = Relu(x) }"))
    assert findings(product).mixes_samples is None
    product.convert(parse("(float[N, 8] x) => (y) { y = Identity(x) }"))
    claimed = parse(f"(float[N, 8] x) => (y) {{ {nodes} }}", table=table, first=[0])
    found = findings(product, claimed)
    assert (found.verdict, found.mixes_samples) == ("mismatch", "y")
    assert "--input-shape" in as_text(found)
    assert findings(product, samples=1).verdict == "same"


def test_a_batch_that_was_fixed_at_export_may_have_been_set(product):
    model = parse("(float[1, 8] x) => (y) { y = MatMul(x, w) }", w=normal(8, 3))
    product.convert(model)
    model.graph.input[0].CopyFrom(helper.make_tensor_value_info("x", TensorProto.FLOAT, [7000, 8]))
    assert findings(product, model).verdict == "same"
