"""dabnn-verify passes what is right, and fails what is wrong."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import test_legacy_files
from dabnn._verify.comparison import verify
from models import normal, parse, signs
from networks import bireal18
from test_random_graphs import Generator

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples/fashion_mnist"


def findings(product, model=None, x=None, samples=None):
    """Compares the converted model with its source, or with `model`."""
    if model is not None:
        onnx.save(model, product.folder / "model.onnx")
    inputs = [] if x is None else [str(product.save("x.npy", x))]
    return verify(product.folder / "model.onnx", product.dab, inputs, samples)


def command(*arguments):
    program = Path(sys.executable).with_name("dabnn-verify")
    return subprocess.run([program, *arguments], capture_output=True, text=True)


def three_layers(**changes):
    constants = {f"w{i}": signs(16, 16, 3, 3, seed=i) / 7 for i in range(3)}
    constants |= {f"b{i}": normal(16, seed=i) for i in range(3)}
    nodes = " ".join(
        f"s{i} = Sign(x{i})  c{i} = Conv<pads = [1, 1, 1, 1]>(s{i}, w{i}, b{i}) "
        f"x{i + 1} = Add(c{i}, x{i})"
        for i in range(3)
    )
    return parse(f"(float[1, 16, 6, 6] x0) => (x3) {{ {nodes} }}", **(constants | changes))


def test_the_example_agrees(product):
    product.convert(EXAMPLE / "model.onnx")
    done = command(EXAMPLE / "model.onnx", product.dab, "--input", EXAMPLE / "images.npy")
    assert done.returncode == 0
    assert "On 300 given samples" in done.stdout
    assert "top-1 agreement 100.00%" in done.stdout


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/exports/*.onnx")), ids=lambda p: p.stem)
def test_real_exports_agree_qonnx_too(product, path):
    product.convert(path)
    assert verify(path, product.dab, [], None).verdict in ("same", "rounding")


@pytest.mark.parametrize("number", [*range(40), 101, 190])
def test_random_graphs_pass_on_other_inputs(product, number):
    """In the last two, a threshold is by accident one of the values that reach it."""
    generator = Generator(number)
    product.convert(generator.g.model(generator.build()[-1]))
    assert findings(product).verdict in ("same", "rounding")


@pytest.mark.parametrize(
    "node",
    [
        *(
            f'Quant<rounding_mode = "{mode}", signed = 1, narrow = 1>(x, half, zero, bits)'
            for mode in ("ROUND", "FLOOR", "CEIL", "UP", "DOWN", "HALF_UP", "HALF_DOWN")
        ),
        "MultiThreshold<out_scale = 2.0, out_bias = -1.0>(x, steps)",
        'MultiThreshold<data_layout = "NHWC">(x, steps)',
    ],
)
def test_each_qonnx_quantizer_has_the_same_ties(product, node):
    text = f"(float[1, 3, 4, 3] x) => (y) {{ y = qonnx.custom_op.general.{node} }}"
    steps = np.float32([[-1, 0.25], [0, 1], [-2, 2]])
    product.convert(parse(text, half=0.5, zero=0.0, bits=4.0, steps=steps))
    assert findings(product, x=np.arange(-18, 18).reshape(3, 4, 3) / 4).verdict == "same"


def test_one_wrong_weight_is_found_in_its_layer(product):
    product.convert(three_layers())
    wrong = signs(16, 16, 3, 3, seed=1) / 7
    wrong[3, 2, 1, 0] *= -1
    onnx.save(three_layers(w1=wrong), product.folder / "other.onnx")
    done = command(product.folder / "other.onnx", product.dab, "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["first_fault"]) == (1, "c1")
    assert [layer["verdict"] for layer in found["layers"]] == ["same", "mismatch", "same"]
    assert [layer["signs_that_differ"] > 0 for layer in found["layers"]] == [False, False, True]


@pytest.mark.parametrize(("gap", "verdict"), [(2e-6, "rounding"), (1e-2, "mismatch")])
def test_a_flip_is_rounding_only_near_its_threshold(product, gap, verdict):
    def model(threshold):
        nodes = "d = Sub(x, t)  s = Sign(d)  y = MatMul(s, w)"
        return parse(f"(float[1, 64] x) => (y) {{ {nodes} }}", t=threshold, w=signs(64, 8))

    x = normal(1, 64)
    x[0, 5] = 0.5
    product.convert(model(0.5 - gap))
    found = findings(product, model(0.5 + gap), x)
    assert (found.verdict, found.first_departure) == (verdict, "y")
    assert found.outputs[0].largest_error == 2


def test_a_file_with_other_tensor_names_gets_no_excuse(product):
    def model(inner, threshold):
        nodes = f"{inner} = MatMul(x, e)  g = Greater({inner}, t)"
        nodes += " s = Cast<to = 1>(g)  y = MatMul(s, w)"
        constants = {"e": np.diag(np.arange(1, 65, dtype="f")), "t": threshold, "w": signs(64, 8)}
        return parse(f"(float[1, 64] x) => (y) {{ {nodes} }}", **constants)

    x = normal(1, 64)
    x[0, 0] = 0.5
    product.convert(model("a", 0.499999))
    assert findings(product, model("b", 0.499999), x).verdict == "same"
    assert findings(product, model("a", 0.500001), x).verdict == "rounding"
    assert findings(product, model("b", 0.500001), x).verdict == "mismatch"


def test_zeros_after_a_relu_are_no_accident(product):
    def model(binarizer):
        nodes = f"r = Relu(x)  {binarizer}  y = MatMul(s, w)"
        return parse(f"(float[1, 64] x) => (y) {{ {nodes} }}", w=signs(64, 8), z=0.0, a=1.0, b=-1.0)

    product.convert(model("g = Greater(r, z)  s = Where(g, a, b)"))
    assert findings(product, model("s = Sign(r)")).verdict == "mismatch"


def test_a_deep_network_may_drift_but_not_be_wrong(product):
    g, output = bireal18(64)
    product.convert(model := g.model(output))
    assert findings(product, samples=20).verdict in ("same", "rounding")
    last = [t for t in model.graph.initializer if list(t.dims) == [512, 512, 3, 3]][-1]
    last.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(last)[:, ::-1], last.name))
    assert findings(product, model).verdict == "mismatch"


def test_int8_has_a_cost_and_is_no_fault(product):
    g, output = bireal18(64)
    x = normal(4, 3, 64, 64)
    product.convert(model := g.model(output), "--int8", product.save("samples.npy", x))
    found = findings(product, x=x)
    assert found.verdict == "int8"
    assert all(1e-4 < x.own_error < 0.05 for x in found.layers if x.runs_as == "int8")
    assert findings(product).verdict == "int8"
    first = model.graph.initializer[0]
    first.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(first)[..., ::-1], first.name))
    assert findings(product, model, x).first_fault == found.layers[0].name


def test_the_originals_files_are_compared_channels_last(product):
    test_legacy_files.write(product, test_legacy_files.LAYERS)
    assert findings(product, test_legacy_files.source_model()).verdict == "same"


def test_wrong_files_are_named(product):
    product.convert(three_layers())
    source = product.folder / "model.onnx"
    for arguments, message in [
        ((EXAMPLE / "model.onnx", product.dab), "different models"),
        ((product.dab, product.dab), "as an ONNX model"),
        ((source, source), "model.onnx"),
        ((source, product.dab, "--input", source), "not a sound .npy file"),
        ((source, product.dab, "--input", EXAMPLE / "images.npy"), "needs [1, 16, 6, 6]"),
    ]:
        done = command(*arguments)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)
        assert message in done.stderr
