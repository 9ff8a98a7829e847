"""Measures of difference. NaN equals NaN, and each infinity itself."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

HUGE = float(np.finfo(np.float32).max)
TINY = float(np.finfo(np.float32).tiny)  # some CPUs take anything smaller as 0


def distance(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):
        gap = np.abs(np.subtract(a, b, dtype=np.float64))
    if np.isfinite(gap).all():
        return gap
    gap = np.nan_to_num(gap, nan=HUGE, posinf=HUGE)
    return np.where((a == b) | ((a != a) & (b != b)), 0, gap)


def sizes(values: NDArray[Any]) -> NDArray[np.float64]:
    size = np.abs(values, dtype=np.float64)
    return size if np.isfinite(size).all() else np.nan_to_num(size, posinf=0)


def rms(values: NDArray[Any]) -> float:
    return float(np.sqrt(np.mean(sizes(values) ** 2)))


def beyond_rounding(
    got: NDArray[Any], expected: NDArray[Any], like: np.dtype[Any] | None = None
) -> NDArray[np.float64]:
    """How far each value is outside what summing in another order can do in floats `like`."""
    if expected.dtype.kind != "f":
        return distance(got, expected)
    tolerance = 2e-3 if (expected.dtype if like is None else like) == np.float16 else 2e-4
    allowed = tolerance * (sizes(expected) + rms(expected)) + TINY
    return np.maximum(distance(got, expected) - allowed, 0)


@dataclass
class Tally:
    """Adds up the differences in one tensor, over samples."""

    squared_error: float = 0
    squared_size: float = 0
    largest: float = 0

    def add(self, got: NDArray[Any], expected: NDArray[Any]) -> None:
        gap = distance(got, expected)
        self.squared_error += rms(gap) ** 2
        self.squared_size += rms(expected) ** 2
        self.largest = max(self.largest, float(gap.max()))

    @property
    def relative(self) -> float:
        return float(np.sqrt(self.squared_error / (self.squared_size or 1)))
