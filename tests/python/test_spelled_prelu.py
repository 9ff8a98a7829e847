"""A PReLU that is written with two ReLUs, as tf2onnx exports Keras's."""

import numpy as np
import pytest

from models import normal, parse

SPELLINGS = [
    "m = Mul(n, slope) y = Add(p, m)",
    "m = Mul(slope, n) y = Add(m, p)",
    "m = Mul(n, slope) y = Sub(p, m)",
    "o = Neg(n) m = Mul(slope, o) y = Add(p, m)",
    "o = Mul(n, slope) m = Neg(o) y = Add(p, m)",
]


def check(product, ending, slope, negated="Neg(x)"):
    x = normal(5, 16)
    x[0, :5] = np.nan, np.inf, -np.inf, 0, -0.0
    text = f"(float[5, 16] x) => (y) {{ p = Relu(x) t = {negated} n = Relu(t) {ending} }}"
    product.check(parse(text, slope=slope), x, tolerance=0)


@pytest.mark.parametrize("ending", SPELLINGS)
def test_it_is_one_prelu(product, ending):
    check(product, ending, normal(16, seed=1))
    assert product.operations() == ["PRelu"]


@pytest.mark.parametrize(
    ("ending", "slope", "negated"),
    [
        (SPELLINGS[0], np.inf, "Neg(x)"),
        (SPELLINGS[0], 0.25, "Mul(x, slope)"),
        ("m = Mul(n, slope) y = Sub(m, p)", 0.25, "Neg(x)"),
    ],
)
def test_what_only_looks_like_one_stays(product, ending, slope, negated):
    check(product, ending, slope, negated)
    assert "PRelu" not in " ".join(product.operations())
