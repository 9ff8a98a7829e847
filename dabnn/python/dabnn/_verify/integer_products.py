"""Spells out ONNX's integer convolutions and matrix products in floats.

On x86 without VNNI, ONNX Runtime's own kernels for them add pairs of products in 16 bits, which
saturates, so their results are not what ONNX defines.
"""

from __future__ import annotations

import onnx
from onnx import helper

from .nodes import Writer

PRODUCTS = {
    "ConvInteger": "Conv",
    "MatMulInteger": "MatMul",
    "QLinearConv": "Conv",
    "QLinearMatMul": "MatMul",
}


def spell_product(node: onnx.NodeProto, op: Writer) -> str:
    kind, names = PRODUCTS[node.op_type], [*node.input, "", ""]

    def real(codes: str, scale: str, zero: str, by_filter: bool = False) -> str:
        # Reversing the axes brings the filters last, where a value for each one broadcasts.
        x = op("Transpose", op.as_float(codes)) if by_filter else op.as_float(codes)
        x = op("Sub", x, op.as_float(zero)) if zero else x
        x = op("Mul", x, op.as_float(scale)) if scale else x
        return op("Transpose", x) if by_filter else x

    def product(*operands: str) -> str:
        result = op(kind, *operands)
        op.nodes[-1].attribute.extend(node.attribute)
        return result

    if node.op_type.endswith("Integer"):
        x, w, x_zero, w_zero = names[:4]
        sums = product(real(x, "", x_zero), real(w, "", w_zero, kind == "Conv"))
        return op("Cast", sums, to=onnx.TensorProto.INT32)
    x, x_scale, x_zero, w, w_scale, w_zero, y_scale, y_zero, bias = names[:9]
    operands = [real(x, x_scale, x_zero), real(w, w_scale, w_zero, kind == "Conv")]
    if bias:
        operands.append(real(bias, op("Mul", x_scale, w_scale), ""))
    return op("QuantizeLinear", product(*operands), op.as_float(y_scale), y_zero)


def spell_out(graph: onnx.GraphProto) -> None:
    op = Writer(graph, "dabnn-verify/integer")
    for node in graph.node:
        if node.op_type in PRODUCTS and node.domain in ("", "ai.onnx"):
            result = spell_product(node, op)
            op.nodes.append(helper.make_node("Identity", [result], node.output, node.name))
        else:
            op.nodes.append(node)
    op.commit()
