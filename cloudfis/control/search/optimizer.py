"""The `cma` package, without the plotting and statistics that are nine tenths of its import.

Of cma itself, that disables only the plotting shortcuts in `cma.s`, unless it was imported before.
"""

import functools
import importlib
import sys
import threading
import warnings
from typing import Any

_OPTIONAL = ("matplotlib", "matplotlib.pyplot", "scipy.stats")
_LOCK = threading.Lock()


class _Hider:
    """An import hook for which, in this thread alone, cma's optional packages do not exist."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        if name in _OPTIONAL and threading.get_ident() == self._thread:
            raise ModuleNotFoundError(name, name=name)


def cma_strategy(*arguments: Any) -> Any:
    """A `cma.CMAEvolutionStrategy`."""
    with _LOCK:
        module = _cma()
    return module.CMAEvolutionStrategy(*arguments)


@functools.cache
def _cma() -> Any:
    hider = _Hider()
    sys.meta_path = [hider, *sys.meta_path]
    try:
        with warnings.catch_warnings(action="ignore"):
            return importlib.import_module("cma")
    finally:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not hider]
