"""Fast, exact fuzzy controllers whose terms may be clouds.

Names load on first use, so that importing the package, and starting a command, is quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from cloudfis.errors import CloudFISError

__version__ = "0.1.0"

if TYPE_CHECKING:
    from cloudfis.clouds import Cloud, HalfCloud, TrapezoidCloud
    from cloudfis.formats import from_skfuzzy, load, save, to_skfuzzy
    from cloudfis.model import (
        Bell,
        Gaussian,
        Linear,
        Output,
        Points,
        Ramp,
        Sigmoid,
        Singleton,
        Trapezoid,
        Triangle,
        Variable,
        rule_table,
    )
    from cloudfis.system import FuzzySystem, mamdani, sugeno, tsukamoto

__all__ = [
    "Bell",
    "Cloud",
    "CloudFISError",
    "FuzzySystem",
    "Gaussian",
    "HalfCloud",
    "Linear",
    "Output",
    "Points",
    "Ramp",
    "Sigmoid",
    "Singleton",
    "Trapezoid",
    "TrapezoidCloud",
    "Triangle",
    "Variable",
    "from_skfuzzy",
    "load",
    "mamdani",
    "rule_table",
    "save",
    "sugeno",
    "to_skfuzzy",
    "tsukamoto",
]

_HOMES = ("clouds", "model", "system", "formats")
_PACKAGES = (*_HOMES, "control", "hesitant", "learn", "limits", "plot", "studies")


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return importlib.import_module(f"{__name__}.{name}")
    if name in __all__:
        for home in map(__getattr__, _HOMES):
            if hasattr(home, name):
                globals()[name] = getattr(home, name)
                return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *_PACKAGES})
