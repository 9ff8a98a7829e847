"""Uses each call of the Python package. It runs in tests/compatibility."""

import tempfile
from pathlib import Path

import numpy as np
import onnx

import dabnn

assert "." in dabnn.__version__
session = dabnn.Session("format1/classifier.dab", threads=2, extra_outputs=["block"])
image = np.load("format1/classifier.input0.npy")
assert np.allclose(session.run(image), np.load("format1/classifier.output0.npy"), atol=1e-4)
assert list(session.run({"image": image})) == ["scores", "block"]
assert session.inputs == (dabnn.TensorInfo("image", (1, 3, 8, 12), np.dtype("float32")),)
assert (session.outputs[0].name, session.outputs[0].shape) == ("scores", (1, 4))
assert session.labels[2] == "猫"
assert session.preprocessing == dabnn.Preprocessing(
    mean=(120, 110, 100), deviation=(60, 50, 40), crop=0.875, stretch=True, bgr=True
)
step = next(layer for layer in session.layers if layer.binary)
assert isinstance(step, dabnn.LayerInfo)
assert all((step.name, step.operation, step.kernel, step.multiply_adds))
assert (step.inputs, step.calibrated_range) == (("stem",), None)

model = onnx.parser.parse_model(
    """<ir_version: 8, opset_import: ["" : 17]> test (float[1, 1, H, W] x) => (y)
    <float[2, 1, 1, 1] w = {0.5, -3}> { c = Conv(x, w)  y = GlobalMaxPool(c) }"""
)
with tempfile.TemporaryDirectory() as folder:
    report = dabnn.convert(
        model,
        out=Path(folder, "net.dab"),
        input_shape={"x": [1, 1, 4, 4]},
        outputs=["c"],
        int8=np.arange(32).reshape(2, 1, 4, 4),
        divide_by=255,
        mean=[0.5],
        std=0.25,
        crop=0.5,
        stretch=True,
        bgr=False,
        label_names=["light", "dark"],
        flags=["--strict"],
    )
    again = dabnn.Session(path=Path(folder, "net.dab").read_bytes())
assert isinstance(report, dabnn.Report)
assert (again.labels, len(again.outputs)) == (("light", "dark"), 2)
assert all((report.onnx_bytes, report.dab_bytes, report.text in f"{report}\n"))
assert list(report) == list(report.layers)
assert isinstance(report.warnings, tuple)
layer = report[len(report) - 1]
assert isinstance(layer, dabnn.LayerReport)
assert all((layer.name, layer.kind, layer.runs_as, layer.weights, layer.float_bytes))
assert (layer.binary, layer.stored_bytes > 0, type(layer.why)) == (False, True, str)
assert issubclass(dabnn.ModelError, ValueError)
assert issubclass(dabnn.ConversionError, ValueError)
assert issubclass(dabnn.ConversionWarning, Warning)
