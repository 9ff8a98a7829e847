"""The flags of JDAI-CV/dabnn's converter."""

import numpy as np
import pytest

from models import normal, parse, signs
from product import RefusedError, assert_close, oracle

X = normal(1, 8, 5, 5)
CONSTANTS = {"w": signs(8, 8, 3, 3), "pads": [0, 0, 1, 1] * 2, "minus": -1.0}
ZERO_PADDED = "y = Conv<pads = [1, 1, 1, 1]>(x, w)"
MINUS_PADDED = "p = Pad(x, pads, minus)  y = Conv(p, w)"
FLOATS = "a = Conv(x, f)  b = Conv(a, f)  c = Conv(b, f)  y = Conv(c, f)"


def model(nodes):
    return parse(f"(float[1, 8, 5, 5] x) => (y) {{ {nodes} }}", f=normal(8, 8, 1, 1), **CONSTANTS)


@pytest.mark.parametrize(
    ("nodes", "flags"),
    [(MINUS_PADDED, []), (MINUS_PADDED, ["--strict", "--verbose"]), (ZERO_PADDED, ["--moderate"])],
)
def test_these_stay_exact(product, nodes, flags):
    product.check(model(nodes), X, flags=flags)
    assert "will differ" not in product.warnings


@pytest.mark.parametrize(
    ("nodes", "flag"),
    [(MINUS_PADDED, "--moderate"), (MINUS_PADDED, "--aggressive"), (ZERO_PADDED, "--aggressive")],
)
def test_these_binarize_the_input_and_warn(product, nodes, flag):
    product.convert(model(nodes), flag)
    assert_close(product.run(X)[0], oracle(model(MINUS_PADDED), np.sign(X))[0])
    assert product.binary_layers() == 1
    assert "without a Sign" in product.warnings
    assert ("becomes -1" in product.warnings) == (nodes == ZERO_PADDED)


def test_a_real_binary_layer_keeps_its_padding(product):
    signed = model("s = Sign(x)  y = Conv<pads = [1, 1, 1, 1]>(s, w)")
    product.check(signed, X, flags=["--aggressive"])
    assert "will differ" not in product.warnings


@pytest.mark.parametrize(
    "flags",
    ["--exclude-first-last", "--binary-convs b,c", "--binary-convs-file {}", "--binary-list {}"],
)
def test_float_layers_can_be_forced_for_timing(product, flags):
    (product.folder / "names").write_bytes(b"\xef\xbb\xbf b\r\n\r\n\tc")
    product.convert(model(FLOATS), *(w.format(product.folder / "names") for w in flags.split()))
    assert [layer["name"] for layer in product.layers() if layer["binary"]] == ["b", "c"]
    assert "timing only" in product.warnings


def test_an_unknown_name_is_refused(product):
    with pytest.raises(RefusedError, match='no convolution "ghost"'):
        product.convert(model(FLOATS), "--binary-convs", "ghost")
