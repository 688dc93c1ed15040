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
    """The mean rise between block means. Their differences telescope into the whole rise, and their
    scatter allows for a series that wanders as well as one that fluctuates."""
    t, y = (np.array([b.mean() for b in np.array_split(a, BLOCKS + 1)]) for a in (times, series))
    return mean_of(np.diff(y) / np.diff(t))
