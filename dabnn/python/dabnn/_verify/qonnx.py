"""Spells out QONNX's and FINN's quantizers in operators that ONNX Runtime has."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .nodes import Writer


class Quantizer:
    def __init__(self, node: onnx.NodeProto, op: Writer, stored: dict[str, Any]) -> None:
        self.node, self.op, self.stored = node, op, stored
        self.attributes = {a.name: helper.get_attribute_value(a) for a in node.attribute}

    def constant(self, index: int) -> np.ndarray:
        name = self.node.input[index]
        if name not in self.stored:
            raise ValueError(f"{self.node.op_type} needs {name!r} to be stored in the model")
        return numpy_helper.to_array(self.stored[name])

    def bipolar(self, x: str) -> str:
        return self.op("Sub", 1, self.op("Mul", self.op.above(0, x), 2))

    def nearest_even(self, x: str) -> str:
        # Round needs opset 11.
        nudged = self.op("Floor", self.op("Add", x, 0.5))
        tie = self.op("Sub", 1, self.op.above(0.5, self.op("Sub", nudged, x)))
        half = self.op("Mul", nudged, 0.5)
        odd = self.op.above(half, self.op("Floor", half))
        return self.op("Sub", nudged, self.op("Mul", tie, odd))

    def rounded(self, x: str) -> str:
        op = self.op

        def by_size(kind: str, shift: float) -> str:
            return op("Mul", self.bipolar(x), op(kind, op("Add", op("Abs", x), shift)))

        modes: dict[str, Callable[[], str]] = {
            "FLOOR": lambda: op("Floor", x),
            "CEIL": lambda: op("Ceil", x),
            "UP": lambda: by_size("Ceil", 0),
            "DOWN": lambda: by_size("Floor", 0),
            "ROUND_TO_ZERO": lambda: by_size("Floor", 0),
            "HALF_UP": lambda: by_size("Floor", 0.5),
            "HALF_DOWN": lambda: by_size("Ceil", -0.5),
        }
        mode = self.attributes.get("rounding_mode", b"ROUND").decode().upper()
        return modes[mode]() if mode in modes else self.nearest_even(x)

    def bipolar_quant(self) -> str:
        return self.op("Mul", self.bipolar(self.node.input[0]), self.node.input[1])

    def quant(self) -> str:
        op, (x, scale, zero) = self.op, self.node.input[:3]
        bits = self.attributes.get("bit_width") or self.constant(3).item()
        signed, narrow = self.attributes.get("signed", 1), self.attributes.get("narrow", 0)
        scaled = op("Add", op("Div", x, scale), zero)
        if bits == 1 and signed:
            return op("Mul", op("Sub", self.bipolar(scaled), zero), scale)
        half = 2.0 ** (bits - 1)
        low, high = (narrow - half, half - 1) if signed else (0, 2 * half - 1 - narrow)
        code = self.rounded(op("Min", op("Max", scaled, low), high))
        return op("Mul", op("Sub", code, zero), scale)

    def multi_threshold(self) -> str:
        op, x, thresholds = self.op, self.node.input[0], self.constant(1)
        last = self.attributes.get("data_layout", b"NCHW").endswith(b"C")
        # As [N, C, the rest] or [the rest, C], so that its rank needn't be known.
        flat = op(
            "Reshape",
            x,
            op.constant(np.array([-1, len(thresholds)] if last else [0, 0, -1], np.int64)),
        )
        below = [op.above(bound if last else bound[:, None], flat) for bound in thresholds.T]
        count = op("Reshape", op("Sub", len(below), op("Sum", *below)), op("Shape", x))
        scaled = op("Mul", count, self.attributes.get("out_scale", 1))
        return op("Add", scaled, self.attributes.get("out_bias", 0))


SPELLINGS = {
    "BipolarQuant": Quantizer.bipolar_quant,
    "Quant": Quantizer.quant,
    "IntQuant": Quantizer.quant,
    "MultiThreshold": Quantizer.multi_threshold,
}


def spell_out(graph: onnx.GraphProto) -> None:
    op = Writer(graph, "dabnn-verify/qonnx")
    stored = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            stored[node.output[0]] = node.attribute[0].t
        if node.op_type == "Identity" and node.input[0] in stored:
            stored[node.output[0]] = stored[node.input[0]]
        if node.op_type in SPELLINGS and node.domain.startswith(("onnx.brevitas", "finn", "qonnx")):
            result = SPELLINGS[node.op_type](Quantizer(node, op, stored))
            op.nodes.append(helper.make_node("Identity", [result], node.output))
        else:
            op.nodes.append(node)
    op.commit()
