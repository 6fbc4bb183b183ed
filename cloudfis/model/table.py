"""Rules written as a table of two inputs."""

import re
from collections.abc import Iterable, Sequence

from cloudfis.errors import CloudFISError, RuleError
from cloudfis.model.names import QUOTED, find_name, unquote
from cloudfis.model.rules import And, Conclusion, Is, Rule
from cloudfis.model.variable import Variable

_CELL = re.compile(rf"""{QUOTED}|#.*|[^\s|,;#]+""")
_RULING = re.compile(r"[\s|:+=-]*(--|==)[\s|:+=-]*")
_NO_RULE = ("-", ".", "_")


def rule_table(
    rows: Variable, columns: Variable, output: Variable, table: str | Iterable[Sequence[str | None]]
) -> list[Rule]:
    """One rule for each cell: `if rows is .. and columns is .. then output is <cell>`.

    The table lists terms in their declared order, top to bottom and left to right, unless it has
    a row of column labels and a label on each row. A `-` (or None) leaves a cell without a rule.
    Spaces, commas or bars separate cells, so a Markdown table works.

    Examples
    --------
    >>> e, de, u = (Variable.uniform(name, (-1, 1), ["N", "P"]) for name in ("e", "de", "u"))
    >>> print(rule_table(e, de, u, [["N", None], [None, "P"]])[1])
    if e is P and de is P then u is P
    """
    grid = _cells(table) if isinstance(table, str) else [list(row) for row in table]
    try:
        row_terms, column_terms, grid = _labels(rows, columns, grid)
        return [
            Rule(
                And((Is(rows.name, row_term), Is(columns.name, column_term))),
                (Conclusion(output.name, output.term_name(cell)),),
            )
            for row_term, cells in zip(row_terms, grid, strict=True)
            for column_term, cell in zip(column_terms, cells, strict=True)
            if cell is not None and (cell in output.terms or cell not in _NO_RULE)
        ]
    except CloudFISError as error:
        raise RuleError(f"rule table of {output.name!r}: {error}") from None


def _cells(table: str) -> list[list[str | None]]:
    lines = (line for line in table.splitlines() if not _RULING.fullmatch(line))
    grid = ([cell for cell in _CELL.findall(line) if cell[0] != "#"] for line in lines)
    return [[unquote(c) if re.fullmatch(QUOTED, c) else c for c in row] for row in grid if row]


def _labels(
    rows: Variable, columns: Variable, grid: list[list[str | None]]
) -> tuple[list[str], list[str], list[list[str | None]]]:
    """The terms of the rows and of the columns, and the cells alone."""
    height, width = len(rows.terms), len(columns.terms)
    if len(grid) == height and all(len(row) == width for row in grid):
        return list(rows.terms), list(columns.terms), grid
    body = grid[1:]
    labelled = body and all(row and find_name(str(row[0]), rows.terms) for row in body)
    if labelled and len({len(row) for row in body}) == 1:
        count = len(body[0]) - 1
        whole = len(body) == height and count == width
        # Only a whole table is taken as labelled: a part could be a plain one with a cell missing.
        if whole and len(grid[0]) >= count:
            row_terms = [rows.term_name(str(row[0])) for row in body]
            column_terms = [columns.term_name(str(label)) for label in grid[0][-count:]]
            if len(set(row_terms)) < len(body) or len(set(column_terms)) < count:
                raise RuleError(f"a label repeats among {row_terms} or {column_terms}")
            return row_terms, column_terms, [row[1:] for row in body]
    raise RuleError(
        f"expected {height} rows (for {rows.name!r}) of {width} cells (for {columns.name!r}), "
        f"with or without labels, but the rows have {[len(row) for row in grid][:30]} cells"
    )
