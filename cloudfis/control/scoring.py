"""Metrics, accumulated a block of ticks at a time so that memory does not grow with the run."""

import math
from collections.abc import Sequence

import numpy as np

from cloudfis._checks import FloatArray
from cloudfis._native.compiler import Integers, Vector, entry
from cloudfis.control.arrays import Block, Table

METRICS = (
    *("iae", "ise", "itae", "overshoot", "rise_time", "settling_time", "steady_error"),
    *("effort", "travel"),
)
_SETTLED_WITHIN = 0.02
_IAE, _ISE, _ITAE, _OVERSHOOT, _RISE, _SETTLING, _STEADY = range(7)
# Of the step being watched. _SIZE is zero when there is none, and _BEGUN is the tick of its 10%.
_SETPOINT, _BASE, _SIZE, _START, _BEGUN, _RISING, _THIS_RISE, _HAS_STEPS = range(7, 15)
_EFFORT, _TRAVEL, _POSITION = range(3)


class Scores:
    """Running metrics of every row."""

    def __init__(
        self,
        controlled: Sequence[int],
        operating: Sequence[float],
        rows: int,
        dt: float,
        ticks: int,
    ) -> None:
        self._controlled, self._operating = np.array(controlled, np.int64), np.array(operating)
        self._errors = np.zeros((len(controlled), _HAS_STEPS + 1, rows))
        self._moves = np.zeros((len(operating), 3, rows))
        self._dt, self._ticks, self._tail = dt, ticks, max(ticks // 10, 1)

    def add(self, first: int, log: FloatArray, setpoints: FloatArray, upsets: FloatArray) -> None:
        """Take in the ticks from `first` on. `upsets` is 1 where a load steps or a fault begins."""
        tail = self._ticks - self._tail
        _add_errors(first, tail, self._dt, log, setpoints, upsets, self._controlled, self._errors)
        _add_moves(first, self._dt, log, self._operating, self._moves)

    def totals(self, failed: FloatArray) -> tuple[FloatArray, FloatArray]:
        """`(outputs, 7, rows)` and `(inputs, 2, rows)` tables, in the order of `METRICS`."""
        errors = self._errors[:, : _STEADY + 1].copy()
        errors[:, _RISE] = np.maximum(errors[:, _RISE], self._errors[:, _THIS_RISE])
        errors[:, _STEADY] = np.abs(errors[:, _STEADY]) / self._tail
        stepless = self._errors[:, _HAS_STEPS, None] == 0
        np.copyto(errors[:, _OVERSHOOT:_STEADY], math.nan, where=stepless)
        return np.where(failed, math.inf, errors), np.where(failed, math.inf, self._moves[:, :2])


def combined(errors: FloatArray, moves: FloatArray) -> dict[str, FloatArray]:
    """Each metric of each row: the worst step metrics of the outputs, and the sums of the rest."""
    table = np.concatenate([errors.sum(axis=0), moves.sum(axis=0)])
    table[_OVERSHOOT:_STEADY] = np.fmax.reduce(errors[:, _OVERSHOOT:_STEADY], axis=0)
    return dict(zip(METRICS, table, strict=True))


@entry
def _add_errors(
    first: int,
    tail: int,
    dt: float,
    log: Block,
    setpoints: Table,
    upsets: Vector,
    controlled: Integers,
    scores: Block,
) -> None:
    for index in range(controlled.size):
        channel, s = controlled[index], scores[index]
        for slot in range(log.shape[0]):
            tick, setpoint = first + slot, setpoints[slot, channel]
            for row in range(log.shape[2]):
                error = setpoint - log[slot, channel, row]
                s[_IAE, row] += abs(error) * dt
                s[_ISE, row] += error * error * dt
                s[_ITAE, row] += tick * dt * abs(error) * dt
                s[_STEADY, row] += error if tick >= tail else 0.0
                if tick == 0 or setpoint != s[_SETPOINT, row]:
                    # A step is measured from the last level that was held, so a ramp is one step.
                    if tick == 0:
                        s[_BASE, row] = log[slot, channel, row]
                    elif tick > s[_START, row] + 1:
                        s[_BASE, row] = s[_SETPOINT, row]
                    s[_RISE, row] = max(s[_RISE, row], s[_THIS_RISE, row])
                    s[_SETPOINT, row], s[_SIZE, row] = setpoint, setpoint - s[_BASE, row]
                    s[_START, row], s[_BEGUN, row], s[_RISING, row] = tick, -1.0, 1.0
                    continue
                if upsets[slot]:
                    s[_SIZE, row] = 0.0
                if not s[_SIZE, row]:
                    continue
                left, elapsed = error / s[_SIZE, row], (tick + 1 - s[_START, row]) * dt
                s[_HAS_STEPS, row] = 1.0
                s[_OVERSHOOT, row] = max(s[_OVERSHOOT, row], -100 * left)
                if abs(left) > _SETTLED_WITHIN:
                    s[_SETTLING, row] = max(s[_SETTLING, row], elapsed)
                if s[_RISING, row]:
                    if left <= 0.9 and s[_BEGUN, row] < 0:
                        s[_BEGUN, row] = tick
                    s[_RISING, row] = left > 0.1
                    s[_THIS_RISE, row] = elapsed if left > 0.1 else (tick - s[_BEGUN, row]) * dt


@entry
def _add_moves(first: int, dt: float, log: Block, operating: Vector, scores: Block) -> None:
    for index in range(operating.size):
        channel, s = log.shape[1] - operating.size + index, scores[index]
        for slot in range(log.shape[0]):
            for row in range(log.shape[2]):
                position = log[slot, channel, row]
                s[_EFFORT, row] += (position - operating[index]) ** 2 * dt
                s[_TRAVEL, row] += abs(position - s[_POSITION, row]) if first + slot else 0.0
                s[_POSITION, row] = position
