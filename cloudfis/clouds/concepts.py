"""New concepts from old: synthesis, floating clouds and scales. These are reconstructions."""

import math

import numpy as np

from cloudfis import limits
from cloudfis._checks import number, whole_number
from cloudfis.clouds.cloud import Cloud, checked_cloud
from cloudfis.clouds.similarity import hidden_widths
from cloudfis.errors import ModelError

_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


def synthesize(a: Cloud, b: Cloud) -> Cloud:
    """The broader concept "a or b", which has the area under the higher expectation curve.

    Each cloud counts by its own part of that area, so a cloud joined with itself is unchanged.

    Examples
    --------
    >>> synthesize(Cloud(0, 1, 0.25), Cloud(100, 3, 0.5))
    Cloud(ex=75.0, en=4.0, he=0.4375)
    """
    a, b = checked_cloud(a), checked_cloud(b)
    hidden = hidden_widths(a.ex - b.ex, a.en, b.en)
    first, second = a.en - hidden[0], b.en - hidden[1]
    share = second / (first + second) if first + second else 0.5
    return Cloud(a.ex + share * (b.ex - a.ex), first + second, a.he + share * (b.he - a.he))


def floating_cloud(a: Cloud, b: Cloud, ex: float) -> Cloud:
    """The concept at `ex` between two others, with En and He interpolated."""
    a, b, ex = checked_cloud(a), checked_cloud(b), number("ex", ex)
    if not min(a.ex, b.ex) <= ex <= max(a.ex, b.ex):
        raise ModelError(f"ex must lie between {a.ex:g} and {b.ex:g}, not at {ex:g}")
    share = (ex - a.ex) / (b.ex - a.ex) if a.ex != b.ex else 0.5
    return Cloud(ex, a.en + share * (b.en - a.en), a.he + share * (b.he - a.he))


def golden_section(low: float, high: float, count: int = 5, he: float = 0.0) -> list[Cloud]:
    """A scale of an odd number of grades, finest in the middle, where He is `he`.

    From one grade to the next one out, the spacing, En and He all grow by the golden ratio.

    Examples
    --------
    >>> [round(cloud.ex, 3) for cloud in golden_section(0, 1)]
    [0.0, 0.309, 0.5, 0.691, 1.0]
    """
    whole = Cloud.from_interval(low, high, he)
    if whole_number("the number of grades", count, least=3, error=ModelError) % 2 == 0:
        raise ModelError(f"a golden-section scale has an odd number of grades, not {count}")
    limits.CONCEPTS.check(count)
    growth = _GOLDEN_RATIO ** np.abs(np.arange(count) - count // 2)
    outward = np.cumsum(growth[count // 2 + 1 :])
    unit = 3 * whole.en / outward[-1]
    centres = whole.ex + unit * np.concatenate([-outward[::-1], [0], outward])
    centres[[0, -1]] = low, high
    return [Cloud(ex, unit * g / 3, whole.he * g) for ex, g in zip(centres, growth, strict=True)]
