from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._info import LayerInfo, Preprocessing, TensorInfo
from ._samples import stack_all
from ._words import listed


def tensors(described: list[tuple[str, list[int], str]]) -> tuple[TensorInfo, ...]:
    return tuple(TensorInfo(name, tuple(shape), np.dtype(kind)) for name, shape, kind in described)


def stacked_shape(shape: tuple[int, ...], samples: int) -> tuple[int, ...]:
    return shape if samples == 1 else (samples * (shape[0] if shape else 1), *shape[1:])


class Session:
    """Runs a .dab file, given as a path or as bytes.

    `extra_outputs` names inner ONNX tensors to give too. Calls from several threads take turns;
    sessions of their own run side by side, since the GIL is released.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | bytes,
        threads: int = 1,
        *,
        extra_outputs: Iterable[str] = (),
    ) -> None:
        if not 1 <= threads <= 256:
            raise ValueError(f"a session takes 1 to 256 threads, not {threads}")
        extras = listed(extra_outputs)
        if isinstance(path, (bytes, bytearray, memoryview)):
            model = _native.load(bytes(path), False, extras)
        else:
            Path(path).stat()  # raises the usual kinds of OSError
            model = _native.load(os.fsencode(path), True, extras)
        self._runner = _native.Runner(model, threads)
        self._is_legacy = model.is_legacy()
        self.inputs = tensors(model.inputs())
        self.outputs = tensors(model.outputs())
        self.layers = tuple(LayerInfo(*fields) for fields in model.layers())
        self.labels = tuple(model.labels())
        stored = model.preprocessing()
        self.preprocessing = Preprocessing(*stored) if stored else None

    @overload
    def run(self, inputs: Mapping[str, ArrayLike]) -> dict[str, NDArray[Any]]: ...
    @overload
    def run(self, inputs: ArrayLike) -> NDArray[Any]: ...
    def run(self, inputs: Any) -> Any:
        """An array gives the first output, and a dict of arrays gives all outputs by name.

        Where the model's batch is 1, an array may stack samples on its first axis, or leave that
        axis out. Outputs are concatenated on their first axis.
        """
        if not isinstance(inputs, Mapping):
            if len(self.inputs) != 1:
                names = [info.name for info in self.inputs]
                raise ValueError(f"the model's inputs are {names}, so pass a dict of arrays")
            return self.run({self.inputs[0].name: inputs})[self.outputs[0].name]
        stacks = stack_all(inputs, self.inputs)
        samples = len(stacks[0]) if stacks else 1
        results = [np.empty(stacked_shape(o.shape, samples), np.float32) for o in self.outputs]
        # In pieces, so that Ctrl-C is noticed.
        rows = [result.reshape(samples, -1) for result in results if samples]
        for start in range(0, samples, 16):
            piece = slice(start, start + 16)
            count = min(16, samples - start)
            self._runner.run([x[piece] for x in stacks], [y[piece] for y in rows], count)
        pairs = zip(self.outputs, results, strict=True)
        return {info.name: result.astype(info.dtype, copy=False) for info, result in pairs}
