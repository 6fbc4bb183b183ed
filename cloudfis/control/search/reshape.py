"""Moves and widens the terms of a variable, whatever their shapes."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from cloudfis.clouds import CloudShape
from cloudfis.model import Curve, Points, Scaled, Term, Variable, geometry

_PLACES = {
    *("left", "top_left", "peak", "top_right", "right", "start", "end", "value", "inflection"),
    *("center", "left_center", "right_center", "ex", "ex_left", "ex_right"),
}
_WIDTHS = {
    *("sigma", "left_sigma", "right_sigma", "width"),
    *("en", "en_left", "en_right", "he", "he_left", "he_right"),
}
_STEEPNESSES = {"slope", "left_slope", "right_slope"}
_WIDEST = math.log(3)
_NARROWEST_FOOTED = 0.6  # Any less, and neighbouring triangles would leave a gap.


class Axis:
    """A variable's shaped or constant terms, in the order of their centres."""

    def __init__(self, variable: Variable) -> None:
        self._variable, (low, high) = variable, variable.range
        centers = {
            name: term if isinstance(term, float) else geometry.center(term, variable.range)
            for name, term in variable.terms.items()
            if isinstance(term, float | Term) and not isinstance(getattr(term, "term", term), Curve)
        }
        self.centers = dict(sorted(centers.items(), key=lambda item: item[1]))
        if all(isinstance(variable.terms[name], float) for name in centers):
            # Constants are not cut off at the range, so the outer ones may move outward too.
            low, high = min([low, *centers.values()]), max([high, *centers.values()])
            low, high = low - (high - low) / 2, high + (high - low) / 2
        self.movable = [name for name, center in self.centers.items() if low < center < high]
        self._knots = sorted({low, high, *(self.centers[name] for name in self.movable)})

    def mirrors(self) -> dict[str, str] | None:
        """Each term's opposite about the middle of the range; None if they do not pair up."""
        (low, high), places = self._variable.range, np.array(list(self.centers.values()))
        if not np.allclose(places + places[::-1], low + high, rtol=0, atol=1e-3 * (high - low)):
            return None
        return dict(zip(self.centers, reversed(self.centers), strict=True))

    def reshaped(
        self, shifts: Mapping[str, float], widenings: Mapping[str, float], he_ratio: float | None
    ) -> dict[str, Any]:
        """New terms. Centres keep their order, and feet that stood on a neighbour's follow it."""
        moved, terms = self._moved_knots(shifts), {}
        for name in self.centers:
            term = self._variable.terms[name]
            if shifts:
                term = _warped(term, self._knots, moved)
            if name in widenings:
                term = _widened(term, math.exp(_WIDEST * math.tanh(widenings[name] / _WIDEST)))
            if he_ratio is not None and isinstance(term, CloudShape):
                term = term.with_he_ratio(he_ratio)
            terms[name] = term
        return terms

    def _moved_knots(self, shifts: Mapping[str, float]) -> list[float]:
        """Between knots that stay, a shift widens the gap on one side and narrows the other."""
        pulls = {self.centers[name]: min(max(pull, -5), 5) for name, pull in shifts.items()}
        knots, moved, first = self._knots, list(self._knots), 0
        for last in range(1, len(knots)):
            if knots[last] in pulls:
                continue
            gaps = [
                (knots[at + 1] - knots[at])
                * math.exp(pulls.get(knots[at + 1], 0) - pulls.get(knots[at], 0))
                for at in range(first, last)
            ]
            scale = (knots[last] - knots[first]) / sum(gaps)
            for at in range(first + 1, last):
                moved[at] = moved[at - 1] + gaps[at - first - 1] * scale
            first = last
        return moved


def _warped(term: Any, knots: list[float], moved: list[float]) -> Any:
    def warp(place: float) -> float:
        return float(np.interp(place, knots, moved)) if knots[0] < place < knots[-1] else place

    return warp(term) if isinstance(term, float) else _changed(term, warp, 1.0)


def _widened(term: Any, factor: float) -> Any:
    shape = getattr(term, "term", term)
    if vars(shape).keys() & (_WIDTHS | _STEEPNESSES):
        return _changed(term, lambda place: place, factor)
    core, factor = geometry.outline_shape(shape), max(factor, _NARROWEST_FOOTED)

    def spread(place: float) -> float:
        edge = min(max(place, core.b), core.c)
        return place if edge == place else float(edge + (place - edge) * factor)

    return _changed(term, spread, 1.0)


def _changed(term: Any, move: Any, factor: float) -> Any:
    if isinstance(term, Scaled):
        return Scaled(_changed(term.term, move, factor), term.height)
    if isinstance(term, Points):
        return Points(tuple((move(x), degree) for x, degree in term.points))
    fields = {field.name: getattr(term, field.name) for field in dataclasses.fields(term)}
    has_width = bool(fields.keys() & _WIDTHS)  # A bell's slope is then its shape, not its size.
    for name, value in fields.items():
        if name in _PLACES:
            fields[name] = move(value)
        elif name in _WIDTHS:
            fields[name] = value * factor
        elif name in _STEEPNESSES and not has_width:
            fields[name] = value / factor
    return type(term)(**fields)
