"""Chooses a law's knobs by name, and makes the law for a point of the search."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from cloudfis import limits
from cloudfis._checks import FloatArray
from cloudfis.control.laws.base import Law, Steppable
from cloudfis.control.laws.pid import GAINS, FuzzyPID, Gains, GainSchedule
from cloudfis.control.laws.wired import Wired
from cloudfis.control.search.rule_base import Knob, RuleBaseKnobs
from cloudfis.errors import ModelError, shown, unknown_name
from cloudfis.system import FuzzySystem

USUAL_GROUPS = ("gains", "centers", "en", "consequents")
_ALIASES = {"centres": "centers", "widths": "en"}
_LOG_STEP, _LARGEST_LOG, _SPAN_FACTOR = 0.5, 14.0, 5.0


class Space:
    """The chosen knobs of a law. Those tied by symmetry share a coordinate."""

    def __init__(
        self, law: Steppable, chosen: Any, symmetric: bool, dt: float, duration: float
    ) -> None:
        self._law = law
        self._parts = [_PartKnobs(part, dt, duration) for part in law.parts().values()]
        labels = {
            (at, knob): _labels(key, knob)
            for at, key in enumerate(law.parts())
            for knob in self._parts[at].knobs()
        }
        wanted = _wanted(chosen, {label for each in labels.values() for label in each})
        self.names: list[str] = []
        self._coordinates: dict[tuple[int, Knob], tuple[int, float]] = {}
        gains: list[bool] = []
        keys = list(law.parts())
        for (at, knob), own in labels.items():
            if (at, knob) in self._coordinates or not own & wanted:
                continue
            rule_base, is_gain = self._parts[at].rule_base, knob.group in ("gains", "")
            if symmetric and rule_base and not is_gain:
                twin, sign = rule_base.mirror(knob)
                if twin == knob and sign < 0:
                    continue
                if (at, twin) in labels:
                    self._coordinates[at, twin] = len(gains), sign
            self._coordinates[at, knob] = len(gains), 1.0
            self.names.append(f"{keys[at]}.{knob.name}" if keys[at] else knob.name)
            gains.append(is_gain and knob.field != "error_span")  # That stretches the rule base.
        limits.TUNED_PARAMETERS.check(len(gains))
        self.is_gain = np.array(gains, dtype=bool)

    def law_at(self, point: FloatArray) -> Steppable:
        """The law with each knob turned by its coordinate. The origin is the law as given."""
        values = point.tolist()
        turns: list[dict[Knob, float]] = [{} for _ in self._parts]
        for (at, knob), (index, sign) in self._coordinates.items():
            if values[index]:
                turns[at][knob] = sign * values[index]
        return self._law.with_parts(list(map(_PartKnobs.law_at, self._parts, turns)))


def _labels(key: str | None, knob: Knob) -> set[str]:
    """Every name by which a knob can be chosen."""
    variable = knob.variable
    own = {knob.name, knob.group, variable, f"{variable}.{knob.group}", f"{variable}.{knob.term}"}
    if knob.field == "center":  # An output's centres are its consequents, and answer to both.
        own.add(f"{variable}.centers")
    own = {label for label in own if label and label[0] != "." and label[-1] != "."}
    own |= {f"{key}.{label}" for label in own} if key else set()
    return {label.casefold() for label in own} | ({"all"} if knob.group else set())


def _wanted(chosen: Any, valid: set[str]) -> set[str]:
    if chosen is None:
        return set(USUAL_GROUPS)
    words = [chosen] if isinstance(chosen, str) else chosen
    if not isinstance(words, Sequence) or not all(isinstance(word, str) for word in words):
        raise ModelError(f"parameters must be a list of names, not {shown(chosen)}")
    wanted = set()
    for word in words:
        owner, dot, last = word.casefold().rpartition(".")
        label = word.casefold()
        label = label if label in valid else owner + dot + _ALIASES.get(last, last)
        if label not in valid:
            raise ModelError(unknown_name("parameter", word, sorted(valid, key=_plain_first)))
        wanted.add(label)
    return wanted


def _plain_first(label: str) -> tuple[int, str]:
    return label.count("."), label


class _PartKnobs:
    def __init__(self, law: Law, dt: float, duration: float) -> None:
        self._law, self._dt, system = law, dt, getattr(law, "system", None)
        self.rule_base = None
        if isinstance(system, FuzzySystem):
            self.rule_base = RuleBaseKnobs(system, factors=isinstance(law, GainSchedule))
        self._units: dict[str, float] = {}
        if isinstance(law, Gains):  # The size of a step for a gain that starts at zero.
            slow = duration / 10
            kp = law.kp or law.ki * slow or law.kd / dt or 1.0
            self._units = {"kp": kp, "ki": kp / slow, "kd": kp * math.sqrt(dt * slow) / 4}

    def knobs(self) -> Iterator[Knob]:
        """A gain of zero is in no group, so it stays zero unless it is named."""
        law = self._law
        if isinstance(law, Gains):
            yield from (Knob("gains" if getattr(law, g) else "", field=g) for g in GAINS)
            yield Knob("gains" if law.kd and law.filter_time else "", field="filter")
        if isinstance(law, FuzzyPID):
            yield Knob("gains", field="error_span")
        if isinstance(law, Wired):
            names = law.system.input_names + law.system.output_names
            yield from (Knob("gains", name, field="gain") for name in names if law.gain(name))
        if self.rule_base:
            yield from self.rule_base.knobs()

    def law_at(self, turns: Mapping[Knob, float]) -> Law:
        law: Any = self._law
        changes: dict[str, Any] = {}
        in_rules = {}
        for knob, turn in turns.items():
            factor = math.exp(min(max(_LOG_STEP * turn, -_LARGEST_LOG), _LARGEST_LOG))
            if knob.group not in ("gains", ""):
                in_rules[knob] = turn
            elif knob.variable:
                gains = changes.setdefault("gains", dict(law.gains or {}))
                gains[knob.variable] = law.gain(knob.variable) * factor
            elif knob.field == "error_span":
                # A span far from the errors' own size would leave most rules idle.
                changes["error_span"] = law.error_span * _SPAN_FACTOR ** math.tanh(turn / 4)
            elif knob.field == "filter":
                # Filters far shorter than a tick all act alike, so those get little of the scale.
                changes["filter"] = abs((law.filter_time + self._dt) * factor - self._dt)
            else:
                start = getattr(law, knob.field)
                changes[knob.field] = start * factor or self._units[knob.field] * abs(turn)
        if self.rule_base and in_rules:
            changes["system"] = self.rule_base.system_at(in_rules)
        return self._law.replace(**changes) if changes else self._law
