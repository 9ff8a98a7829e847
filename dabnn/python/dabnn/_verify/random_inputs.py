"""Samples for when the user gives none.

Noise alone never lands on a threshold and never makes two branches cancel, and that is where
conversions go wrong. So some samples have zeros and repeated values. Token ids go through the
whole of their table.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from .._info import TensorInfo
from .._session import Session
from .inputs import Tensors
from .nodes import Links, infer_shapes

# The samples take turns at these.
PATTERNS = ["noise", "holes", "noise", "levels", "noise", "flat", "noise", "zeros"]
MOVES = {"Cast", "Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Expand"}
MOVES |= {"Slice", "Split", "Concat", "Gather"}
INDEX_ARITHMETIC = {"Add", "Sub", "Mul", "Mod", "Abs", "Clip", "Min", "Max", "Where"}


def table_sizes(model: onnx.ModelProto, session: Session) -> dict[str, int]:
    """For each input that a Gather takes as indices, the rows of the smallest such table."""
    links, readers = Links(model.graph), {}
    for info in session.inputs:
        passes = MOVES if info.dtype.kind == "f" else MOVES | INDEX_ARITHMETIC
        names, gathers = [info.name], []
        for name in names:
            for node in links.readers[name]:
                if node.op_type in ("Gather", "GatherElements") and node.input[1] == name:
                    gathers.append(node)
                elif node.op_type in passes:
                    names += [each for each in node.output if each not in names]
        if gathers:
            readers[info.name] = gathers
    shapes = infer_shapes(model) if readers else {}

    def rows(node: onnx.NodeProto) -> int:
        axis = next((each.i for each in node.attribute if each.name == "axis"), 0)
        return (shape[axis] if (shape := shapes.get(node.input[0])) else 0) or 2

    return {name: min(map(rows, gathers)) for name, gathers in readers.items()}


class RandomSamples:
    def __init__(self, model: onnx.ModelProto, session: Session) -> None:
        self.session, self.random = session, np.random.default_rng(0)
        tables = table_sizes(model, session)
        self.ids = {name: self.random.permutation(rows) for name, rows in tables.items()}
        # The margin for int8 assumes errors that average out, which repeated values' don't.
        self.plain = any(layer.calibrated_range for layer in session.layers)

    def enough(self) -> int:
        """One of each pattern, or as many as reach every token if the model is small."""
        sizes = {info.name: math.prod(info.shape) for info in self.session.inputs}
        needed = max((math.ceil(len(x) / sizes[name]) for name, x in self.ids.items()), default=0)
        affordable = 10**10 // (10**7 + sum(layer.multiply_adds for layer in self.session.layers))
        return max(len(PATTERNS), min(needed, affordable))

    def sample(self, index: int) -> Tensors:
        pattern = "noise" if self.plain else PATTERNS[index % len(PATTERNS)]
        values = {}
        for info in self.session.inputs:
            if info.name in self.ids:
                values[info.name] = self.next_ids(info, index)
            elif info.dtype.kind == "f":
                values[info.name] = self.floats(info, pattern, index)
            else:
                values[info.name] = self.whole_numbers(info, wide=pattern != "noise")
        return {name: np.asarray(x, np.float32) for name, x in values.items()}

    def modest_sample(self) -> Tensors:
        """For a model that can't take the others: noise, with integers of 0 and 1."""
        return {
            info.name: np.asarray(
                self.noise(info, self.random)
                if info.dtype.kind == "f" and info.name not in self.ids
                else self.random.integers(0, 2, info.shape),
                np.float32,
            )
            for info in self.session.inputs
        }

    def next_ids(self, info: TensorInfo, index: int) -> NDArray[Any]:
        ids, count = self.ids[info.name], math.prod(info.shape)
        ids = ids if info.dtype.kind == "f" else ids[ids <= largest(info)]
        return ids.take(np.arange(count) + index * count, mode="wrap").reshape(info.shape)

    def whole_numbers(self, info: TensorInfo, wide: bool) -> NDArray[Any]:
        if info.dtype.itemsize == 1:
            low = -128 if info.dtype.kind == "i" else 0
            return self.random.integers(low, largest(info) + 1, info.shape)
        # It may be a mask, or a count.
        return self.random.integers(0, 100 if wide else 2, info.shape)

    def floats(self, info: TensorInfo, pattern: str, index: int) -> NDArray[Any]:
        if pattern == "noise":
            return self.noise(info, self.random)
        # Inputs of one shape get the same values, as two frames of a still scene do.
        random = np.random.default_rng(index)
        x = self.noise(info, random)
        if pattern == "holes":
            return np.where(random.random(info.shape) < 0.5, 0, x)
        if pattern == "levels":
            return np.round(2 * x) / 2
        return np.full(info.shape, x.flat[0] if pattern == "flat" else 0)

    def noise(self, info: TensorInfo, random: np.random.Generator) -> NDArray[Any]:
        """As near to what the model expects as its file tells."""
        if (how := self.session.preprocessing) and info == self.session.inputs[0]:
            pixels = random.integers(0, 256, info.shape)
            return np.asarray((pixels - how.mean[0]) / how.deviation[0])
        for layer in self.session.layers:
            if layer.calibrated_range and info.name in layer.inputs:
                return random.uniform(*layer.calibrated_range, info.shape)
        return random.standard_normal(info.shape)


def largest(info: TensorInfo) -> int:
    return 1 if info.dtype.kind == "b" else int(np.iinfo(info.dtype).max)
