"""Measures of difference. NaN equals NaN, and each infinity itself."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

HUGE = float(np.finfo(np.float32).max)


def distance(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):
        gap = np.nan_to_num(np.abs(np.subtract(a, b, dtype=np.float64)), nan=HUGE, posinf=HUGE)
    return np.where((a == b) | ((a != a) & (b != b)), 0, gap)


def sizes(values: NDArray[Any]) -> NDArray[np.float64]:
    return np.nan_to_num(np.abs(values.astype(np.float64)), posinf=0)


def rms(values: NDArray[Any]) -> float:
    return float(np.sqrt(np.mean(sizes(values) ** 2)))


def beyond_rounding(got: NDArray[Any], expected: NDArray[Any]) -> NDArray[np.float64]:
    """How far each value is outside what summing in another order can do."""
    if expected.dtype.kind != "f":
        return distance(got, expected)
    tolerance = 1e-2 if expected.dtype == np.float16 else 2e-4
    allowed = tolerance * (sizes(expected) + rms(expected)) + 1e-7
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
