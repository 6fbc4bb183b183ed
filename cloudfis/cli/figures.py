"""Figures that commands write to files."""

import io
from pathlib import Path
from typing import Any

from cloudfis.errors import FormatError, unknown_name


def new_figure(width: float, height: float) -> Any:
    """A figure, in inches, that needs no display."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def save_figure(figure: Any, path: Path) -> None:
    """Write a figure in the format that the suffix names, and say where."""
    from cloudfis.formats.files import write_atomic

    suffixes = (".png", ".svg", ".pdf", ".jpg")
    if path.suffix.lower() not in suffixes:
        raise FormatError(unknown_name("kind of figure", path.suffix, suffixes))
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix[1:].lower(), dpi=130)
    write_atomic(path, content.getvalue())
    print(f"wrote {path.resolve()}")
