"""T-norms, s-norms and hedges: their names, and their one compiled implementation."""

import math
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cloudfis._checks import FloatArray, choice
from cloudfis._native.compiler import Vector, VectorOut, entry, inline, routine
from cloudfis._native.lanemath import exp, log
from cloudfis._native.lanes import WIDTH, Lanes, least, most, sqrt, where
from cloudfis._native.tables import floats, load_lanes, store_lanes
from cloudfis.clouds.certainty import padded

MIN, PRODUCT, BOUNDED, DRASTIC, EINSTEIN_PRODUCT, HAMACHER_PRODUCT, NILPOTENT_MINIMUM = range(7)
MAX, SUM, PROBABILISTIC_SUM, BOUNDED_SUM, DRASTIC_SUM = range(7, 12)
EINSTEIN_SUM, HAMACHER_SUM, NILPOTENT_MAXIMUM = range(12, 15)
# These take a number, not a second degree.
NOT, POWER, EXTREMELY, SELDOM, WEIGHT = range(15, 20)

T_NORMS = {
    "min": MIN,
    "product": PRODUCT,
    "bounded_difference": BOUNDED,
    "drastic_product": DRASTIC,
    "einstein_product": EINSTEIN_PRODUCT,
    "hamacher_product": HAMACHER_PRODUCT,
    "nilpotent_minimum": NILPOTENT_MINIMUM,
}
S_NORMS = {
    "max": MAX,
    "probabilistic_sum": PROBABILISTIC_SUM,
    "bounded_sum": BOUNDED_SUM,
    "drastic_sum": DRASTIC_SUM,
    "einstein_sum": EINSTEIN_SUM,
    "hamacher_sum": HAMACHER_SUM,
    "nilpotent_maximum": NILPOTENT_MAXIMUM,
    "sum": SUM,
}
CODES = T_NORMS | S_NORMS
HEDGES = {
    "not": (NOT, 0.0),
    "very": (POWER, 2.0),
    "somewhat": (POWER, 0.5),
    "extremely": (EXTREMELY, 0.0),
    "seldom": (SELDOM, 0.0),
}

Hedge: TypeAlias = str | float
"""A name from `HEDGES`, or a positive power to raise a degree to."""

_T_NORM_ALIASES = {
    "minimum": "min",
    "prod": "product",
    "bounded": "bounded_difference",
    "drastic": "drastic_product",
}
_S_NORM_ALIASES = {
    "maximum": "max",
    "probor": "probabilistic_sum",
    "probabilistic_or": "probabilistic_sum",
    "bounded": "bounded_sum",
    "drastic": "drastic_sum",
}


def t_norm(role: str, name: object) -> str:
    """The spelled-out name of a t-norm."""
    return choice(role, name, T_NORMS, _T_NORM_ALIASES)


def s_norm(role: str, name: object) -> str:
    """The spelled-out name of an s-norm."""
    return choice(role, name, S_NORMS, _S_NORM_ALIASES)


def hedge_steps(hedges: Iterable[Hedge]) -> list[tuple[int, float]]:
    """Operator codes and their numbers, for hedges as written: the last one acts first."""
    return [HEDGES[h] if isinstance(h, str) else (POWER, h) for h in hedges][::-1]


@inline
def combine(operator: int, a: Lanes, b: Lanes) -> Lanes:
    """Apply an operator to two degrees, or a hedge to a degree and its number."""
    if operator == MIN:
        return least(a, b)
    if operator == PRODUCT:
        return a * b
    if operator == MAX:
        return most(a, b)
    if operator == SUM:
        return a + b
    return _combine_rare(operator, a, b)


@routine
def _combine_rare(operator: int, a: Lanes, b: Lanes) -> Lanes:
    low, high = least(a, b), most(a, b)
    if operator == PROBABILISTIC_SUM:
        return high + low * (1.0 - high)
    if operator == NOT:
        return most(1.0 - a, 0.0)
    if operator == WEIGHT:
        return a * b
    if operator == BOUNDED:
        return most(low - (1.0 - high), 0.0)
    if operator == DRASTIC:
        return where(high >= 1.0, low, 0.0)
    if operator == EINSTEIN_PRODUCT:
        return a * b / (1.0 + most(1.0 - a, 0.0) * most(1.0 - b, 0.0))
    if operator == HAMACHER_PRODUCT:
        return where(low > 0.0, low * (high / most(high + low * (1.0 - high), high)), 0.0)
    if operator == NILPOTENT_MINIMUM:
        return where(low > 1.0 - high, low, 0.0)
    if operator == BOUNDED_SUM:
        return least(a + b, 1.0)
    if operator == DRASTIC_SUM:
        return where(low > 0.0, 1.0, high)
    if operator == EINSTEIN_SUM:
        return (a + b) / (1.0 + a * b)
    if operator == HAMACHER_SUM:
        only_a, only_b = a * (1.0 - b), b * (1.0 - a)  # Grouped so that nothing cancels near 1.
        return where(high < 1.0, (only_a + only_b) / (only_a + (1.0 - a)), 1.0)
    if operator == NILPOTENT_MAXIMUM:
        return where(a + b < 1.0, high, 1.0)
    if operator == EXTREMELY:
        rest = most(1.0 - a, 0.0)
        return where(a <= 0.5, 2.0 * a * a, 1.0 - 2.0 * rest * rest)
    if operator == SELDOM:
        return where(a <= 0.5, sqrt(0.5 * a), 1.0 - sqrt(0.5 * most(1.0 - a, 0.0)))
    return where(b == 2.0, a * a, exp(b * log(a)))


@routine
def combine_depths(operator: int, a: Lanes, b: Lanes) -> Lanes:
    """`combine` on minus the logarithms of degrees that may be too small for a float."""
    degree_a, degree_b = exp(-a), exp(-b)
    direct = combine(operator, degree_a, b if operator >= NOT else degree_b)
    shallow, deep = least(a, b), most(a, b)
    softening = log(1.0 + exp(shallow - deep))
    if operator == MIN:
        limit = deep
    elif operator == PRODUCT:
        limit = a + b
    elif operator == EINSTEIN_PRODUCT:
        limit = a + b + log(1.0 + (1.0 - degree_a) * (1.0 - degree_b))
    elif operator == HAMACHER_PRODUCT:
        limit = deep + softening
    elif operator < MAX:
        limit = where(shallow > 0.0, math.inf, deep)
    elif operator in (MAX, NILPOTENT_MAXIMUM):
        limit = shallow
    elif operator < NOT:
        limit = shallow - softening
    elif operator == POWER:
        limit = a * b
    elif operator == EXTREMELY:
        limit = 2.0 * a - math.log(2.0)
    elif operator == SELDOM:
        limit = 0.5 * (a + math.log(2.0))
    else:
        limit = a - log(b) if operator == WEIGHT else -log(direct)
    return where(direct > 1e-250, -log(direct), limit)


@entry
def fill_combined(operator: int, a: Vector, b: Vector, result: VectorOut) -> None:
    for start in range(0, a.size, WIDTH):
        lanes = combine(operator, load_lanes(floats(a), start), load_lanes(floats(b), start))
        store_lanes(floats(result), start, lanes)


def apply_operator(operator: int, a: ArrayLike, b: ArrayLike) -> FloatArray:
    """`combine` on arrays."""
    first, second = np.broadcast_arrays(np.asarray(a, float), np.asarray(b, float))
    result = padded(first)
    fill_combined(operator, result, padded(second), result)
    return result[: first.size].reshape(first.shape)
