"""Collects terms as `Shape` records, and evaluates single terms from Python."""

import math
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from cloudfis._checks import FloatArray
from cloudfis._native.compiler import VectorOut, entry
from cloudfis._native.lanes import WIDTH, splat
from cloudfis._native.tables import Layout, floats, load_lanes, store_lanes
from cloudfis.clouds import CloudShape
from cloudfis.clouds.certainty import GAUSSIAN, depth_table, padded
from cloudfis.model.shapes import CLOUD, TRAPEZOID, Shape, grade, level_point

if TYPE_CHECKING:
    from cloudfis.model.terms import ClassicalTerm

Term: TypeAlias = "ClassicalTerm | CloudShape"

_ONE_TERM = Layout(shapes=Shape, numbers=float)
_open = _ONE_TERM.at
_GRADE, _LEFT_POINT, _RIGHT_POINT = range(3)


def straight_sided(kind: int, a: float, b: float, c: float, d: float) -> Shape:
    """A shape that leaves 0 at `a`, is 1 from `b` to `c`, and is back at 0 by `d`."""
    b, c = (a if math.isinf(a) else b), (d if math.isinf(d) else c)
    left, right = (1 / run if run > 0 else math.inf for run in (b - a, d - c))
    return Shape(kind, a, b, c, d, left, right)


def cored(kind: int, b: float, c: float, left: float, right: float, power: float = 1.0) -> Shape:
    """A shape that falls away from its core, `b` to `c`, with these widths."""
    return Shape(kind, b, b, c, c, left, right, power=power)


class ShapeTable:
    """The free-form numbers that a set of shapes refers to: points, programs, cloud tables."""

    def __init__(self) -> None:
        self._blocks: list[Any] = [np.zeros(0)]
        self._length = 0
        self._tables: dict[int, int] = {}

    def append(self, numbers: Any) -> tuple[int, int]:
        """Store a flat run of numbers, and return where it starts and stops."""
        start = self._length
        self._blocks.append(numbers)
        self._length += len(numbers)
        return start, self._length

    def numbers(self) -> FloatArray:
        """All that was stored."""
        return np.concatenate(self._blocks)

    def shape(self, term: Term, origin: float = 0.0, deviate: int = 0) -> Shape:
        """A term's record, with places measured from `origin`.

        A cloud stands for its mean certainty, unless it is given a `deviate` to draw from.
        """
        if isinstance(term, CloudShape):
            shape = self._cloud(term, deviate)
        else:
            shape = term.shape(self, origin)
        if not origin:
            return shape
        a, b, c, d = shape[1:5]
        return Shape(shape.kind, a - origin, b - origin, c - origin, d - origin, *shape[5:])

    def _cloud(self, cloud: CloudShape, deviate: int) -> Shape:
        (b, left, left_he), (c, right, right_he) = cloud.flanks
        if left == left_he == right == right_he == 0:
            return straight_sided(TRAPEZOID, b, b, c, c)
        if deviate:
            return Shape(CLOUD, b, b, c, c, left, right, left_he, right_he, deviate=deviate)
        widths = math.hypot(left, left_he), math.hypot(right, right_he)
        tables = self._table(left, left_he), self._table(right, right_he)
        # A vertical side looks the same through any table, and one table is quicker than two.
        tables = (
            tables[1] if not widths[0] else tables[0],
            tables[0] if not widths[1] else tables[1],
        )
        return Shape(CLOUD, b, b, c, c, *widths, 0.0, 0.0, *tables)

    def _table(self, en: float, he: float) -> int:
        table = depth_table(en, he)
        if table is None:
            return GAUSSIAN
        if id(table) not in self._tables:
            self._tables[id(table)] = self.append(table)[0]
        return self._tables[id(table)]


@entry
def transform(address: int, job: int, values: VectorOut) -> None:
    tables = _open(address)
    shape, zero = tables.shapes[0], splat(0.0)
    for start in range(0, values.size, WIDTH):
        lanes = load_lanes(floats(values), start)
        if job == _GRADE:
            lanes = grade(shape, tables.numbers, lanes, zero)
        else:
            lanes = level_point(shape, tables.numbers, lanes, zero, job == _RIGHT_POINT)
        store_lanes(floats(values), start, lanes)


def _run(term: Term, job: int, values: FloatArray, origin: float = 0.0) -> FloatArray:
    table = ShapeTable()
    packed = _ONE_TERM.pack({"shapes": [table.shape(term, origin)], "numbers": table.numbers()})
    flat = padded(values)
    transform(packed.address, job, flat)
    return flat[: values.size].reshape(values.shape)


def grades(term: Term, x: FloatArray, origin: float = 0.0) -> FloatArray:
    """A term's membership at places measured from `origin`."""
    return _run(term, _GRADE, x, origin)


def level_points(term: Term, level: float) -> tuple[float, float]:
    """Where a single-peaked term falls to `level`, to the left and to the right."""
    depth = np.array(-math.log(level))
    return float(_run(term, _LEFT_POINT, depth)), float(_run(term, _RIGHT_POINT, depth))
