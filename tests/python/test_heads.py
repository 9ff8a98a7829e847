"""Products of stacks whose binarizers differ from one matrix to the next."""

import numpy as np
import pytest

from models import normal, parse

HEADS = 3


def attention(q_shape, k_shape):
    """Each side is (sign(x / scale + zero) - zero) * scale, with constants of the given shape."""
    sides = [
        f"""{x}1 = Transpose<perm = [0, 2, 1, 3]>({x}) {x}2 = Div({x}1, {x}_scale)
        {x}3 = Add({x}2, {x}_zero) {x}4 = Sign({x}3) {x}5 = Sub({x}4, {x}_zero)
        {x}6 = Mul({x}5, {x}_scale)"""
        for x in "qk"
    ]
    constants = {}
    for seed, (x, shape) in enumerate({"q": q_shape, "k": k_shape}.items()):
        constants[f"{x}_scale"] = np.abs(normal(*shape, seed=seed)) + 0.5
        constants[f"{x}_zero"] = normal(*shape, seed=seed + 2) / 4
    model = parse(
        f"""(float[2, 7, {HEADS}, 40] q, float[2, 5, {HEADS}, 40] k) => (y) {{ {" ".join(sides)}
        turned = Transpose<perm = [0, 1, 3, 2]>(k6) y = MatMul(q6, turned) }}""",
        **constants,
    )
    return model, constants


@pytest.mark.parametrize(
    ("q_shape", "k_shape", "binary"),
    [
        ((HEADS, 1, 1), (HEADS, 1, 1), HEADS),
        ((1,), (HEADS, 1, 1), HEADS),
        ((HEADS, 1, 1), (1,), HEADS),
        ((1,), (1,), 1),
        ((2, 1, 1, 1), (HEADS, 1, 1), 0),
        ((40,), (HEADS, 1, 1), 0),
    ],
)
def test_each_head_is_a_binary_product(product, q_shape, k_shape, binary):
    model, constants = attention(q_shape, k_shape)
    q, k = normal(2, 7, HEADS, 40, seed=5), normal(2, 5, HEADS, 40, seed=6)
    # One token sits on the thresholds, where Sign gives 0.
    q[:, :1] = np.broadcast_to(
        -constants["q_zero"] * constants["q_scale"], (2, HEADS, 1, 40)
    ).swapaxes(1, 2)
    product.check(model, q, k)
    assert product.binary_layers() == binary
