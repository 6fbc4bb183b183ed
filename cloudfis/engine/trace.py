"""Runs one row, and reads what the kernels worked out on the way."""

import contextlib
import math
from typing import NamedTuple

from cloudfis._checks import FloatArray
from cloudfis.engine.batch import Batch
from cloudfis.engine.lower import Program
from cloudfis.engine.lower_rules import Claim
from cloudfis.errors import NoRuleFiredError


class Firing(NamedTuple):
    """A conclusion that fired."""

    claim: Claim
    strength: float
    share: float  # Of its output's total strength; it survives where strengths underflow.
    value: float | None


class Trace(NamedTuple):
    """Inputs as saturated, the degree of each input term in order, what fired, and the outputs."""

    inputs: list[float]
    degrees: list[float]
    firings: list[Firing]
    outputs: list[float]


def trace(program: Program, point: FloatArray) -> Trace:
    """The working for one row. An output that gets no value is NaN."""
    # One row runs on this thread, so the working is left in this thread's buffer.
    with contextlib.suppress(NoRuleFiredError):
        Batch([program]).run(point[None])
    base, work = program.base, program.per_thread.work
    firings = []
    for output, first in program.plan["stages"][["output", "first_leaf"]].tolist():
        span = slice(first, first + work["fired_counts"]["value"][output])
        strengths, shift = work["strengths"][span, 0].tolist(), work["shifts"][output, 0]
        total, forms_a_set = sum(strengths), base.outputs[output].forms_a_set
        for (leaf, consequent), scaled in zip(work["fired"][span].tolist(), strengths, strict=True):
            if scaled > 0:
                value = None if forms_a_set else float(work["conclusions"][consequent])
                strength = scaled * math.exp(-shift)
                firings.append(Firing(program.claims[leaf], strength, scaled / total, value))
    values = work["values"][:, 0].tolist()
    degrees = work["slots"][1 : 1 + len(program.plan["terms"]), 0].tolist()
    return Trace(values[: len(base.inputs)], degrees, firings, values[-len(base.outputs) :])
