"""The samples that both engines get."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._info import TensorInfo
from .._samples import stack_all
from .._session import Session

Tensors = dict[str, NDArray[Any]]


def random_tensor(session: Session, info: TensorInfo, random: np.random.Generator) -> NDArray[Any]:
    """As near to what the model expects as its file tells."""
    if info.dtype.kind != "f":
        ends = {"uint8": (0, 256), "int8": (-128, 128)}.get(info.dtype.name, (0, 2))
        return random.integers(*ends, info.shape)
    if (how := session.preprocessing) and info == session.inputs[0]:
        pixels = random.integers(0, 256, info.shape)
        return np.asarray((pixels - how.mean[0]) / how.deviation[0])
    for layer in session.layers:
        if layer.calibrated_range and info.name in layer.inputs:
            return random.uniform(*layer.calibrated_range, info.shape)
    return random.standard_normal(info.shape)


def random_samples(session: Session, count: int) -> Iterator[Tensors]:
    random = np.random.default_rng(0)
    for _ in range(count):
        yield {
            info.name: np.asarray(random_tensor(session, info, random), np.float32)
            for info in session.inputs
        }


def read_array(path: str) -> NDArray[Any]:
    try:
        return np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise ValueError(f"{path} is not a sound .npy file of numbers: {error}") from None


def given_samples(session: Session, arguments: list[str], most: int | None) -> Iterator[Tensors]:
    names = [info.name for info in session.inputs]
    paths = {n: a[len(n) + 1 :] for n in names for a in arguments if a.startswith(f"{n}=")}
    unnamed = [a for a in arguments if not any(a.startswith(f"{n}=") for n in names)]
    if len(arguments) != len(names) or len(paths) + len(unnamed) != len(names):
        raise ValueError(f"the model needs one --input for each of {names}")
    paths |= dict(zip([name for name in names if name not in paths], unnamed, strict=True))
    stacks = stack_all({name: read_array(paths[name]) for name in names}, session.inputs)
    if len(stacks[0]) == 0:
        raise ValueError(f"{paths[names[0]]} holds no samples")
    for index in range(len(stacks[0][:most])):
        yield {name: np.array(stack[index]) for name, stack in zip(names, stacks, strict=True)}
