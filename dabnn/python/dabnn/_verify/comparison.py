from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from .._session import Session
from . import reference
from .errors import Tally, beyond_rounding, distance, rms
from .inputs import Tensors, given_samples, random_samples
from .nodes import computed_names, fed_names
from .report import VERDICTS, Findings, LayerFinding, OutputFinding
from .stretches import Stretch, find_checkpoints, find_stretches


def worst(*verdicts: str) -> str:
    return max(verdicts, key=VERDICTS.index, default="same")


class Comparison:
    def __init__(self, onnx_path: Path, dab_path: Path) -> None:
        self.session = Session(dab_path)
        self.model = reference.load(onnx_path)
        self.check_names()
        graph = self.model.graph
        self.outputs = [info.name for info in self.session.outputs]
        self.checkpoints = find_checkpoints(graph, self.session)
        # Without checkpoints, a few flips could excuse almost any difference.
        read = {name for layer in self.session.layers for name in layer.inputs}
        self.names_agree = read <= {*self.checkpoints, *(i.name for i in self.session.inputs)}
        self.judged = list(dict.fromkeys(self.checkpoints + self.outputs))
        self.stretches = find_stretches(graph, self.session, set(self.checkpoints))
        self.operands = {s.operand for s in self.stretches if s.operand and s.layer.binary}
        self.watched = list(dict.fromkeys([*self.judged, *self.operands]))
        self.opened = Session(dab_path, extra_outputs=set(self.checkpoints) - set(self.outputs))
        self.free = reference.Runner(self.model, {x: x for x in self.watched})
        self.fed: reference.Fed | None = None

        self.samples = 0
        self.verdicts = dict.fromkeys(self.judged, "same")
        self.own_errors: dict[str, Tally] = defaultdict(Tally)
        self.output_errors: dict[str, Tally] = defaultdict(Tally)
        self.flipped: dict[str, float] = defaultdict(float)
        self.same_top1: Counter[str] = Counter()
        self.departed = self.unexplained = 0

    def check_names(self) -> None:
        graph = self.model.graph
        inputs = fed_names(graph)
        tensors = inputs | computed_names(graph)
        tensors |= {v.name for v in graph.output}
        ours = [{i.name for i in each} for each in (self.session.inputs, self.session.outputs)]
        needed = set() if self.session._is_legacy else {v.name for v in graph.output}
        if strays := (inputs ^ ours[0]) | (ours[1] - tensors) | (needed - ours[1]):
            raise ValueError(f"these are different models: only one of them has {sorted(strays)}")

    def in_onnx_layout(self, values: Tensors, theirs: Tensors) -> Tensors:
        result = {}
        for name, value in values.items():
            if self.session._is_legacy and value.ndim == 4:
                value = value.transpose(0, 3, 1, 2)
            if value.size != theirs[name].size:
                raise ValueError(
                    f"these are different models: {name!r} has shape {list(value.shape)} in one "
                    f"and {list(theirs[name].shape)} in the other"
                )
            result[name] = value.reshape(theirs[name].shape)
        return result

    def int8_allowance(self, name: str, given: Tensors) -> float | None:
        """The relative error that quantizing may leave in a tensor, or None if it leaves none."""
        noise = []
        for stretch in self.stretches:
            if (ends := stretch.layer.calibrated_range) and name in stretch.tensors:
                x = next((given[n] for n in stretch.layer.inputs if n in given), np.array(ends))
                lost = rms(x - x.clip(*ends)) + (ends[1] - ends[0]) / 255 / 12**0.5
                noise.append(0.03 + 4 * lost / (float(np.std(x)) or np.inf))
        return sum(noise) if noise else None

    def judge(self, fed: reference.Fed, given: Tensors, ours: Tensors, theirs: Tensors) -> None:
        excess, allowed = {}, {}
        for name in self.judged:
            beyond = beyond_rounding(ours[name], theirs[name])
            if beyond.any() and self.verdicts[name] != "mismatch":
                share = self.int8_allowance(name, given)
                self.verdicts[name] = "rounding" if share is None else "int8"
                excess[name], allowed[name] = beyond, (share or 0) * rms(theirs[name])
        # What is left after taking away as much as some flips near a threshold can do.
        rest, runs = excess, fed.nudged_runs(given) if self.names_agree else iter(())
        while rest := {name: x for name, x in rest.items() if rms(x) > allowed[name]}:
            if (run := next(runs, None)) is None:
                self.verdicts |= dict.fromkeys(rest, "mismatch")
                break
            for name in rest:
                reach = 2 * distance(run[name], theirs[name])
                rest[name] = np.minimum(rest[name], np.maximum(excess[name] - reach, 0))

    def add(self, sample: Tensors) -> None:
        given = dict(sample)
        if self.session._is_legacy:
            given = {name: x.transpose(0, 3, 1, 2) for name, x in sample.items()}
        free = self.free.run(given)
        ours = self.in_onnx_layout(self.opened.run(sample), free)
        given |= {name: ours[name] for name in self.checkpoints}
        if self.fed is None:
            after_int8 = {n for s in self.stretches if s.layer.calibrated_range for n in s.tensors}
            cuts = {name: free[name] for name in self.checkpoints}
            self.fed = reference.Fed(self.model, cuts, self.watched, after_int8)
        fed = self.fed.exact.run(given)
        self.judge(self.fed, given, ours, fed)
        for name in self.judged:
            self.own_errors[name].add(ours[name], fed[name])
        for name in self.operands:
            self.flipped[name] += float(np.mean(beyond_rounding(fed[name], free[name]) > 0))
        self.add_outputs(self.in_onnx_layout(self.session.run(sample), free), ours, free)
        self.samples += 1

    def add_outputs(self, real: Tensors, opened: Tensors, free: Tensors) -> None:
        """Asking for inner tensors changes what is fused, so the model also runs as apps run it."""
        for name, value in real.items():
            self.output_errors[name].add(value, free[name])
            self.same_top1[name] += int(value.argmax() == free[name].argmax())
        if any(beyond_rounding(real[name], free[name]).any() for name in real):
            self.departed += 1
            self.unexplained += any(beyond_rounding(real[n], opened[n]).any() for n in real)

    def layer_finding(self, stretch: Stretch) -> LayerFinding:
        layer, ends = stretch.layer, [name for name in self.judged if name in stretch.tensors]
        runs_as = "binary" if layer.binary else "int8" if "int8" in layer.kernel else "float"
        signs = self.flipped.get(stretch.operand or "") if layer.binary else None
        verdict = worst(*(self.verdicts[name] for name in ends))
        error = max((self.own_errors[name].relative for name in ends), default=0)
        return LayerFinding(layer.name, runs_as, signs and signs / self.samples, error, verdict)

    def findings(self, random_input: bool) -> Findings:
        covered = {name for stretch in self.stretches for name in stretch.tensors}
        layers = [
            LayerFinding(name, "", None, self.own_errors[name].relative, verdict)
            for name, verdict in self.verdicts.items()
            if name not in covered and verdict != "same"
        ]
        layers += map(self.layer_finding, self.stretches)
        outputs = []
        for info in self.session.outputs:
            errors, size = self.output_errors[info.name], np.prod(info.shape)
            scores = size > 1 and size in info.shape and info.dtype.kind == "f"
            top1 = self.same_top1[info.name] / self.samples if scores else None
            outputs.append(OutputFinding(info.name, errors.largest, errors.relative, top1))
        departure = next(
            (x.name for x in layers if x.verdict != "same" or x.signs_that_differ), None
        )
        fault = next((x.name for x in layers if x.verdict == "mismatch"), None)
        verdict = worst(
            *self.verdicts.values(), "rounding" if departure or self.departed else "same"
        )
        if 2 * self.unexplained > self.samples:
            verdict = "mismatch"
        return Findings(self.samples, random_input, layers, outputs, departure, fault, verdict)


def verify(onnx_path: Path, dab_path: Path, inputs: list[str], samples: int | None) -> Findings:
    comparison = Comparison(onnx_path, dab_path)
    session = comparison.session
    given = given_samples(session, inputs, samples)
    for sample in given if inputs else random_samples(session, samples or 8):
        comparison.add(sample)
    return comparison.findings(random_input=not inputs)
