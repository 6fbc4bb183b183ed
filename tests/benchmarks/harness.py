"""Timing and reporting for the benchmarks."""

import re
import timeit
from pathlib import Path
from typing import NamedTuple


class Result(NamedTuple):
    """A measured figure and the bound that it should meet."""

    name: str
    value: float
    unit: str = "x"
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    @property
    def met(self):
        return not (
            (self.at_least is not None and self.value < self.at_least)
            or (self.at_most is not None and self.value > self.at_most)
        )

    def __str__(self):
        bounds = {"≥": self.at_least, "≤": self.at_most}
        target = " ".join(
            f"{sign} {bound:g}" for sign, bound in bounds.items() if bound is not None
        )
        verdict = "" if self.met else " MISSED"
        value = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.3g}"
        return f"| {self.name} | {value} {self.unit} | {target}{verdict} | {self.detail} |"


def seconds(*functions, rounds=7, least=0.03):
    """The best wall time of one call of each function, taking turns so that drift hits all."""
    timers, counts = [timeit.Timer(function) for function in functions], []
    for timer in timers:
        timer.timeit(1)
        counts.append(max(1, int(least / max(timer.timeit(1), 1e-6))))
    times = [
        [timer.timeit(count) / count for timer, count in zip(timers, counts, strict=True)]
        for _ in range(rounds)
    ]
    best = [min(column) for column in zip(*times, strict=True)]
    return best[0] if len(best) == 1 else best


def memory_bytes(field):
    """This process's "VmRSS" now, or its peak "VmHWM", which a child does not inherit."""
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def duration(value):
    """Seconds in a readable unit."""
    for scale, unit in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")):
        if value >= scale:
            return f"{value / scale:.3g} {unit}"
    return f"{value * 1e9:.3g} ns"
