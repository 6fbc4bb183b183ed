"""A law that is stepped by hand."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from cloudfis._checks import FloatArray, Seed, by_label, float_array, number, positive
from cloudfis.control.laws.base import Runner, Steppable, Wiring
from cloudfis.control.laws.paired import driven_by
from cloudfis.control.runs import Runs
from cloudfis.control.settings import per_name
from cloudfis.errors import InputError, ModelError, shown, unknown_name


class Running:
    """The state of a law, from its `start`. It runs the same code as a loop does.

    It can be copied or pickled only before its first step.

    Attributes
    ----------
    reads, drives
        The names of the values that `step` takes and gives.
    """

    def __init__(self, law: Steppable, dt: float, command: Any, rng: Seed) -> None:
        self.dt, self._ticks = positive("dt", dt), 0
        parts = law.parts()
        own = {key: part.measures or key or "measured" for key, part in parts.items()}
        reads = (name or own[key] for key, part in parts.items() for name in part.watched())
        driven = {key: driven_by(part, key, None) for key, part in parts.items()}
        self.reads = tuple(dict.fromkeys(reads))
        self.drives = tuple(name for names in driven.values() for name in names)
        self._setpoints = np.zeros(len(self.reads))
        measured, commands = np.zeros((len(self.reads), 1)), np.empty((len(self.drives), 1))
        self._measured, self._commands = measured[:, 0], commands[:, 0]
        start = per_name("command", command, number, self.drives)
        self._commands[:] = [start.get(name, math.nan) for name in self.drives]
        runs = Runs.of(1, rng)
        self._origin = law, self.dt, start, runs.seed
        self._needs_setpoint: set[str] = set()
        self._runners: list[tuple[Runner, tuple[str, ...]]] = []
        for key, part in parts.items():
            rows = {name: commands[self.drives.index(name)] for name in driven[key]}
            wiring = Wiring(
                self.dt,
                runs,
                self.reads,
                self._needs_setpoint,
                own[key],
                self._setpoints,
                measured,
                rows,
            )
            self._runners.append((part.runner([part], wiring), driven[key]))

    def step(self, setpoint: Any, measured: Any) -> Any:
        """The command for this tick.

        If the law reads several outputs, each argument is a mapping by name or a list in the order
        of `reads`; outputs whose error it never uses need no setpoint. If it drives several
        inputs, the result is a dict. None counts as a bad reading.
        """
        self._fill("setpoint", self._setpoints, setpoint, self._needs_setpoint)
        self._fill("measured", self._measured, measured, self.reads)
        for runner, _ in self._runners:
            runner.step(self._ticks * self.dt)
        self._ticks += 1
        commands = self._commands.tolist()
        if math.isnan(sum(commands)):
            lost = self.drives[int(np.isnan(commands).argmax())]
            raise next(runner for runner, names in self._runners if lost in names).explain(0)
        return commands[0] if len(commands) == 1 else dict(zip(self.drives, commands, strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        # The runners close over their arrays, so a copy of them would step this law, not itself.
        if self._ticks:
            raise ModelError("a law that has been stepped cannot be copied; start it again")
        return Running, self._origin

    def _fill(self, what: str, target: FloatArray, given: Any, needed: Any) -> None:
        if isinstance(given, float) and len(target) == 1:
            target[0] = given
            return
        if isinstance(given := by_label(given), Mapping):
            for name in needed:
                if name not in given:
                    raise InputError(f"{what}: {unknown_name('key', name, map(str, given))}")
            given = [given.get(name, 0.0) for name in self.reads]
        try:
            values = float_array(what, given).ravel()
            if len(values) != len(target) and (what == "measured" or len(values) != 1):
                raise ValueError
        except ValueError:
            raise InputError(
                f"{what} needs a number for each of {self.reads}, not {shown(given)}"
            ) from None
        target[:] = values
