"""Clusters from a similarity matrix.

Squaring the matrix by max-min composition until it settles gives the same answer as single
linkage, which takes quadratic time.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cloudfis import limits
from cloudfis._checks import FloatArray, float_array, number, whole_number
from cloudfis.errors import InputError

_ROUNDING = 1e-12


class Clustering:
    """The tree of clusters of a symmetric matrix of similarities, none above 1.

    Attributes
    ----------
    objects
        The names of the rows; their numbers by default.
    linkage
        SciPy's linkage matrix, whose heights are 1 minus the similarity.
    """

    def __init__(self, similarity: ArrayLike, objects: Sequence[Any] | None = None) -> None:
        from scipy.cluster.hierarchy import linkage
        from scipy.spatial.distance import squareform

        matrix = float_array("similarities", similarity)
        if matrix.ndim != 2 or not 0 < len(matrix) == matrix.shape[1]:
            raise InputError(f"similarities must be a square matrix, not of shape {matrix.shape}")
        limits.HESITANT_OBJECTS.check(len(matrix))
        if not -np.inf < matrix.min() <= matrix.max() <= 1 + _ROUNDING:
            raise InputError(
                f"similarities must be finite and at most 1, not {matrix.min()} to {matrix.max()}"
            )
        # A few rows at a time, since the whole difference could take gigabytes.
        blocks = (slice(start, start + 256) for start in range(0, len(matrix), 256))
        asymmetry = max(np.abs(matrix[rows] - matrix[:, rows].T).max() for rows in blocks)
        if asymmetry > 1e-9 or matrix.diagonal().min() < 1 - 1e-9:
            raise InputError("similarities must be symmetric, with 1 on the diagonal")
        self.objects = tuple(range(len(matrix)) if objects is None else objects)
        if len(self.objects) != len(matrix):
            raise InputError(f"there are {len(matrix)} rows but {len(self.objects)} names")
        gaps = np.maximum(1 - squareform(matrix, checks=False), 0)
        self.linkage: FloatArray = linkage(gaps, "single") if gaps.size else np.empty((0, 4))

    @property
    def levels(self) -> FloatArray:
        """The similarity at each merge, highest first."""
        return 1 - self.linkage[:, 2]

    def closure(self) -> FloatArray:
        """The max-min transitive closure: the level at which each two objects join."""
        from scipy.cluster.hierarchy import cophenet
        from scipy.spatial.distance import squareform

        if not self.linkage.size:
            return np.ones((1, 1))
        return np.asarray(1 - squareform(cophenet(self.linkage)))

    def cut(self, alpha: float) -> list[list[Any]]:
        """The alpha-cut: the clusters within which the closure is at least `alpha`."""
        alpha = number("alpha", alpha, error=InputError)
        return self.split(len(self.objects) - int((self.levels >= alpha - _ROUNDING).sum()))

    def split(self, count: int) -> list[list[Any]]:
        """Exactly `count` clusters, in the order of their first objects."""
        size = len(self.objects)
        if whole_number("the number of clusters", count, least=1) > size:
            raise InputError(f"{size} objects cannot make {count} clusters")
        roots = list(range(2 * size - 1))
        for merge in reversed(range(size - count)):
            first, second = map(int, self.linkage[merge, :2])
            roots[first] = roots[second] = roots[size + merge]
        clusters: dict[int, list[Any]] = {}
        for root, name in zip(roots, self.objects, strict=False):
            clusters.setdefault(root, []).append(name)
        return list(clusters.values())


def transitive_closure(similarity: ArrayLike) -> FloatArray:
    """The smallest max-min transitive matrix that is nowhere below this one."""
    return Clustering(similarity).closure()


def alpha_cut(similarity: ArrayLike, alpha: float) -> list[list[int]]:
    """The rows' numbers, in clusters within which the closure is at least `alpha`."""
    return Clustering(similarity).cut(alpha)
