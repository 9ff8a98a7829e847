"""The samples that the user gives."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._samples import stack_all
from .._session import Session

Tensors = dict[str, NDArray[Any]]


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
