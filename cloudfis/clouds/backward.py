"""Backward generators: from drops to a cloud's three numbers."""

import math

import numpy as np

from cloudfis._checks import FloatArray


def first_absolute_moment(x: FloatArray) -> tuple[float, float, float]:
    """Ex, En and He from the mean, the mean absolute deviation and the variance."""
    ex = float(x[0] + np.mean(x - x[0]))
    en = math.sqrt(math.pi / 2) * float(np.mean(np.abs(x - ex)))
    return ex, en, math.sqrt(max(float(np.var(x - ex, ddof=1)) - en * en, 0.0))
