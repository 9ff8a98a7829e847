"""Runs the built programs as a user would, with ONNX Runtime as the oracle."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime

# A sanitizer exits with 1 unless it is told otherwise, and that is also the status of a refusal.
SANITIZER_STATUS = 86
SANITIZER_OPTIONS = {
    name: f"{os.environ.get(name, '')}:exitcode={SANITIZER_STATUS}"
    for name in ("ASAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS")
}
os.environ |= SANITIZER_OPTIONS


class RefusedError(Exception):
    """The program exited with status 1 and this message."""


def call(*command):
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, timeout=300
    )
    if done.returncode == 1:
        assert done.stderr
        raise RefusedError(done.stderr)
    assert done.returncode == 0, f"exit status {done.returncode}: {done.stderr}"
    return done


def oracle(model, *inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Its fusions change what a quantized graph computes.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return session.run(None, {i.name: x for i, x in zip(session.get_inputs(), inputs, strict=True)})


def assert_close(got, expected, tolerance=2e-4):
    assert got.shape == expected.shape
    assert got.dtype == (np.float32 if expected.dtype.kind == "f" else expected.dtype)
    np.testing.assert_allclose(got, expected, rtol=tolerance, atol=tolerance)


@dataclass
class Product:
    converter: list
    runner: list
    folder: Path
    allocation_counter: Path | None = None
    report: str = ""
    warnings: str = ""

    @property
    def dab(self):
        return self.folder / "model.dab"

    def dabnn(self, *arguments):
        return call(*self.runner, *arguments).stdout

    def convert(self, model, *flags):
        """Takes a ModelProto or a path."""
        source = model if isinstance(model, Path) else self.folder / "model.onnx"
        if source is not model:
            source.write_bytes(model.SerializeToString())
        done = call(*self.converter, source, self.dab, *flags)
        self.report, self.warnings = done.stdout, done.stderr

    def save(self, name, array):
        np.save(self.folder / name, array)
        return self.folder / name

    def run(self, *inputs, outputs=1, flags=()):
        files = [self.folder / f"y{i}.npy" for i in range(outputs)]
        arguments = [
            w for i, x in enumerate(inputs) for w in ("--input", self.save(f"x{i}.npy", x))
        ]
        arguments += [w for file in files for w in ("--output", file)]
        self.dabnn("run", self.dab, *arguments, *flags)
        if self.allocation_counter:
            arrays = [self.folder / f"x{i}.npy" for i in range(len(inputs))]
            assert call(self.allocation_counter, self.dab, *arrays).stdout == "0\n", "run allocates"
        return [np.load(file) for file in files]

    def layers(self):
        return json.loads(self.dabnn("inspect", self.dab, "--json"))["layers"]

    def binary_layers(self):
        return sum(layer["binary"] for layer in self.layers())

    def operations(self):
        return [layer["operation"] for layer in self.layers()]

    def check(self, model, *inputs, flags=(), tolerance=2e-4):
        """Converts and runs the model, and compares it with the oracle."""
        self.convert(model, *flags)
        expected = oracle(model, *inputs)
        for got, wanted in zip(self.run(*inputs, outputs=len(expected)), expected, strict=True):
            assert_close(got, wanted, tolerance)

    def check_graph(self, g, output):
        self.check(g.model(output), g.input.data)
