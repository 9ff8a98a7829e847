"""What a model does about NaN and the infinities outlasts conversion."""

import numpy as np
import pytest

from models import normal, one_node, parse, signs

X = normal(4, 8)
X[:3, ::2] = [[np.nan], [np.inf], [-np.inf]]
CONSTANTS = {
    "zero": 0.0,
    "one": 1.0,
    "minus": -1.0,
    "half": 0.5,
    "infinity": np.inf,
    "largest": np.finfo(np.float32).max,
    "fill": normal(8, seed=1),
    "gain": normal(8, seed=2),
    "square": normal(8, 8, seed=4),
    "w": signs(8, 5),
}
STEP = "c = GreaterOrEqual(v, zero) b = Where(c, one, minus)"
# Each takes `h` to `b`.
TESTS = {
    "filled": f"n = IsNaN(h) v = Where(n, fill, h) {STEP}",
    "filled_before_sign": "n = IsNaN(h) v = Where(n, zero, h) b = Sign(v)",
    "filled_after_the_step": f"v = Identity(h) {STEP.replace('b =', 's =')} n = IsNaN(h) "
    "b = Where(n, one, s)",
    "mask": "n = IsNaN(h) b = Cast<to = 1>(n)",
    "equal_to_itself": f"n = Equal(h, h) v = Where(n, h, fill) {STEP}",
    "neither_side": (
        f"p = Less(h, zero) q = GreaterOrEqual(h, zero) n = Or(p, q) v = Where(n, h, fill) {STEP}"
    ),
    "finite": f"a = Abs(h) n = Less(a, infinity) v = Where(n, h, fill) {STEP}",
    "infinite": f"n = Equal(h, infinity) v = Where(n, minus, h) {STEP}",
    "beyond_the_largest": f"n = Greater(h, largest) v = Where(n, minus, h) {STEP}",
}
UNTESTED = {
    "less": "c = Less(h, zero) b = Where(c, minus, one)",
    "after_a_choice": (
        "g = Greater(h, half) v = Where(g, fill, h) t = Concat<axis = 0>(v, v) "
        "c = Less(t, zero) b = Where(c, minus, one)"
    ),
    "after_a_sign": (
        "s = Sign(h) t = Concat<axis = 0>(s, s) c = Less(t, zero) b = Where(c, minus, one)"
    ),
    "negative_gains": f"v = Mul(h, gain) {STEP}",
    "ternary": (
        "p = Greater(h, half) q = Less(h, minus) t = Where(q, minus, zero) b = Where(p, one, t)"
    ),
}


def check(product, nodes):
    text = f"(float[4, 8] x, float[4, 8] z) => (y) {{ {nodes} y = MatMul(b, w) }}"
    product.check(parse(text, **CONSTANTS), X, normal(4, 8, seed=3))


@pytest.mark.parametrize("source", ["h = Identity(x)", "m = MatMul(z, square) h = Add(x, m)"])
@pytest.mark.parametrize("name", TESTS)
def test_a_test_for_special_values_is_kept(product, name, source):
    check(product, f"{source} {TESTS[name]}")
    assert product.binary_layers() == 1


@pytest.mark.parametrize("name", UNTESTED)
def test_nan_in_the_models_input_takes_the_graphs_branch(product, name):
    check(product, f"h = Identity(x) {UNTESTED[name]}")
    assert product.binary_layers() == 1


def test_nan_is_still_there_after_a_sign(product):
    turn = "s = Sign(x) t = Concat<axis = 0>(s, s)"
    check(product, f"{turn} n = IsNaN(t) b = Where(n, one, t)")


@pytest.mark.parametrize("shape", [(1, 3, 4), (1, 3, 2, 2), (1, 3, 1, 2, 2)])
def test_nan_never_wins_a_global_max_pool(product, shape):
    x = np.float32([[np.nan, 1, 3, 2], [4, np.nan, 0, 0], [np.nan] * 4]).reshape(shape)
    product.convert(one_node("GlobalMaxPool", [x], []))
    assert product.run(x)[0].ravel().tolist() == [3, 4, -np.inf]
