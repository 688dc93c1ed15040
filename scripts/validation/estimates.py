"""Means with their errors."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .runs import Array

BLOCKS = 10
# In standard errors. With ten blocks a side, one sound comparison in 400 goes beyond it.
LIMIT = 3.5


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float

    def __str__(self) -> str:
        digits = max(1 - math.floor(math.log10(self.error)), 0) if self.error > 0 else 3
        return f"{self.value:.{digits}f} ± {self.error:.{digits}f}"

    def deviation(self, other: "Estimate") -> float:
        return abs(self.value - other.value) / math.hypot(self.error, other.error)


def mean_of(independent: Iterable[float]) -> Estimate:
    values = np.array(list(independent))
    return Estimate(float(values.mean()), float(values.std(ddof=1)) / math.sqrt(len(values)))


def block_mean(series: Array) -> Estimate:
    return mean_of(float(block.mean()) for block in np.array_split(series, BLOCKS))


def slope(times: Array, series: Array) -> Estimate:
    """The mean rise between block means. Successive rises are independent where a series wanders,
    and cancel where it only fluctuates; their covariance tells how far each holds."""
    t, y = (np.array([b.mean() for b in np.array_split(a, BLOCKS + 1)]) for a in (times, series))
    rises = np.diff(y) / np.diff(t)
    off = rises - rises.mean()
    variance, covariance = off @ off / (BLOCKS - 1), off[1:] @ off[:-1] / (BLOCKS - 1)
    squared = max(variance + 2 * covariance, variance / BLOCKS) / BLOCKS
    return Estimate(float(rises.mean()), math.sqrt(squared))
