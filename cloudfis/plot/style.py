"""The look that all plots share."""

from typing import Any

from matplotlib.axes import Axes

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GRAY = "#666666"
SEQUENTIAL, DIVERGING = "viridis", "RdBu_r"


def color(index: int) -> str:
    """The palette's colours, round and round."""
    return COLORS[index % len(COLORS)]


def axes(ax: Axes | None, **subplot: Any) -> Axes:
    """The given axes, or those of a new figure."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(7, 4.2), layout="constrained").add_subplot(**subplot)
    return ax


def literal(name: object) -> str:
    """A user's name as a label: dollar signs are not mathematics, nor is "_" a cue to hide it."""
    text = str(name).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def tidy(ax: Axes) -> Axes:
    """A light grid and no box."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25, linewidth=0.6)
    return ax
