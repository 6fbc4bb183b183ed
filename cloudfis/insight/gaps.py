"""Finds the regions of the input space in which no rule fires.

Each input's range is cut into cells, points and the open intervals between them, in which every
term is zero throughout, one throughout, or neither. Whether a rule fires is then the same across
a box of cells, so testing one place in each decides it.
"""

import math
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cloudfis._checks import FloatArray
from cloudfis.model import Is, Not, RuleBase, Variable, geometry
from cloudfis.model.rules import Condition

MOST_GAPS = 20

# These are zero for some pairs of positive degrees, so cells do not decide what they give.
_CUTTING = {"bounded_difference", "drastic_product", "nilpotent_minimum"}
_EXTRA_CUTS = 41

Cells = NDArray[np.intp]


class Interval(NamedTuple):
    """Values of one input. `x in interval` tests a number."""

    low: float
    high: float
    includes_low: bool = True
    includes_high: bool = True

    def __contains__(self, x: object) -> bool:
        value = float(x)  # type: ignore[arg-type]
        at_end = (value == self.low and self.includes_low) or (
            value == self.high and self.includes_high
        )
        return self.low < value < self.high or at_end

    def describe(self, name: str) -> str:
        """As a condition on `name`."""
        if self.low == self.high:
            return f"{name} = {self.low:.10g}"
        before, after = (
            "<=" if closed else "<" for closed in (self.includes_low, self.includes_high)
        )
        return f"{self.low:.10g} {before} {name} {after} {self.high:.10g}"


class Gap(NamedTuple):
    """A box in which an output gets no value, and a point in it."""

    output: str
    region: dict[str, Interval]
    example: dict[str, float]


class GapSearch:
    """The cells of a system's inputs, tested all together or, past `budget`, by sampling."""

    def __init__(
        self, base: RuleBase, evaluate: Callable[[FloatArray], FloatArray], budget: int
    ) -> None:
        self._base, self._evaluate, self._budget = base, evaluate, budget
        self._random = np.random.default_rng(0)
        operators = {name for o in base.outputs for name in (o.and_, o.implication * o.forms_a_set)}
        operators |= {name or "" for rule in base.rules for name in (rule.and_, rule.implication)}
        cutting = bool(operators & _CUTTING)
        negates = any(
            _negates(rule.condition)
            or any("not" in c.hedges + c.strength_hedges for c in rule.conclusions)
            for rule in base.rules
        )
        self._cells = [_cells(variable, negates, cutting) for variable in base.inputs]
        self._places = [np.array([place for _, place in cells]) for cells in self._cells]
        self._whole = [range(len(cells)) for cells in self._cells]
        self.exhaustive = not cutting and math.prod(map(len, self._whole)) <= budget

    def gaps(self) -> list[Gap]:
        """Up to `MOST_GAPS` regions for each output, each grown as far as it will go."""
        cells = self._cells_in(self._whole, self._budget)
        empty, found = self._empty(cells), []
        for position, output in enumerate(self._base.outputs):
            pending = cells[empty[:, position]]
            for _ in range(MOST_GAPS):
                if not len(pending):
                    break
                box = self._grow(pending[0], position)
                found.append(self._gap(output.name, box))
                starts, stops = [span.start for span in box], [span.stop for span in box]
                pending = pending[((pending < starts) | (pending >= stops)).any(axis=1)]
        return found

    def _cells_in(self, box: Sequence[range], budget: int) -> Cells:
        sizes = [len(span) for span in box]
        if math.prod(sizes) > budget:
            offsets = self._random.integers(sizes, size=(budget, len(box)))
        else:
            numbers = np.arange(math.prod(sizes))[:, None]
            offsets = numbers // np.cumprod([1, *sizes[:0:-1]])[::-1] % sizes
        return np.asarray(offsets + np.array([span.start for span in box]), np.intp)

    def _empty(self, cells: Cells) -> NDArray[np.bool_]:
        points = np.column_stack([places[cells[:, i]] for i, places in enumerate(self._places)])
        return np.isnan(self._evaluate(points))

    def _grow(self, cell: Cells, output: int) -> list[range]:
        box = [range(index, index + 1) for index in cell]
        budget = self._budget if self.exhaustive else max(self._budget // 500, 64)
        for axis, whole in enumerate(self._whole):
            for step in (-1, 1):
                while (index := box[axis].start - 1 if step < 0 else box[axis].stop) in whole:
                    slab = [*box[:axis], range(index, index + 1), *box[axis + 1 :]]
                    if not self._empty(self._cells_in(slab, budget))[:, output].all():
                        break
                    box[axis] = range(min(box[axis].start, index), max(box[axis].stop, index + 1))
        return box

    def _gap(self, output: str, box: list[range]) -> Gap:
        region, example = {}, {}
        for variable, cells, span in zip(self._base.inputs, self._cells, box, strict=True):
            region[variable.name] = _joined(cells[span[0]][0], cells[span[-1]][0])
            example[variable.name] = cells[span[len(span) // 2]][1]
        return Gap(output, region, example)


def _negates(condition: Condition) -> bool:
    if isinstance(condition, Is):
        return "not" in condition.hedges
    return isinstance(condition, Not) or any(map(_negates, condition.parts))


def _joined(first: Interval, last: Interval) -> Interval:
    return Interval(first.low, last.high, first.includes_low, last.includes_high)


def _cells(variable: Variable, ones_matter: bool, cutting: bool) -> list[tuple[Interval, float]]:
    """The cells of an input, each with a place inside it."""
    terms = list(variable.terms.values())
    corners = [x for term in terms for x in geometry.corners(term, variable.range)]
    cuts = np.unique([*np.linspace(*variable.range, _EXTRA_CUTS if cutting else 2), *corners])
    places = np.interp(np.arange(2 * len(cuts) - 1) / 2, np.arange(len(cuts)), cuts)
    # Alike cells are merged; a digest of each term's state stands for the whole pattern.
    patterns = np.arange(len(places)) * np.int64(cutting)
    for term, key in zip(
        terms, np.random.default_rng(0).integers(2**40, size=len(terms)), strict=True
    ):
        degrees = term.membership(places)
        patterns += key * ((degrees > 0).astype(int) + ones_matter * (degrees == 1))
    cells = []
    for _, run in groupby(range(len(places)), patterns.__getitem__):
        indices = list(run)
        first, last = indices[0], indices[-1]
        ends = float(cuts[first // 2]), float(cuts[(last + 1) // 2])
        cells.append(
            (Interval(*ends, first % 2 == 0, last % 2 == 0), float(places[(first + last) // 2]))
        )
    return cells
