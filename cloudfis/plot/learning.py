"""How a learner's error fell."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cloudfis.errors import InputError, shown
from cloudfis.plot import style


def learning_curve(model: Any, *, ax: Axes | None = None) -> Axes:
    """The error of a fitted learner in each epoch, on its training rows and on held-out ones."""
    history = getattr(model, "history_", None)
    if history is None:
        raise InputError(f"{shown(model)} has no learning curve: it has not been trained in epochs")
    ax = style.axes(ax)
    curves = {"training rows": history.training, "held-out rows": history.held_out}
    for index, (label, errors) in enumerate(curves.items()):
        if len(errors):
            marker = "." if len(errors) <= 60 else ""
            ax.plot(errors, color=style.color(index), marker=marker, label=label)
    ax.axvline(history.kept_epoch, color=style.GRAY, linestyle=":", label="model kept")
    errors = np.concatenate([*curves.values()])
    if 0 < 10 * np.nanmin(errors) < np.nanmax(errors):
        ax.set_yscale("log")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="epoch", ylabel="root mean square error")
    ax.legend(frameon=False)
    return style.tidy(ax)
