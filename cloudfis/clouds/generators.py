"""The forward and conditional generators, for any cloud made of a core and two flanks."""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from cloudfis import limits
from cloudfis._checks import FloatArray, Seed, choice, float_array, generator, whole_number
from cloudfis.clouds.certainty import depth_and_slope, mean_width
from cloudfis.errors import InputError

_SIDES = {"left": -1.0, "right": 1.0}


class Flank(NamedTuple):
    """One side of a cloud: where it leaves the core (infinite if it never does), and its width."""

    edge: float
    en: float
    he: float

    def widths(self, deviates: FloatArray | float) -> Any:
        """The widths that these standard normal numbers stand for."""
        return np.abs(self.en + self.he * deviates)


class CloudShape(ABC):
    """What whole, half and trapezoid clouds share.

    A drop draws one standard normal number, which sets the width of both flanks.
    """

    @property
    @abstractmethod
    def flanks(self) -> tuple[Flank, Flank]:
        """The left flank and the right one."""

    @abstractmethod
    def with_flanks(self, left: Flank, right: Flank) -> Self:
        """A cloud of the same kind with these flanks."""

    def drops(self, count: int, rng: Seed = None) -> tuple[FloatArray, FloatArray]:
        """The forward generator: `count` values and their certainties.

        Drops fall on each flank, and on a finite core, in proportion to its area. A half cloud's
        all fall on its open side.
        """
        count = drop_count(count)
        random = generator(rng)
        left, right = self.flanks
        deviates, reach = random.standard_normal(count), np.abs(random.standard_normal(count))
        core = right.edge - left.edge if math.isfinite(right.edge - left.edge) else 0.0
        left_area, right_area = (
            math.sqrt(math.pi / 2) * max(mean_width(flank.en, flank.he), 1e-300)
            if math.isfinite(flank.edge)
            else 0.0
            for flank in (left, right)
        )
        place = random.random(count) * (left_area + core + right_area)
        on_left, on_right = place < left_area, place >= left_area + core
        values = np.select(
            [on_left, on_right],
            [
                left.edge - left.widths(deviates) * reach,
                right.edge + right.widths(deviates) * reach,
            ],
            left.edge + (place - left_area),
        )
        return values, np.where(on_left | on_right, np.exp(-0.5 * reach**2), 1.0)

    def certainty(self, x: ArrayLike, rng: Seed = None) -> Any:
        """The X-conditional generator: one random certainty for each value of `x`."""
        values = checked_values(x)
        deviates = generator(rng).standard_normal(values.shape)
        left, right = self.flanks
        distance = _beyond(left.edge, values, left.widths(deviates))
        distance += _beyond(values, right.edge, right.widths(deviates))
        return np.exp(-depth_and_slope(distance, 1.0, 0.0)[0])

    def values(self, mu: ArrayLike, rng: Seed = None, *, side: str | None = None) -> Any:
        """The Y-conditional generator: one random value for each certainty in (0, 1].

        `side` is "left" or "right". By default each value takes a random side, or a half cloud's
        open one.
        """
        certainties = float_array("certainties", mu)
        outside = certainties[~((certainties > 0) & (certainties <= 1))]
        if outside.size:
            raise InputError(f"a certainty must be above 0 and at most 1, not {outside[0]}")
        random = generator(rng)
        deviates = random.standard_normal(certainties.shape)
        left, right = self.flanks
        open_sides = [s for s, f in zip(_SIDES, self.flanks, strict=True) if math.isfinite(f.edge)]
        sides = open_sides if side is None else [choice("side", side, open_sides)]
        signs = random.choice([_SIDES[name] for name in sides], certainties.shape)
        reach = np.sqrt(-2 * np.log(certainties))
        return np.where(
            signs < 0,
            left.edge - left.widths(deviates) * reach,
            right.edge + right.widths(deviates) * reach,
        )[()]

    def membership(self, x: ArrayLike) -> Any:
        """The mean certainty `E[mu(x)]`, which is what a plain call of a system uses."""
        values = checked_values(x)
        left, right = self.flanks
        before = _beyond(left.edge, values, math.hypot(left.en, left.he))
        after = _beyond(values, right.edge, math.hypot(right.en, right.he))
        if left[1:] == right[1:]:
            return np.exp(-depth_and_slope(before + after, left.en, left.he)[0])
        depth = depth_and_slope(before, left.en, left.he)[0]
        return np.exp(-depth - depth_and_slope(after, right.en, right.he)[0])

    def expectation_curve(self, x: ArrayLike) -> Any:
        """The certainty at the width En."""
        return self.classical().membership(x)

    def envelopes(self, x: ArrayLike) -> tuple[Any, Any]:
        """The inner and outer curves, of widths En ∓ 3He, which enclose 99.73% of the drops.

        The inner one shrinks to the core once He reaches En / 3.
        """
        inner = self.with_flanks(*(Flank(f.edge, max(f.en - 3 * f.he, 0), 0) for f in self.flanks))
        return inner.membership(x), self.at_deviate(3.0).membership(x)

    def at_deviate(self, deviate: float) -> Self:
        """The classical term (`He` = 0) whose widths are `|En + He * deviate|`."""
        return self.with_flanks(*(Flank(f.edge, float(f.widths(deviate)), 0) for f in self.flanks))

    def classical(self) -> Self:
        """The same cloud with `He` = 0."""
        return self.at_deviate(0.0)

    def with_he_ratio(self, he_ratio: float) -> Self:
        """The same cloud with `He = he_ratio * En`."""
        return self.with_flanks(*(f._replace(he=he_ratio * f.en) for f in self.flanks))


def drop_count(count: int, values_each: int = 1) -> int:
    """A valid number of drops, within the limit."""
    count = whole_number("the number of drops", count)
    limits.DROPS.check(count * values_each)
    return count


def checked_values(x: ArrayLike) -> FloatArray:
    """`x` as floats with no NaN among them."""
    values = float_array("x", x)
    if np.isnan(values).any():
        raise InputError(f"x is NaN at position {np.flatnonzero(np.isnan(values))[0]}")
    return values


def _beyond(far: Any, near: Any, width: Any) -> FloatArray:
    """By how many widths `far` exceeds `near`; zero where it does not."""
    with np.errstate(all="ignore"):
        return np.where(far > near, (far - near) / width, 0.0)
