"""Standard normal numbers from NumPy's uniform ones, by Box and Muller's transform on lanes.

NumPy's own normals would cost a small rule base twice as much as all the rest of a drop.
"""

import math

import numpy as np

from cloudfis._native.compiler import VectorOut, entry
from cloudfis._native.lanemath import log
from cloudfis._native.lanes import WIDTH, most, splat, sqrt
from cloudfis._native.tables import floats, load_lanes, store_lanes

_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(9, -1, -1))


@entry
def to_normals(values: VectorOut) -> None:
    """Turn uniform numbers in [0, 1) into as many normal ones, in place."""
    span = floats(values)
    for start in range(0, values.size, 2 * WIDTH):
        radius = sqrt(-2.0 * log(1.0 - load_lanes(span, start)))
        half_angle = math.pi * (load_lanes(span, start + WIDTH) - 0.5)
        series = splat(0.0)
        for coefficient in _SINE:
            series = series * (half_angle * half_angle) + coefficient
        sine = series * half_angle
        cosine = sqrt(most(1.0 - sine * sine, 0.0))
        store_lanes(span, start, radius * (2.0 * sine * cosine))
        store_lanes(span, start + WIDTH, radius * (1.0 - 2.0 * sine * sine))


def standard_normals(random: "np.random.Generator", rows: int, columns: int) -> "np.ndarray":
    """A `(rows, columns)` array of them."""
    count = rows * columns
    values = random.random(count + -count % (2 * WIDTH))
    to_normals(values)
    return values[:count].reshape(rows, columns)
