"""Whether the ONNX model's first axis is the batch that the .dab file takes it for.

dabnn runs stacked samples one by one. Comparing them one by one would only repeat that guess, so
ONNX Runtime also gets them stacked, and must give what it gives for each alone.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from .errors import beyond_rounding
from .inputs import Tensors
from .precise import Evaluator
from .reference import Runner
from .rounding import is_step, without_dust

Run = Callable[[Tensors], Tensors]


def free_first_axes(model: onnx.ModelProto, sample: Tensors) -> list[str]:
    """The inputs that the ONNX file lets grow along an axis which the sample has as 1."""
    firsts = {each.name: each.type.tensor_type.shape.dim[:1] for each in model.graph.input}
    return [
        name
        for name, x in sample.items()
        if x.shape[:1] == (1,) and not any(axis.dim_value > 0 for axis in firsts[name])
    ]


def is_joined(whole: NDArray[Any], parts: list[NDArray[Any]]) -> bool:
    """An output may have the samples on any axis, or not depend on them."""
    if whole.shape == parts[0].shape:
        return not any(beyond_rounding(whole, part).any() for part in parts)
    joined = [np.stack(parts, axis) for axis in range(parts[0].ndim + 1)]
    return any(
        x.size == whole.size and not beyond_rounding(whole.reshape(x.shape), x).any()
        for x in joined
    )


def in_float64(model: onnx.ModelProto, outputs: Sequence[str]) -> Run:
    evaluator = Evaluator(model)

    def run(given: Tensors) -> Tensors:
        operators, values = evaluator.prepare(outputs, given)
        for op in operators:
            operands = [without_dust(values[x]) if is_step(op) else values[x] for x in op.reads]
            values |= zip(op.writes, op(operands, np.float64), strict=True)
        return values

    return run


def find_mixed_output(
    model: onnx.ModelProto, runner: Runner, samples: list[Tensors], outputs: list[str]
) -> str | None:
    """Returns an output that stacking the samples changes."""
    if len(samples) < 2 or not (free := free_first_axes(model, samples[0])):
        return None
    rows = [runner.typed(samples[0] | {name: x[name] for name in free}) for x in samples]
    stacked = rows[0] | {name: np.concatenate([row[name] for row in rows]) for name in free}
    try:
        whole = runner.run(stacked)
    except ValueError:
        return None  # it takes one sample only, whatever its inputs declare

    def changed(whole: Tensors, run: Run, names: list[str]) -> list[str]:
        parts = [{name: result[name] for name in names} for result in map(run, rows)]
        return [name for name in names if not is_joined(whole[name], [x[name] for x in parts])]

    # ONNX Runtime may round a batch otherwise than a row, and so flip a sign.
    if suspects := changed(whole, runner.run, outputs):
        suspects = changed(
            in_float64(model, suspects)(stacked), in_float64(model, suspects), suspects
        )
    return suspects[0] if suspects else None
