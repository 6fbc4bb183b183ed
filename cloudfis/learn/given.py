"""Any existing system as a model to train, moving only the parameters that are named.

The system may use every shape, operator and defuzzifier, so its values come from the engine and
its derivatives from differences. Sugeno constants and slopes are weights, solved exactly.
"""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from cloudfis import limits
from cloudfis._checks import FloatArray
from cloudfis.clouds import CloudShape
from cloudfis.errors import InputError, ModelError, shown, unknown_name
from cloudfis.learn.data import Columns
from cloudfis.learn.probes import term_shares
from cloudfis.learn.separable import OWN_CONSTANTS, OWN_SLOPES, Pass
from cloudfis.model import Linear, Output, Term, Variable
from cloudfis.model.rules import propositions
from cloudfis.system import FuzzySystem

_SIZES = ("en", "he", "sigma", "width", "slope")
_START_HE_RATIO = 0.1
_DIFFERENCE = 1e-6
_FARTHEST_MOVE, _MOST_SCALING = 4.0, math.log(10)
_MISFIT = 1e6


class _Knob(NamedTuple):
    """One number of one term."""

    variable: Variable
    term: str
    field: str
    start: float
    column: int | None = None  # The input that a coefficient multiplies.

    @property
    def owner(self) -> tuple[str, str]:
        """The names of its variable and term."""
        return self.variable.name, self.term

    @property
    def is_size(self) -> bool:
        """Sizes move by factors, so they keep their sign."""
        return _is_size(self.field)

    @property
    def labels(self) -> list[str]:
        """The names that select this number; the first three end in its field."""
        variable, term = self.variable.name, f"{self.variable.name}.{self.term}"
        side = "outputs" if isinstance(self.variable, Output) else "inputs"
        return [
            self.field,
            f"{variable}.{self.field}",
            f"{term}.{self.field}",
            side,
            variable,
            term,
        ]


class GivenSystem:
    """A `Model` whose parameters and weights are changes to a system, so that zero is no change."""

    def __init__(self, system: FuzzySystem, tune: Sequence[str] | None) -> None:
        self._system = system
        knobs = _chosen([*_knobs(system)], tune)
        limits.TRAINED.check(len(knobs), "tune")
        read = {part.variable for rule in system.rules for part in propositions(rule.condition)}
        linear = {output.name for output in system.outputs if _is_linear(output)} - read
        if not all(map(_is_plain, system.outputs)):
            linear = set()
        self._weights = [knob for knob in knobs if knob.variable.name in linear]
        self._knobs = [knob for knob in knobs if knob.variable.name not in linear]
        self._free_constants = {k.owner for k in self._weights if k.field == "constant"}
        self.tuned_planes = {knob.variable.name for knob in self._weights}
        self.inputs, self.outputs = _columns(system.inputs), _columns(system.outputs)
        self.start = np.zeros(len(self._knobs))
        reach = np.array([_MOST_SCALING if k.is_size else _FARTHEST_MOVE for k in self._knobs])
        self.bounds = -reach, reach
        self.groups = np.array(
            [OWN_CONSTANTS if k.column is None else OWN_SLOPES for k in self._weights], np.intp
        )

    def units(self, parameters: FloatArray) -> FloatArray:
        """How far each number moves, in its own units, for a unit of its parameter."""
        moves = zip(self._knobs, parameters, strict=True)
        return np.array(
            [abs(k.start) * math.exp(p) if k.is_size else self._unit(k) for k, p in moves]
        )

    def system(self, parameters: FloatArray, weights: FloatArray | None = None) -> FuzzySystem:
        """The system after these changes."""
        return self._system.with_terms(self._terms(parameters, weights))

    def at(self, parameters: FloatArray, x: FloatArray) -> Pass:
        X = x.T * self.inputs.scales + self.inputs.means
        design = np.zeros((len(self._weights), len(X), len(self._system.outputs)))

        def values(system: FuzzySystem) -> FloatArray:
            return self.outputs.standardized(system.evaluate(X))

        def jacobian(weights: FloatArray) -> FloatArray:
            here = values(self.system(parameters, weights))
            slopes = np.zeros((1, len(parameters), here.size))
            for index, step in enumerate(_DIFFERENCE * np.eye(len(parameters))):
                try:
                    there = values(self.system(parameters + step, weights))
                except (InputError, ModelError):
                    continue
                slopes[0, index] = (there - here).ravel() / _DIFFERENCE
            return slopes

        try:
            system = self.system(parameters)
            offset = values(system)
            self._fill_design(system, X, design)
        except (InputError, ModelError):
            if not parameters.any():
                raise
            # The step broke a term, or opened a gap between terms: make the trainer turn back.
            offset = np.full(design.shape[1:], _MISFIT)
        return Pass(design.reshape(len(design), offset.size), jacobian, offset)

    def _fill_design(self, system: FuzzySystem, X: FloatArray, design: FloatArray) -> None:
        seen = [
            np.clip(x, *v.range) if v.saturate else x
            for v, x in zip(system.inputs, X.T, strict=True)
        ]
        for position, output in enumerate(system.outputs):
            if output.name in self.tuned_planes:
                shares = dict(zip(output.terms, term_shares(system, output, X), strict=True))
                for row, knob in zip(design, self._weights, strict=True):
                    if knob.variable.name == output.name:
                        factor = 1 if knob.column is None else seen[knob.column] - self._pivot(knob)
                        unit = self._unit(knob) / self.outputs.scales[position]
                        row[:, position] = shares[knob.term] * factor * unit

    def _unit(self, knob: _Knob) -> float:
        per_input = 1.0 if knob.column is None else self.inputs.scales[knob.column]
        return float(_scale(knob.variable) / per_input)

    def _pivot(self, knob: _Knob) -> float:
        """Where a plane tilts: mid-range if its constant can make up for that, else at zero."""
        tilts = knob.column is not None and knob.owner in self._free_constants
        return float(self.inputs.means[knob.column]) if tilts else 0.0

    def _terms(
        self, parameters: FloatArray, weights: FloatArray | None
    ) -> dict[str, dict[str, Any]]:
        moves = [*zip(self._knobs, parameters.tolist(), strict=True)]
        if weights is not None:
            moves += zip(self._weights, weights.ravel().tolist(), strict=True)
        changed: dict[str, dict[str, Any]] = {}
        for (name, term), group in itertools.groupby(moves, lambda move: move[0].owner):
            own = [*group]
            changed.setdefault(name, {})[term] = self._moved(own[0][0].variable.terms[term], own)
        return changed

    def _moved(self, term: Any, moves: list[tuple[_Knob, float]]) -> Any:
        if isinstance(term, float):
            return term + moves[0][1] * self._unit(moves[0][0])
        if isinstance(term, Linear):
            slopes, constant = list(term.slopes(self._system.input_names)), term.constant
            for knob, move in moves:
                change = move * self._unit(knob)
                if knob.column is None:
                    constant += change
                else:
                    slopes[knob.column] += change
                    constant -= change * self._pivot(knob)
            return Linear(slopes, constant, term.residual)
        fields = {
            knob.field: knob.start * math.exp(move)
            if knob.is_size
            else knob.start + move * self._unit(knob)
            for knob, move in moves
        }
        return dataclasses.replace(term, **_in_order(term, fields))


def _knobs(system: FuzzySystem) -> Iterator[_Knob]:
    for variable in (*system.inputs, *system.outputs):
        for name, term in variable.terms.items():
            if isinstance(term, float | Linear):
                yield _Knob(
                    variable, name, "constant", term.constant if isinstance(term, Linear) else term
                )
            if isinstance(term, Linear):
                for column, slope in enumerate(term.slopes(system.input_names)):
                    yield _Knob(variable, name, "coefficients", slope, column)
            elif isinstance(term, Term):
                numbers = _numbers(term)
                # A vertical side stays put: the error jumps as it passes a row, and has no slope.
                places = [value for field, value in numbers.items() if not _is_size(field)]
                feet = [numbers.get("left"), numbers.get("right")]
                for field, value in numbers.items():
                    if _is_size(field) or value not in feet or places.count(value) == 1:
                        yield _Knob(variable, name, field, value)


def _is_size(field: str) -> bool:
    return any(word in _SIZES for word in field.split("_"))


def _numbers(term: Any) -> dict[str, float]:
    return {
        field: value
        for field, value in vars(term).items()
        if isinstance(value, float) and math.isfinite(value) and field != "height"
    }


def _chosen(knobs: list[_Knob], tune: Sequence[str] | None) -> list[_Knob]:
    names = ["inputs", "outputs"] if tune is None else [tune] if isinstance(tune, str) else [*tune]
    valid = dict.fromkeys(label for knob in knobs for label in knob.labels)
    for name in names if tune is not None else ():
        if name not in valid:
            raise ModelError(f"tune: {unknown_name('parameter', name, valid)}")
    chosen = []
    for knob in knobs:
        term = knob.variable.terms[knob.term]
        # A He of zero could never grow by factors. It is given a start if it was asked for itself.
        is_he = isinstance(term, CloudShape) and knob.field.startswith("he")
        if is_he and not knob.start and set(knob.labels[:3]) & set(names):
            knob = knob._replace(start=_START_HE_RATIO * getattr(term, "en" + knob.field[2:]))
        if set(knob.labels) & set(names) and (knob.start or not knob.is_size):
            chosen.append(knob)
    if not chosen:
        raise ModelError(f"tune={shown(tune)} names nothing that can move")
    return chosen


def _in_order(term: Any, fields: dict[str, float]) -> dict[str, float]:
    """The new fields, held so that the term's places do not pass each other."""
    numbers = _numbers(term)
    places = [name for name in numbers if not _is_size(name)]
    places.sort(key=numbers.__getitem__)
    reached = -math.inf
    for at, name in enumerate(places):
        if name in fields:
            fixed = [numbers[later] for later in places[at:] if later not in fields]
            fields[name] = min([max(fields[name], reached), *fixed])
        reached = fields.get(name, numbers[name])
    return fields


def _is_plain(output: Output) -> bool:
    """Whether no term of it is a formula, which might read another output."""
    return all(isinstance(term, float | Linear | Term) for term in output.terms.values())


def _is_linear(output: Output) -> bool:
    return (
        (output.kind, output.defuzzifier) == ("sugeno", "weighted_average")
        and not output.clip
        and all(isinstance(term, float | Linear) for term in output.terms.values())
    )


def _scale(variable: Variable) -> float:
    """About the standard deviation of values spread over the range."""
    return (variable.range[1] - variable.range[0]) / 4 or 1.0


def _columns(variables: Sequence[Variable]) -> Columns:
    return Columns(
        [variable.name for variable in variables],
        [variable.range for variable in variables],
        np.array([sum(variable.range) / 2 for variable in variables]),
        np.array([*map(_scale, variables)]),
        np.arange(len(variables)),
    )
