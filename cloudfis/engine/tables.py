"""The tables of a plan while they are being filled."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from cloudfis.engine.layout import PLAN
from cloudfis.model import Term
from cloudfis.model.shape_table import ShapeTable
from cloudfis.model.shapes import Shape
from cloudfis.model.twins import DeviateKey


class Tables:
    """Rows for each table of the plan, and the lengths that the work tables need."""

    def __init__(self, deviates: Mapping[DeviateKey, int]) -> None:
        self.rows: dict[str, list[Any]] = {name: [] for name in PLAN.dtypes}
        self.work: dict[str, int] = defaultdict(int, slots=1)
        self.numbers = ShapeTable()
        self._deviates = deviates

    def add(self, table: str, row: Any) -> int:
        """Append a row and return its position."""
        self.rows[table].append(row)
        return len(self.rows[table]) - 1

    def length(self, table: str) -> int:
        """The position that the next row will have."""
        return len(self.rows[table])

    def deviate(self, key: DeviateKey) -> int:
        """The deviate that a term draws from; 0 if it draws none."""
        return self._deviates.get(key, 0)

    def shape(self, term: Term, key: DeviateKey, origin: float = 0.0) -> Shape:
        """A term's record, drawing from its deviate if it has one."""
        return self.numbers.shape(term, origin, self.deviate(key))

    def reserve(self, table: str, count: int = 1) -> int:
        """Lengthen a work table, and return the first new position."""
        self.work[table] += count
        return self.work[table] - count

    def need(self, count: int, *tables: str) -> None:
        """Make work tables that all stages share at least this long."""
        for table in tables:
            self.work[table] = max(self.work[table], count)
