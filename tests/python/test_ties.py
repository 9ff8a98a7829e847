"""Where branches or biases cancel, Sign still gives ONNX's 0."""

import numpy as np
import pytest

from models import normal, parse, signs

A = normal(1, 8, 6, 6)
B = A.copy()
B[..., 3:] += 1  # half of the second frame has moved
B[:, :, 0] = A[:, :, 0] = 0
BIAS = normal(8, seed=1)
CONSTANTS = {
    "f": normal(8, 8, 1, 1, seed=2),
    "bias": BIAS,
    "copy": BIAS.copy(),
    "other": normal(8, seed=3),
    "column": BIAS.reshape(8, 1, 1),
    "negated": -BIAS,
    "negated_f": -normal(8, 8, 1, 1, seed=2),
    "slope": np.float32(0.3),
    "identity": np.eye(8, dtype=np.float32).reshape(8, 8, 1, 1),
    "w": signs(4, 8, 1, 1),
}
TWINS = "p = Conv(a, f, bias) q = Conv(b, f, bias)"
CANCELLING = {
    "shared_weights": f"{TWINS} h = Sub(p, q)",
    "copied_weights": "p = Conv(a, f, bias) q = Conv(b, f, copy) h = Sub(p, q)",
    "negated_weights": "p = Conv(a, f, bias) q = Conv(b, negated_f, negated) h = Add(p, q)",
    "negated_branch": f"{TWINS} n = Neg(q) h = Add(n, p)",
    "after_prelu": f"{TWINS} u = PRelu(p, slope) v = PRelu(q, slope) h = Sub(u, v)",
    "one_side_rectified": f"{TWINS} u = Relu(p) h = Sub(u, q)",
    "through_a_copying_layer": f"{TWINS} u = Conv(p, identity) h = Sub(u, q)",
    "residual_branches": (
        f"{TWINS} r = Conv(a, f, other) t = Conv(b, f, other) "
        "u = Add(p, r) v = Add(q, t) h = Sub(u, v)"
    ),
    "bias_taken_away": "p = Conv(a, f, bias) h = Sub(p, column)",
    "averaged_side_by_side": (
        f"{TWINS} n = Neg(q) c = Concat<axis = 2>(p, n) "
        "h = AveragePool<kernel_shape = [2, 1], dilations = [6, 1]>(c)"
    ),
}


def frames(nodes):
    ports = "(float[1, 8, 6, 6] a, float[1, 8, 6, 6] b) => (y)"
    return parse(f"{ports} {{ {nodes} s = Sign(h) y = Conv(s, w) }}", opset=19, **CONSTANTS)


@pytest.mark.parametrize("name", CANCELLING)
def test_what_cancels_is_zero(product, name):
    product.check(frames(CANCELLING[name]), A, B)
    assert "its input can be 0 too" in product.report


def test_branches_round_alike_though_only_one_is_read_elsewhere(product):
    model = frames(f"{TWINS} u = Mul(p, column) v = Mul(q, column) h = Sub(u, v)")
    product.convert(model, "--output", "p")
    np.testing.assert_array_equal(product.run(A, A, outputs=2)[0], 0)


def test_different_biases_still_rule_out_zero(product):
    product.check(frames("p = Conv(a, f, bias) q = Conv(b, f, other) h = Sub(p, q)"), A, B)
    assert "1 of 3 layers are binary" in product.report
    assert "can be 0" not in product.report


def test_the_last_result_fed_back_cancels(product):
    model = frames("p = Conv(a, f, bias) h = Sub(p, b)")
    product.convert(model, "--output", "p")
    previous = product.run(A, B, outputs=2)[1]
    np.testing.assert_array_equal(product.run(A, previous, outputs=2)[0], 0)


@pytest.mark.parametrize(
    "nodes",
    [
        "h = Conv(t, f, bias)",
        "c = Conv(t, f) h = Add(c, column)",
        "c = Conv(t, f, bias) h = MaxPool<kernel_shape = [1, 1]>(c)",
    ],
)
def test_a_bias_that_is_a_multiple_of_the_weights_is_no_accident(product, nodes):
    step, f, w = np.float32(0.1), signs(8, 8, 1, 1, seed=4), CONSTANTS["w"]
    bias = np.full(8, 2 * step)
    text = f"(float[1, 8, 6, 6] x) => (y) {{ t = Sign(x) {nodes} s = Sign(h) y = Conv(s, w) }}"
    product.convert(parse(text, f=step * f, bias=bias, column=bias.reshape(8, 1, 1), w=w))
    sums = np.einsum("nchw,oc->nohw", np.sign(A), f[..., 0, 0]) + 2
    assert (sums == 0).any()
    expected = np.einsum("nchw,oc->nohw", np.sign(sums), w[..., 0, 0])
    np.testing.assert_array_equal(product.run(A)[0], expected)
