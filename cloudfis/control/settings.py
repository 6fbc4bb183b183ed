"""Checks of the settings that loops, plants and laws share."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeVar

from cloudfis._checks import by_label, number, positive, replaced
from cloudfis.errors import CloudFISError, ModelError, shown, unknown_name
from cloudfis.model.names import checked_name

Value = TypeVar("Value")
Interval = tuple[float, float]
UNBOUNDED = (-math.inf, math.inf)


class Frozen:
    """For frozen dataclasses: edited copies, and a repr that leaves out defaults."""

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return replaced(self, f"setting of {type(self).__name__}:", changes)

    def settings(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        this: Any = self
        fields = sorted(dataclasses.fields(this), key=lambda field: bool(field.kw_only))
        values = ((field, getattr(self, field.name)) for field in fields)
        return {
            field.name: value
            for field, value in values
            if hasattr(value, "shape") or value != field.default
        }

    def __repr__(self) -> str:
        parts = (
            f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value!r}"
            for name, value in self.settings().items()
        )
        return f"{type(self).__name__}({', '.join(parts)})"


def non_negative(what: str, value: Any) -> float:
    """`value` as a finite float from zero up."""
    return number(what, value, least=0)


def speed(what: str, value: Any) -> float:
    """A rate limit, which may be infinite."""
    return positive(what, value, infinite=True)


def interval(what: str, value: Any) -> Interval:
    """`(low, high)` as floats. An end that is None or infinite is open."""
    try:
        ends = [far if end is None else end for end, far in zip(value, UNBOUNDED, strict=True)]
    except (TypeError, ValueError):
        raise ModelError(f"{what} must be (low, high), not {shown(value)}") from None
    low, high = (number(what, end, infinite=True) for end in ends)
    if low > high or low == math.inf or high == -math.inf:
        raise ModelError(f"{what} must run from low to high, not ({low:g}, {high:g})")
    return low, high


def signal_names(what: str, given: Any, stem: str, count: int | None = None) -> tuple[str, ...]:
    """Distinct names, `count` of them if that is given. None gives `stem`, numbered if several."""
    if given is None:
        return (stem,) if count in (None, 1) else tuple(f"{stem}{i + 1}" for i in range(count or 0))
    listed = given if isinstance(given, list | tuple) else [given]
    names = tuple(checked_name(f"each of {what}", name) for name in listed)
    if not names or len(set(names)) < len(names) or count not in (None, len(names)):
        raise ModelError(f"{what} needs {count or 'one or more'} different names, not {names}")
    return names


def per_name(
    what: str,
    value: Any,
    check: Callable[[str, Any], Value],
    names: Sequence[str],
    usual: Sequence[str] | None = None,
) -> dict[str, Value]:
    """A setting for each signal: from a mapping by name, one value for all, or a list in order.

    The last two apply to the `usual` names, which are all of them by default.
    """
    if value is None:
        return {}
    value = by_label(value)
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        for key in value:
            if key not in names:
                raise ModelError(f"{what}: {unknown_name('signal', key, names)}")
        return {key: check(f"{what} of {key!r}", value[key]) for key in names if key in value}
    usual = names if usual is None else usual
    try:
        return dict.fromkeys(usual, check(what, value))
    except CloudFISError:
        if not is_list(value) or len(value) != len(usual):
            raise
        return {name: check(what, each) for name, each in zip(usual, value, strict=True)}


def is_list(value: Any) -> bool:
    """Whether this is a list, a tuple or an array with an axis."""
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def is_whole(ratio: float) -> bool:
    """Whether a ratio of two times is a whole number, apart from rounding."""
    return math.isfinite(ratio) and abs(ratio - round(ratio)) <= 1e-9 * max(ratio, 1)


def first_tick(time: float, dt: float) -> int:
    """The first tick that is not before `time`."""
    ratio = min(time / dt, 1e18)
    return round(ratio) if is_whole(ratio) else math.ceil(ratio)
