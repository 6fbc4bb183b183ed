"""The distribution of a drop's distance from Ex, in units of its standard deviation.

It depends on `He / En` alone. Each ratio is tabulated once, as a spline of `ln(-ln(tail))` over
`ln(distance)`, which is nearly straight at both ends; the density is its derivative.
"""

import functools
import math
from typing import Any

import numpy as np

from cloudfis._checks import FloatArray

_LOG_DISTANCES = np.concatenate([np.arange(-30, -6, 0.2), np.arange(-6, 6.7, 0.04)])


def width_nodes(
    en: float, he: float, *, step: float, smallest: float, reach: float
) -> tuple[FloatArray, FloatArray]:
    """Widths and the logs of their weights, for the mean of a function of `|w|`.

    Nodes are `step` apart in units of `he`, out to `reach` of those above `en`. Towards zero they
    turn geometric, and stop at `exp(smallest) * he`.
    """
    if he <= 1e-8 * en:
        return np.array([en]), np.zeros(1)
    ratio = en / he
    t = np.arange(ratio + reach, ratio - 9 if ratio > 9 else smallest, -step)
    widths = np.logaddexp(t, 0)
    weights = t - widths - (widths - ratio) ** 2 / 2 + np.log1p(np.exp(-2 * ratio * widths))
    return he * widths, weights - math.log(np.exp(weights).sum())


@functools.lru_cache(maxsize=256)
def _splines(angle: float) -> tuple[Any, Any]:
    from scipy import special
    from scipy.interpolate import PPoly, make_interp_spline

    widths, weights = width_nodes(
        abs(math.cos(angle)), math.sin(angle), step=0.2, smallest=-36, reach=45
    )
    reach = np.exp(_LOG_DISTANCES)[:, None] / widths
    near = _LOG_DISTANCES < 0
    inside = (special.erf(reach[near] / math.sqrt(2)) * np.exp(weights)).sum(axis=1)
    beyond = special.logsumexp(special.log_ndtr(-reach[~near]) + weights, axis=1) + math.log(2)
    heights = np.log(-np.concatenate([np.log1p(-inside), beyond]))
    forward, backward = (
        PPoly.from_spline(make_interp_spline(a, b, k=7))
        for a, b in ((_LOG_DISTANCES, heights), (heights, _LOG_DISTANCES))
    )
    return forward, backward


def _tabulated(en: float, he: float) -> tuple[Any, Any]:
    return _splines(round(math.atan2(he, en), 13))


def _place(distance: FloatArray) -> Any:
    return np.log(np.clip(distance, *np.exp(_LOG_DISTANCES[[0, -1]])))


def density(distance: FloatArray, en: float, he: float) -> Any:
    """The density of the signed deviation, at this distance."""
    spline, place = _tabulated(en, he)[0], _place(distance)
    height = spline(place)
    return np.exp(height - np.exp(height) - place) * spline(place, 1) / 2


def tail(distance: FloatArray, en: float, he: float) -> Any:
    """The chance that a drop lies further than this from Ex, on either side."""
    return np.where(distance > 0, np.exp(-np.exp(_tabulated(en, he)[0](_place(distance)))), 1.0)


def distance_of_tail(chance: FloatArray, en: float, he: float) -> Any:
    """The inverse of `tail`."""
    spline = _tabulated(en, he)[1]
    with np.errstate(divide="ignore"):
        height = np.clip(np.log(-np.log(chance)), spline.x[0], spline.x[-1])
    return np.select([chance == 0, chance == 1], [np.inf, 0.0], np.exp(spline(height)))


def central_moment(order: int, entropies: tuple[float, ...], he: float) -> float:
    """A central moment of a cloud whose width has these entropies, outermost first."""
    if order % 2:
        return 0.0
    evens = range(0, order + 1, 2)
    normal = {n: math.prod(range(1, n, 2), start=1.0) for n in evens}
    with np.errstate(over="ignore"):
        moments = {n: np.float64(he) ** n for n in evens}
        for centre in map(np.float64, (*reversed(entropies), 0.0)):
            moments = {
                n: sum(
                    (
                        math.comb(n, k) * centre ** (n - k) * normal[k] * moments[k]
                        for k in range(0 if centre else n, n + 1, 2)
                    ),
                    np.float64(0),
                )
                for n in evens
            }
    return float(moments[order])
