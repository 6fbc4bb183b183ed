"""The normal cloud."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from cloudfis._checks import FloatArray, Seed, generator, number
from cloudfis.clouds.backward import first_absolute_moment
from cloudfis.clouds.generators import CloudShape, Flank, drop_count


@dataclass(frozen=True)
class Cloud(CloudShape):
    """A Gaussian whose width is uncertain: `w ~ N(en, he²)`, used as `|w|`.

    Parameters
    ----------
    ex
        Expectation: the centre.
    en
        Entropy: the typical width. May be zero.
    he
        Hyper-entropy: the standard deviation of the width. Zero gives a plain Gaussian.

    Examples
    --------
    >>> x, mu = Cloud(20, 3, 0.3).drops(1500, rng=0)
    >>> round(float(Cloud(20, 3, 0.3).membership(23)), 4)
    0.6005
    """

    ex: float
    en: float
    he: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "ex", number("a cloud's Ex", self.ex))
        object.__setattr__(self, "en", number("a cloud's En", self.en, least=0))
        object.__setattr__(self, "he", number("a cloud's He", self.he, least=0))

    @property
    def flanks(self) -> tuple[Flank, Flank]:
        flank = Flank(self.ex, self.en, self.he)
        return flank, flank

    def with_flanks(self, left: Flank, right: Flank) -> Self:
        return type(self)(*left)

    def drops(self, count: int, rng: Seed = None) -> tuple[FloatArray, FloatArray]:
        """The forward generator: `count` values and their certainties."""
        count = drop_count(count)
        random = generator(rng)
        # In place: the arithmetic would otherwise cost as much as the drawing.
        values, reach = random.normal(self.en, self.he, count), random.standard_normal(count)
        np.abs(values, out=values)
        values *= reach
        values += self.ex
        reach *= reach
        reach *= -0.5
        return values, np.exp(reach, out=reach)

    @classmethod
    def fit(cls, x: ArrayLike, mu: ArrayLike | None = None, method: str | None = None) -> Self:
        """The backward generator: the cloud that these drops came from."""
        return cls(*first_absolute_moment(np.asarray(x, dtype=float)))
