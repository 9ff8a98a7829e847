"""The ONNX model under ONNX Runtime: left to itself, or fed dabnn's values."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, inliner, version_converter

from .errors import sizes
from .inputs import Tensors
from .nodes import Links, Writer, fed_names
from .qonnx import spell_out

# Their results jump, so the smallest difference in an input can show.
STEPS = {"Sign", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Round", "Floor", "Ceil"}
STEPS |= {"QuantizeLinear", "ArgMax", "ArgMin", "TopK", "Cast"}
# Whether these give exactly 0 can depend on rounding.
SHIFTS = {"Add", "Sub", "BatchNormalization"}
# How far a value may be from a threshold for each cause to move it across, as a share of the mean
# size of its tensor's values.
ROUNDING, INT8 = 2e-5, 5e-2
NUDGE, OWN = "dabnn-verify/nudge/", "dabnn-verify/own/"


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


def describe(name: str, value: NDArray[Any]) -> onnx.ValueInfoProto:
    kind = helper.np_dtype_to_tensor_dtype(value.dtype)
    return helper.make_tensor_value_info(name, kind, value.shape)


class Runner:
    def __init__(self, model: onnx.ModelProto, outputs: dict[str, str]) -> None:
        """`outputs` replaces the model's own: the tensors to give, and the name for each."""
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
        self.names = list(outputs.values())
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
        graph.input.extend(describe(name, x) for name, x in checkpoints.items())
        self.shifted = {n.output[0] for n in model.graph.node if n.op_type in SHIFTS}
        self.nudged: Runner | None = None
        self.outputs = {OWN + name if name in checkpoints else name: name for name in outputs}
        self.exact = Runner(self.model, self.outputs)

    @cached_property
    def steps(self) -> Runner | None:
        """Gives the input of each step."""
        graph = self.model.graph
        varying = Links(graph).downstream(fed_names(graph))
        names = {name for n in graph.node if n.op_type in STEPS for name in n.input} & varying
        return Runner(self.model, {x: x for x in sorted(names)}) if names else None

    def with_nudges(self, tensors: Tensors) -> Runner:
        """The same model, with one more input to add to each of these before its steps."""
        model = copy.deepcopy(self.model)
        op = Writer(model.graph, "dabnn-verify/nudged")
        for node in model.graph.node:
            if node.op_type in STEPS:
                node.input[:] = [op("Add", x, NUDGE + x) if x in tensors else x for x in node.input]
            op.nodes.append(node)
        op.commit()
        model.graph.input.extend(describe(NUDGE + name, x) for name, x in tensors.items())
        return Runner(model, self.outputs)

    def nudged_runs(self, values: Tensors) -> Iterator[Tensors]:
        """The results when values near a threshold fall on its other side."""
        found = self.steps.run(values) if self.steps else {}
        tensors = {name: x for name, x in found.items() if x.dtype.kind == "f"}
        self.nudged = self.nudged or self.with_nudges(tensors)
        margins = {}
        for name, x in tensors.items():
            # Other zeros that are common, as after a ReLU, must give ONNX's own result.
            movable = (x != 0) | (name in self.shifted or np.mean(x == 0) < 0.005)
            share = INT8 if name in self.after_int8 else ROUNDING
            margins[NUDGE + name] = movable * share * sizes(x).mean()
        yield self.nudged.run(values | margins)
        yield self.nudged.run(values | {name: -x for name, x in margins.items()})
        # Two flips in one sum can cancel, and one step's flips can hide the next one's.
        random, ways = np.random.default_rng(0), [[0], [0], [1], [-1], [1, -1], [1, 0, -1]]
        for _ in range(40):
            nudges = {
                name: x * random.choice(ways[random.integers(len(ways))], x.shape)
                for name, x in margins.items()
            }
            yield self.nudged.run(values | nudges)
