"""What float32's rounding can do to each kind of operator."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import sizes
from .precise import Operator, is_float

# Their results jump, so the smallest difference in an input can show.
STEPS = {"Sign", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Round", "Floor", "Ceil"}
STEPS |= {"QuantizeLinear", "DynamicQuantizeLinear", "ArgMax", "ArgMin", "TopK", "Cast", "Mod"}
SUMS = {"ReduceSum", "ReduceMean", "AveragePool", "GlobalAveragePool"}
IMAGE_NORMS = {"InstanceNormalization", "GroupNormalization"}
# Each engine rounds these in its own way, even where all their inputs are equal.
AVERAGES = SUMS | IMAGE_NORMS | {"LayerNormalization", "Softmax", "Resize"}
SHIFTS = {"Add", "Sub", "BatchNormalization"}

JITTER = 3e-7  # a few units in float32's last place
# Adding equal terms rounds the same way each time, so the error grows with their number.
DRIFT_PER_TERM, MOST_DRIFT = 2.0**-27, 4e-4


def is_step(operator: Operator) -> bool:
    return operator.kind in STEPS and not operator.only_widens


def jittered(
    operator: Operator, x: NDArray[Any], result: NDArray[Any], random: np.random.Generator
) -> NDArray[Any]:
    """Changes an operand about as much as rounding inside the operator would."""
    error = random.standard_normal(x.shape)
    if operator.kind in SUMS:
        drift = min(DRIFT_PER_TERM * x.size / max(result.size, 1), MOST_DRIFT)
        return (x * (1 + JITTER * error + drift)).astype(x.dtype)
    terms = math.prod(x.shape[2:]) if operator.kind in IMAGE_NORMS else 0
    return (x * (1 + (JITTER + min(DRIFT_PER_TERM * terms, MOST_DRIFT)) * error)).astype(x.dtype)


def on_a_grid(x: NDArray[Any]) -> bool:
    """Whether these are small multiples of a power of two, which every engine computes exactly."""
    scaled = sizes(x) * 256
    return bool(np.all((scaled == np.round(scaled)) & (scaled < 2**24)) and len(np.unique(x)) > 3)


def without_dust(x: NDArray[Any]) -> NDArray[Any]:
    """Takes what is left of a sum that cancels, beside the tensor's other values, as 0."""
    return np.where(np.abs(x) < 1e-6 * sizes(x).mean(), 0, x) if is_float(x) else x
