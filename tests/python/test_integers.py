"""Integer arithmetic is exact, or else conversion or the run fails and says where."""

import numpy as np
import pytest
from onnx import TensorProto

from models import normal, one_node, parse
from product import RefusedError, oracle

LIMIT = 1 << 24
WIDE = np.append(np.random.default_rng(0).integers(1 - LIMIT, LIMIT, 500), [1 - LIMIT, LIMIT - 1])


def check_exactly(product, model, *inputs):
    product.convert(model)
    expected = oracle(model, *inputs)
    for got, wanted in zip(product.run(*inputs, outputs=len(expected)), expected, strict=True):
        np.testing.assert_array_equal(got, wanted)


def graph(nodes, **constants):
    return parse(f"(int64[1, 4] x) => (y) {{ {nodes} }}", **constants)


@pytest.mark.parametrize("divisor", [7, -7, 1000003, LIMIT - 3])
@pytest.mark.parametrize(("kind", "more"), [("Div", {}), ("Mod", {}), ("Mod", {"fmod": 1})])
def test_division_is_exact(product, kind, more, divisor):
    check_exactly(product, one_node(kind, [WIDE], [divisor], **more), WIDE)


@pytest.mark.parametrize("dtype", [np.int8, np.int16])
@pytest.mark.parametrize("kind", ["Neg", "Abs"])
def test_the_least_integer_is_its_own_negative(product, kind, dtype):
    x = dtype([np.iinfo(dtype).min, -5, np.iinfo(dtype).max])
    check_exactly(product, one_node(kind, [x], []), x)


@pytest.mark.parametrize("name", ["INT8", "UINT8", "INT16", "UINT16"])
def test_narrow_types_wrap_round(product, name):
    nodes = f"c = Cast<to = {getattr(TensorProto, name)}>(x) t = Transpose(c) y = Add(t, t)"
    check_exactly(product, parse(f"(int64[{WIDE.size}] x) => (y) {{ {nodes} }}"), WIDE)


def test_a_mean_is_rounded_once(product):
    x = np.int64([[[4194303] * 3, [0, 0, 1]], [[1, 0, 0], [2, 2, 1]]])
    check_exactly(product, one_node("ReduceMean", [x], [], axes=[1, 2]), x)


def test_a_norm_is_a_whole_number(product):
    nodes = "n = ReduceL2(x) y = Mul(n, n)"
    check_exactly(product, graph(nodes), np.int64([[1, 2, 3, 4]]))


@pytest.mark.parametrize("source", ["s = Identity(x)", "c = Less(x, k) s = Where(c, k, one)"])
def test_a_product_with_two_level_weights_stays_whole(product, source):
    w = np.where(normal(4, 32) > 0, 1000, 3)
    model = graph(f"{source} m = MatMul(s, w) y = Div(m, k)", w=w, k=7, one=1)
    check_exactly(product, model, np.int64([[7, 49, -21, 700]]))


def test_constants_wrap_round_too(product):
    nodes = "p = Mul(big, big) m = Mod(p, k) c = Cast<to = 7>(m) y = Add(x, c)"
    check_exactly(
        product, graph(nodes, big=np.int32(100003), k=np.int32(1009)), WIDE[None, :4] // 2
    )


def test_a_large_result_may_become_a_float(product):
    model = graph("p = Mul(x, k) y = Cast<to = 1>(p)", k=31337)
    check_exactly(product, model, WIDE[None, :4])


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Sub(x, odd)", "16777217"),
        ("p = Mul(huge, huge) m = Mod(p, k) y = Add(x, m)", r"2\^53"),
        ("y = Identity(huge)", "a float can't hold"),
        ("y = Gather<axis = 1>(x, k)", "index 1009"),
    ],
)
def test_constants_that_cannot_be_honoured_are_refused(product, nodes, message):
    with pytest.raises(RefusedError, match=message):
        product.convert(graph(nodes, odd=LIMIT + 1, huge=(1 << 30) + 1, k=1009))


# In each, node "p" outgrows a float on the large input below.
OVERFLOWING = {
    "hash": "p = Mul(x, k) y = Mod(p, m)",
    "sum": "s = Mul(x, m) p = ReduceSum(s) y = Mod(p, m)",
    "compared": "p = Mul(x, k) y = Equal(p, m)",
    "before_a_binarizer": ("p = Mul(x, k) c = Less(p, m) f = Cast<to = 1>(c) y = MatMul(f, signs)"),
    "terms_that_cancel": "p = MatMul(x, w) y = Mod(p, m)",
    "int32_to_float": "n = Cast<to = 6>(x) p = Mul(n, n) y = Cast<to = 1>(p)",
}


@pytest.mark.parametrize("name", OVERFLOWING)
def test_a_run_fails_rather_than_round(product, name):
    w = np.int64([[31337], [-31337], [3], [-3]])
    model = graph(OVERFLOWING[name], k=31337, m=1009, w=w, signs=np.sign(normal(4, 3)))
    check_exactly(product, model, np.int64([[1, 20, 0, 500]]))
    with pytest.raises(RefusedError, match='"p"'):
        product.run(np.int64([[9001, 9002, 9003, 9004]]))


def test_a_run_fails_where_an_unsigned_integer_wraps_round(product):
    model = parse("(uint32[2] x) => (y) { y = Sub(x, k) }", k=np.uint32(5))
    check_exactly(product, model, np.uint32([5, 9]))
    with pytest.raises(RefusedError, match='"y"'):
        product.run(np.uint32([4, 9]))


@pytest.mark.parametrize("index", [50, -51])
def test_a_run_fails_on_an_index_that_is_out_of_range(product, index):
    nodes = "e = Gather(table, x) b = Sign(e) y = MatMul(b, w)"
    model = graph(nodes, table=normal(50, 8), w=np.sign(normal(8, 3)))
    check_exactly(product, model, np.int64([[0, 49, -50, 3]]))
    with pytest.raises(RefusedError, match=str(index)):
        product.run(np.int64([[0, 49, index, 3]]))


@pytest.mark.parametrize("ending", ["y = Identity(n)", "y = Transpose(n)"])
def test_a_float_that_is_only_cast_saturates(product, ending):
    product.convert(parse(f"(float[2, 2] x) => (y) {{ n = Cast<to = 6>(x) {ending} }}"))
    (y,) = product.run(np.array([[np.nan, np.inf], [np.inf, -(2.0**30)]], np.float32))
    assert y.tolist() == [[0, 2**31 - 1], [2**31 - 1, -(2**30)]]


def test_arithmetic_on_a_large_cast_float_is_checked(product):
    product.convert(parse("(float[1] x) => (y) { n = Cast<to = 7>(x) y = Add(n, k) }", k=[1]))
    with pytest.raises(RefusedError, match="integer result"):
        product.run(np.array([2.0**30], np.float32))
