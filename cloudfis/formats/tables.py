"""Tables of data: CSV files as people save them, and CSV files that spreadsheets open safely."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cloudfis import limits
from cloudfis._checks import FloatArray
from cloudfis.errors import FormatError, InputError, shown, unknown_name
from cloudfis.formats.files import PathLike, read_text, write_atomic
from cloudfis.formats.table_layout import Layout, find_layout
from cloudfis.formats.table_numbers import MISSING, looks_numeric, proven_marks, readings, settle
from cloudfis.model.names import find_name

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_PLAIN_NUMBERS = {np.dtype(np.float64), np.dtype(np.int64)}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_FENCE = re.compile(r"\n```\s*\Z")


def read_table(path: PathLike, numeric: Iterable[str] | None = None) -> "pd.DataFrame":
    """The table in a CSV file, in any encoding and with any usual separator or decimal mark.

    Titles, comments, blank rows and a row of units are skipped. Columns of numbers are numeric,
    other columns are text, and missing cells are NaN. Without a header, the columns are named
    `column1`, `column2`..., and `frame.attrs["header"]` is False. Given `numeric`, columns with
    other names stay text, as typed.
    """
    text = read_text(path, limits.TABLE_BYTES)
    try:
        return _parse(text, numeric)
    except FormatError as error:
        raise FormatError(f"{path}: {error}") from None


def numeric_columns(frame: "pd.DataFrame", names: Sequence[str], source: object) -> FloatArray:
    """The named columns, in any letter case, as a `(rows, names)` array of finite numbers.

    An error starts with `source`, and names the column, the row and the cell.
    """
    import pandas as pd

    result = np.empty((len(frame), len(names)))
    columns = dict.fromkeys(frame.columns)
    for position, word in enumerate(names):
        name = find_name(word.strip(), columns)
        if name is None:
            message = unknown_name("column", word, columns).replace("unknown", "no", 1)
            raise InputError(f"{source}: {message}")
        result[:, position] = pd.to_numeric(frame[name], errors="coerce")
        for row in np.flatnonzero(~np.isfinite(result[:, position]))[:1]:
            cell = frame[name].iloc[row]
            fault = "is empty" if pd.isna(cell) else f"holds {shown(str(cell))}, not a number"
            raise InputError(f"{source}: column {name!r}, data row {row + 1} {fault}")
    return result


def table_text(frame: "pd.DataFrame") -> str:
    """A table as CSV, without its index. Text that a spreadsheet would run gets a leading `'`."""
    safe = frame.rename(columns=_inert)
    if frame.shape[1] and set(frame.dtypes) <= _PLAIN_NUMBERS and frame.notna().all(axis=None):
        # Numbers need no quoting, which is half of what the general writer costs.
        cells = (map(repr, column.tolist()) for _, column in frame.items())
        rows = "\n".join([*map(",".join, zip(*cells, strict=True)), ""])
        return str(safe.head(0).to_csv(index=False, lineterminator="\n")) + rows
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufmM":
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(_inert))
    return str(safe.to_csv(index=False, lineterminator="\n"))


def write_table(frame: "pd.DataFrame", path: PathLike) -> None:
    """Save `table_text(frame)` atomically, marked as UTF-8 where spreadsheets need that."""
    if Path(path).suffix.lower() in _WORKBOOKS:
        raise FormatError(f"{path}: tables are written as CSV; name a .csv file")
    text = table_text(frame)
    write_atomic(path, text if text.isascii() else f"\ufeff{text}")


def _inert(cell: Any) -> Any:
    runs = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{cell}" if runs and not looks_numeric(cell) else cell


def _as_typed(cell: str) -> str:
    """Undoes `_inert`, and drops padding."""
    cell = cell.strip()
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell


def _parse(text: str, numeric: Iterable[str] | None) -> "pd.DataFrame":
    import pandas as pd

    if "\0" in text:
        raise FormatError("it is not a text table; save it as CSV")
    if "```" in text[-100:]:
        text = _FENCE.sub("", text)
    layout = find_layout(text)
    names = _column_names(layout)
    wanted = set(names)
    if numeric is not None and layout.names is not None:
        wanted = {find_name(word.strip(), dict.fromkeys(names)) or word for word in numeric}
    body = "".join(text.split("\n", layout.skipped_lines)[layout.skipped_lines :])
    mark = _decimal_mark(body, layout.separator)
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            frame = pd.read_csv(
                io.StringIO("\n" * layout.skipped_lines + body),  # Keeps line numbers right.
                sep=r"\s+" if layout.separator == " " else layout.separator,
                names=names,
                index_col=False,
                dtype={name: str for name in names if name not in wanted},
                decimal=mark,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=list(MISSING),
                low_memory=False,
            )
    except pd.errors.ParserWarning:
        raise FormatError("its first row of data has more cells than there are columns") from None
    except (ValueError, OverflowError) as error:
        raise FormatError(str(error).rpartition("C error: ")[2].strip()) from None
    _read_text_columns(frame, wanted, mark, layout.separator)
    header = [*(layout.names or []), *[""] * layout.width]
    unused = [n for n, given in zip(names, header, strict=False) if not given]
    frame = frame.drop(columns=[name for name in unused if frame[name].isna().all()])
    frame = frame.dropna(how="all").reset_index(drop=True)
    if frame.empty:
        raise FormatError(f"it has no rows of data below {shown(layout.names)}")
    frame.attrs["header"] = layout.names is not None
    return frame


def _decimal_mark(body: str, separator: str) -> str:
    """A comma, if a cell that is a number has one that parts no thousands. Text has no say."""
    if separator == "," or "," not in body:
        return "."
    digits = r"\d+" if separator == ";" else r"(?:\d{1,2}|\d{4,})"
    edge = rf"[\n{separator}]"
    cell = rf"""{edge}[ "]{{0,40}}+[-+−(]?[\d.'’ \xa0\u202f]{{0,40}},{digits}(?:[eE][-+]?\d+)?"""
    return "," if re.search(rf"""{cell}[-)"]*+ *?{edge}""", f"\n{body}\n") else "."


def _column_names(layout: Layout) -> list[str]:
    given = [*(layout.names or []), *[""] * layout.width][: layout.width]
    limits.TABLE_COLUMNS.check(layout.width)
    names = [_as_typed(name) or f"column{index}" for index, name in enumerate(given, 1)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise FormatError(f"{count} columns are named {shown(name)}; give each its own name")
    return names


def _read_text_columns(frame: "pd.DataFrame", wanted: set[str], mark: str, separator: str) -> None:
    """Tidy the columns that pandas left as text, and convert those that are numbers after all."""
    texts = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
    if not texts:
        return
    found = {}
    for name in texts:
        cells = {cell: _as_typed(str(cell)) for cell in frame[name].dropna().unique()}
        frame[name] = frame[name].map({k: v for k, v in cells.items() if v not in MISSING})
        distinct = set(cells.values()) - MISSING
        numbers = {c: r for c in distinct if (r := readings(c))} if name in wanted else {}
        if numbers and 2 * len(numbers) >= len(distinct):
            found[name] = numbers, distinct
    in_file = proven_marks(cell for numbers, _ in found.values() for cell in numbers.values())
    if (frame.select_dtypes("float") % 1 > 0).any(axis=None) and not in_file:
        in_file = {mark}
    if separator == ";" and not in_file:
        in_file = {mark}
    for name, (numbers, distinct) in found.items():
        marks = proven_marks(numbers.values()) or in_file
        try:
            values = {cell: settle(cell, numbers[cell], marks) for cell in sorted(numbers)}
        except FormatError as error:
            raise FormatError(f"column {name!r}: {error}") from None
        if len(numbers) == len(distinct):
            frame[name] = frame[name].map(values).astype(float)
        elif "," in marks:  # So that whoever wants numbers finds only the true offenders.
            plain = {cell: repr(values[cell]) if cell in values else cell for cell in distinct}
            frame[name] = frame[name].map(plain)
