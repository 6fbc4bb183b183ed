"""Models that are linear in their *weights* once their other *parameters* are fixed.

All that is trained here has that form, so the trainers are written once, against `Model`.
"""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import lapack

from cloudfis._checks import FloatArray
from cloudfis.learn.premises import Indices

INTERCEPT, SHARED_SLOPES, OWN_CONSTANTS, OWN_SLOPES = range(4)
"""The groups of weights. The intercept is never shrunk."""

_CHUNK_VALUES = 1_000_000
_MOST_LEFT_OUT = 5000
_PLAIN_RIDGES = np.logspace(-8, 5, 53)
# Ridges are per row, so that the normal equations stay solvable at any size.
_LEAST_RIDGE, _MOST_RIDGE, _START_RIDGE = 1e-13, 1e4, 1e-3


class Rows(NamedTuple):
    """Standardised data."""

    x: FloatArray  # (inputs, rows)
    y: FloatArray  # (rows, outputs)

    def take(self, which: Indices | slice) -> "Rows":
        """Some of the rows."""
        return Rows(np.ascontiguousarray(self.x[:, which]), self.y[which])


class Pass(NamedTuple):
    """A model at fixed parameters and rows: it predicts `offset + design.T @ weights`.

    Outputs share one design and each has a column of weights, or else the design has an entry
    for each output of each row.
    """

    design: FloatArray
    jacobian: Callable[[FloatArray], FloatArray]  # Weights -> (their columns, parameters, entries).
    offset: FloatArray | float = 0.0

    def targets(self, y: FloatArray) -> FloatArray:
        """What the design has to match."""
        return (y - self.offset).reshape(self.design.shape[1], -1)

    def errors(self, y: FloatArray, weights: FloatArray) -> FloatArray:
        """Targets minus predictions."""
        return self.targets(y) - self.design.T @ weights


class Model(Protocol):
    """What a trainer needs."""

    @property
    def start(self) -> FloatArray:
        """The parameters before training."""

    @property
    def bounds(self) -> tuple[FloatArray, FloatArray]:
        """The least and greatest parameters."""

    @property
    def groups(self) -> Indices:
        """A number for each weight. Those of one group share a ridge."""

    def at(self, parameters: FloatArray, x: FloatArray) -> Pass:
        """The model at these parameters and rows."""


class State(NamedTuple):
    """A model's numbers at some point of training."""

    parameters: FloatArray
    weights: FloatArray
    error: float  # Root mean square, over the training rows.


class Sweep:
    """A model at fixed parameters over all rows, in chunks that bound the memory."""

    def __init__(self, model: Model, parameters: FloatArray, rows: Rows) -> None:
        self.model, self.parameters, self.rows = model, parameters, rows
        width = len(model.groups) + len(parameters) * rows.y.shape[1]
        self._chunk = max(256, _CHUNK_VALUES // max(width, 1))
        self._only = model.at(parameters, rows.x) if len(rows.y) <= self._chunk else None

    def __iter__(self) -> Iterator[tuple[Pass, FloatArray]]:
        if self._only is not None:
            yield self._only, self.rows.y
            return
        for start in range(0, len(self.rows.y), self._chunk):
            x, y = self.rows.take(slice(start, start + self._chunk))
            yield self.model.at(self.parameters, x), y

    def errors(self, weights: FloatArray) -> FloatArray:
        """Targets minus predictions, as `(rows, outputs)`."""
        return np.concatenate([part.errors(y, weights).reshape(y.shape) for part, y in self])

    def downhill(self, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Minus the gradient of half the squared error, in the parameters and in the weights."""
        by_parameter, by_weight = np.zeros(len(self.parameters)), np.zeros_like(weights)
        for part, y in self:
            errors = part.errors(y, weights)
            by_parameter += (part.jacobian(weights) @ errors.T[:, :, None]).sum(axis=(0, 2))
            by_weight += part.design @ errors
        return by_parameter, by_weight

    @functools.cached_property
    def moments(self) -> tuple[FloatArray, FloatArray, float]:
        """Design times design, design times targets, and targets times targets."""
        gram = cross = squares = np.zeros(())
        for part, y in self:
            targets = part.targets(y)
            gram = gram + part.design @ part.design.T
            cross = cross + part.design @ targets
            squares = squares + np.vdot(targets, targets)
        return gram, cross, float(squares)


class Ridge:
    """The weights that minimise squared error plus `ridges * weights²`."""

    def __init__(self, sweep: Sweep, ridges: FloatArray) -> None:
        gram, cross, total = sweep.moments
        self.sweep, self.count = sweep, sweep.rows.y.size
        self.ridges = np.maximum(ridges, _LEAST_RIDGE * len(sweep.rows.y))
        self.root = inverse_root(gram + np.diag(self.ridges))
        self.weights = self.root.T @ (self.root @ cross)
        self.penalty = float(self.ridges @ (self.weights**2).sum(axis=1))
        if total - np.vdot(self.weights, cross) > 1e-6 * total:
            squares = total - np.vdot(self.weights, cross) - self.penalty
        else:  # A fit this close would be lost in the rounding of the line above.
            squares = np.sum(sweep.errors(self.weights) ** 2)
        self.squares = max(float(squares), 1e-30)

    @classmethod
    def of(cls, sweep: Sweep, ridge: float | None, rounds: int = 6) -> "Ridge":
        """With the given ridge, or those that the data supports."""
        groups = sweep.model.groups
        if ridge is not None:
            return cls(sweep, (groups != INTERCEPT) * ridge)
        if groups.max(initial=0) == SHARED_SLOPES:
            return cls(sweep, (groups != INTERCEPT) * _plain_ridge(sweep.rows))
        fit = cls(sweep, (groups != INTERCEPT) * _START_RIDGE * len(sweep.rows.y))
        for _ in range(rounds):
            fit = fit.adapted()
        return fit

    @property
    def state(self) -> State:
        """The parameters with these weights."""
        return State(self.sweep.parameters, self.weights, (self.squares / self.count) ** 0.5)

    @functools.cached_property
    def _determined(self) -> FloatArray:
        """For each weight, from 0 to 1, how far the data sets it rather than the ridge."""
        return np.asarray(np.maximum(1 - self.ridges * (self.root**2).sum(axis=0), 0.0))

    def noise(self, spent: float = 0.0) -> float:
        """The variance of the noise, if the parameters use up `spent` degrees of freedom."""
        spent += self._determined.sum() * self.weights.shape[1]
        return self.squares / max(self.count - spent, 0.1 * self.count)

    def adapted(self, spent: float = 0.0) -> "Ridge":
        """The fit after one step of MacKay's update, toward the ridges of greatest evidence."""
        groups, rows = self.sweep.model.groups, len(self.sweep.rows.y)
        determined = np.bincount(groups, self._determined) * self.weights.shape[1]
        sizes = np.bincount(groups, (self.weights**2).sum(axis=1))
        ridges = self.noise(spent) * (determined + 1e-12) / (sizes + 1e-30)
        return Ridge(self.sweep, (groups != INTERCEPT) * ridges.clip(0, _MOST_RIDGE * rows)[groups])

    def surprise(self) -> float:
        """Minus twice the log evidence, up to a constant: lower is a better model."""
        volume = -2 * np.log(self.root.diagonal()).sum() - np.log(self.ridges).sum()
        misfit = self.count * np.log(self.squares + self.penalty)
        return float(misfit + volume * self.weights.shape[1])


def _plain_ridge(rows: Rows) -> float:
    """For a single plane: the ridge of least leave-one-out error, as ridge regression takes."""
    x, y = rows.take(slice(None, None, 1 + len(rows.y) // _MOST_LEFT_OUT))
    # The same choice as RidgeCV, whose overhead would be most of a small fit.
    bases, sizes, _ = np.linalg.svd(x.T - x.mean(axis=1), full_matrices=False)
    y = y - y.mean(axis=0)
    kept = sizes**2 / (sizes**2 + _PLAIN_RIDGES[:, None])
    errors = y - bases @ (kept[:, :, None] * (bases.T @ y))
    free = np.maximum(1 - 1 / len(y) - kept @ bases.T**2, 1e-12)
    return float(_PLAIN_RIDGES[((errors / free[:, :, None]) ** 2).sum(axis=(1, 2)).argmin()])


def inverse_root(matrix: FloatArray) -> FloatArray:
    """The lower-triangular `L` with `L.T @ L` the inverse of a positive semi-definite matrix."""
    if not matrix.size:
        return matrix
    factor, failed = lapack.dpotrf(matrix, lower=True)
    lift = 1e-15 * matrix.diagonal().max() + 1e-300
    while failed and np.isfinite(lift := lift * 10):  # Rounding has left it just short of definite.
        factor, failed = lapack.dpotrf(matrix + lift * np.eye(len(matrix)), lower=True)
    return np.asarray(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0])
