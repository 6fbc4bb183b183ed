"""Sensors and actuators, in every row: what lies between a plant and its law at each tick."""

import math

import numpy as np

from cloudfis._native.compiler import Vector, VectorOut, entry
from cloudfis._native.lanemath import clamp
from cloudfis.control.arrays import Block, Table

# A sensor's row. NOISE_SOURCE is its place among the noisy ones. Runs fail beyond the last two.
NOISE, NOISE_SOURCE, QUANTUM, OFFSET, FROZEN, FLOOR, CEILING = range(7)
# An actuator's row.
LOW, HIGH, LONGEST_MOVE, GAIN, STUCK = range(5)


@entry
def sense(
    now: int,
    profiles: Table,
    noise: Block,
    sensors: Table,
    outputs: Table,
    alive: Vector,
    setpoints: VectorOut,
    readings: Table,
) -> int:
    """Take the readings and the setpoints; return how many live outputs are out of bounds.

    Rows that have failed keep their last readings, so their laws go on with harmless numbers.
    """
    runs, lost = noise.shape[2], 0
    for channel in range(sensors.shape[0]):
        setpoints[channel] = profiles[now, channel]
        sensor = sensors[channel]
        for first in range(0, alive.size, runs):
            for run in range(runs):
                row = first + run
                value = outputs[channel, row]
                if not alive[row]:
                    continue
                if not sensor[FLOOR] <= value <= sensor[CEILING]:
                    lost += 1
                elif not sensor[FROZEN]:
                    value += sensor[OFFSET]
                    if sensor[NOISE]:
                        value += sensor[NOISE] * noise[now, int(sensor[NOISE_SOURCE]), run]
                    if sensor[QUANTUM]:
                        value = np.rint(value / sensor[QUANTUM]) * sensor[QUANTUM]
                    readings[channel, row] = value
    return lost


@entry
def actuate(
    now: int,
    slot: int,
    profiles: Table,
    actuators: Table,
    demands: Table,
    received: Table,
    alive: Vector,
    positions: Table,
    inputs: Table,
    outputs: Table,
    measured: Table,
    log: Block,
) -> int:
    """Move the actuators, and fill `log[slot]` unless `slot` is negative.

    A profile's row holds the setpoints and then the loads. The log holds outputs, measurements
    and commands. Returns how many live demands are NaN.
    """
    count, lost = outputs.shape[0], 0
    for channel in range(actuators.shape[0]):
        actuator, load = actuators[channel], profiles[now, count + channel]
        for row in range(alive.size):
            position, wanted = positions[channel, row], received[channel, row]
            lost += alive[row] and math.isnan(demands[channel, row])
            if alive[row] and not actuator[STUCK] and not math.isnan(wanted):
                move = actuator[LONGEST_MOVE]
                reachable = clamp(wanted, position - move, position + move)
                position = clamp(reachable, actuator[LOW], actuator[HIGH])
            positions[channel, row] = position
            inputs[channel, row] = actuator[GAIN] * position + load
            if slot >= 0:
                log[slot, 2 * count + channel, row] = position if alive[row] else math.nan
    for channel in range(count if slot >= 0 else 0):
        for row in range(alive.size):
            log[slot, channel, row] = outputs[channel, row] if alive[row] else math.nan
            log[slot, count + channel, row] = measured[channel, row] if alive[row] else math.nan
    return lost
