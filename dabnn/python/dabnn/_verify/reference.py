"""The ONNX model under ONNX Runtime: left to itself, or fed dabnn's values."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, inliner, version_converter

from .inputs import Tensors
from .nodes import Links, Writer
from .qonnx import spell_out

# Their results jump, so the smallest difference in an input can show.
STEPS = {"Sign", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Round", "Floor", "Ceil"}
STEPS |= {"QuantizeLinear", "ArgMax", "ArgMin", "TopK", "Cast"}
# How far a value may be from a threshold for each cause to move it across, as a share of the mean
# size of its tensor's values.
ROUNDING, INT8 = 2e-5, 5e-2
SHIFT, SPREAD, OWN = "dabnn-verify/shift", "dabnn-verify/spread", "dabnn-verify/own/"


@contextmanager
def explained(failure: str) -> Iterator[None]:
    """These libraries' exceptions have no common base."""
    try:
        yield
    except OSError:
        raise
    except Exception as error:
        raise ValueError(f"{failure}: {error}") from error


def load(path: Path) -> onnx.ModelProto:
    with explained(f"cannot read {path} as an ONNX model"):
        model = onnx.load(path, "protobuf")
        if not model.graph.output:
            raise ValueError("it has no outputs")
        model = inliner.inline_local_functions(model) if model.functions else model
        if any(not each.domain and each.version < 8 for each in model.opset_import):
            model = version_converter.convert_version(model, 8)
        spell_out(model.graph)
    # Exporters write the newest version that they know, which ONNX Runtime may not.
    model.ir_version = min(max(model.ir_version, 4), 10)
    del model.graph.value_info[:]
    return model


class Runner:
    def __init__(self, model: onnx.ModelProto, outputs: Collection[str]) -> None:
        del model.graph.output[:]
        model.graph.output.extend(map(helper.make_empty_tensor_value_info, outputs))
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Its fusions change what a quantized graph computes.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        with explained("ONNX Runtime cannot load the model"):
            self.session = onnxruntime.InferenceSession(
                model.SerializeToString(), options, ["CPUExecutionProvider"]
            )
        self.names = [name.removeprefix(OWN) for name in outputs]
        self.types = {
            each.name: helper.tensor_dtype_to_np_dtype(each.type.tensor_type.elem_type)
            for each in model.graph.input
        }

    def run(self, values: Tensors) -> Tensors:
        with explained("ONNX Runtime cannot run the model"):
            names = [each.name for each in self.session.get_inputs()]
            feed = {name: np.asarray(values[name], self.types[name]) for name in names}
            return dict(zip(self.names, self.session.run(None, feed), strict=True))


class Fed:
    """The model cut at the checkpoints: each is an input, and what it would have been an output."""

    def __init__(
        self,
        model: onnx.ModelProto,
        checkpoints: Tensors,
        outputs: Collection[str],
        after_int8: Collection[str],
    ) -> None:
        self.model, self.after_int8 = copy.deepcopy(model), after_int8
        graph = self.model.graph
        for node in graph.node:
            node.output[:] = [OWN + name if name in checkpoints else name for name in node.output]
        for name, value in checkpoints.items():
            kind = helper.np_dtype_to_tensor_dtype(value.dtype)
            graph.input.append(helper.make_tensor_value_info(name, kind, value.shape))
        self.outputs = [OWN + name if name in checkpoints else name for name in outputs]
        self.exact = Runner(self.model, self.outputs)

    @cached_property
    def nudged(self) -> Runner:
        """The same, with each step's input moved by SHIFT + SPREAD * noise times its margin."""
        model = onnx.shape_inference.infer_shapes(self.model)
        graph = model.graph
        described = [*graph.input, *graph.value_info, *graph.output]
        floats = {v.name for v in described if v.type.tensor_type.elem_type == TensorProto.FLOAT}
        inputs = {v.name for v in graph.input} - {tensor.name for tensor in graph.initializer}
        floats &= Links(graph).downstream(inputs)
        op = Writer(graph, "dabnn-verify/nudge")
        for node in graph.node:
            places = [i for i, name in enumerate(node.input) if name in floats]
            if node.op_type in STEPS and places:
                x = node.input[places[0]]
                node.input[places[0]] = nudge(op, x, INT8 if x in self.after_int8 else ROUNDING)
            op.nodes.append(node)
        op.commit()
        for name in (SHIFT, SPREAD):
            graph.input.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, []))
        return Runner(model, self.outputs)

    def nudged_runs(self, values: Tensors) -> Iterator[Tensors]:
        # Two flips in one sum can cancel when all values move alike.
        for shift, spread in [(1, 0), (-1, 0), *[(0, 1)] * 6]:
            yield self.nudged.run(values | {SHIFT: np.array(shift), SPREAD: np.array(spread)})


def nudge(op: Writer, x: str, margin: float) -> str:
    size = op("Abs", x)
    noise = op("RandomNormalLike", x, seed=float(len(op.nodes)))
    move = op("Add", SHIFT, op("Mul", SPREAD, noise))
    # Zeros that are common, as after a ReLU, are no accident, and must give ONNX's result.
    not_zero = op.above(size, 0)
    movable = op("Max", not_zero, op.above(op("ReduceMean", not_zero, keepdims=0), 0.999))
    reach = op("Mul", op("ReduceMean", size, keepdims=0), margin)
    return op("Add", x, op("Mul", op("Mul", move, movable), reach))
