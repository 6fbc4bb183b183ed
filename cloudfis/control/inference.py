"""Runs fuzzy systems tick after tick, on arrays that stay in place."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from cloudfis import limits
from cloudfis._checks import FloatArray, choice
from cloudfis.control.runs import Runs
from cloudfis.engine import Batch
from cloudfis.errors import ModelError, shown, unknown_name
from cloudfis.model import Output, Variable
from cloudfis.system import FuzzySystem


class SkfuzzyController:
    """A scikit-fuzzy controller, which a law evaluates by scikit-fuzzy itself, one run at a time.

    Laws wrap a `ControlSystem` or its simulation in this themselves; do it yourself to give the
    order of the `inputs`, which is otherwise that of their first use in the rules.
    `cloudfis.from_skfuzzy` makes a system that is thousands of times faster.
    """

    def __init__(self, controller: Any, inputs: Sequence[str] | None = None) -> None:
        self.control_system = system = getattr(controller, "ctrl", controller)
        found = {each.label: _range_of(each) for each in system.antecedents}
        for name in inputs or ():
            if name not in found:
                raise ModelError(unknown_name("input", name, found))
        self.input_names = tuple(dict.fromkeys([*(inputs or ()), *found]))
        self.inputs = tuple(Variable(name, found[name], {}) for name in self.input_names)
        self.outputs = tuple(Output(each.label, _range_of(each), {}) for each in system.consequents)
        self.output_names = tuple(output.name for output in self.outputs)

    def bind(self, x: FloatArray, result: FloatArray) -> Callable[[], None]:
        """A call that fills `result` from the rows of `x`, with NaN where no rule fires."""
        from skfuzzy.control import ControlSystemSimulation

        # scikit-fuzzy keeps inputs on the control system, so each user needs a copy.
        simulation = ControlSystemSimulation(copy.deepcopy(self.control_system), cache=False)

        def run() -> None:
            for row, values in enumerate(x.tolist()):
                simulation.inputs(dict(zip(self.input_names, values, strict=True)))
                simulation.output.clear()
                simulation.compute()
                result[row] = [simulation.output.get(name, math.nan) for name in self.output_names]

        return run


def _range_of(variable: Any) -> tuple[float, float]:
    return float(variable.universe.min()), float(variable.universe.max())


System: TypeAlias = FuzzySystem | SkfuzzyController


def is_system(given: Any) -> bool:
    """Whether this is a rule base of ours or of scikit-fuzzy's."""
    return isinstance(given, System) or hasattr(getattr(given, "ctrl", given), "antecedents")


def checked_system(given: Any) -> System:
    """A `FuzzySystem`, or a wrapped scikit-fuzzy controller."""
    if not is_system(given):
        raise ModelError(f"expected a FuzzySystem or a scikit-fuzzy controller, not {shown(given)}")
    return given if isinstance(given, System) else SkfuzzyController(given)


def checked_drops(drops: Any) -> str | None:
    """None, "step" or "run"."""
    return None if drops is None else choice("drops setting", drops, ("step", "run"))


class Inference:
    """One system for all rows, or one for each candidate. `run` fills `outputs` from `inputs`.

    Where no rule fires, an output holds its last value or takes its default, if it asks for that
    and `patched` is true. Otherwise it is NaN.
    """

    def __init__(
        self,
        systems: Sequence[System],
        drops: str | None,
        runs: Runs,
        purpose: str,
        patched: bool = True,
    ) -> None:
        first = systems[0]
        self.inputs = np.zeros((len(first.inputs), runs.rows))
        self.outputs = np.zeros((len(first.outputs), runs.rows))
        self.run: Callable[[], None]
        defaults = [math.nan if out.default is None else out.default for out in first.outputs]
        holds = [output.hold for output in first.outputs]
        if isinstance(first, SkfuzzyController):
            self.run = first.bind(self.inputs.T, self.outputs.T)
            return
        distinct = systems[:1] if all(system is first for system in systems) else systems
        batch = Batch(
            [s.program(drawn=bool(drops)) for s in distinct if isinstance(s, FuzzySystem)]
        )
        limits.SIMULATION_VALUES.check(3 * batch.deviates * runs.rows, "the drops")
        deviates = np.zeros((batch.deviates, runs.candidates, len(runs.numbers)))
        by_engine = patched and not any(holds) and not np.isnan(defaults).any()
        self.run = batch.bind(
            self.inputs.T,
            deviates.reshape(batch.deviates, runs.rows).T,
            self.outputs.T,
            None if by_engine else math.nan,
        )
        if batch.deviates:
            self._draw(deviates, runs, purpose, drops == "step")
        if patched and not by_engine and (any(holds) or not np.isnan(defaults).all()):
            self._patch(np.array(defaults), np.array(holds))

    def _draw(self, deviates: FloatArray, runs: Runs, purpose: str, again: bool) -> None:
        infer, draws = self.run, runs.draws(f"drops of {purpose}", len(deviates))
        if not again:
            deviates[:] = draws.take(1)[0, :, None]
            return
        supply = iter(draws)

        def run() -> None:
            deviates[:] = next(supply)[:, None]
            infer()

        self.run = run

    def _patch(self, defaults: FloatArray, holds: Any) -> None:
        infer, outputs = self.run, self.outputs
        spare = np.repeat(defaults[:, None], outputs.shape[1], axis=1)

        def run() -> None:
            infer()
            np.copyto(outputs, spare, where=np.isnan(outputs))
            np.copyto(spare, outputs, where=holds[:, None])

        self.run = run
