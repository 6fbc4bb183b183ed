"""The knobs of a rule base."""

import dataclasses
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from cloudfis.clouds import Cloud, CloudShape
from cloudfis.control.search.reshape import Axis
from cloudfis.errors import ModelError
from cloudfis.model import Linear, Output, Singleton, Variable
from cloudfis.model.rules import plain_terms
from cloudfis.system import FuzzySystem

# What one unit of a knob does: to a logarithm, or as a share of a range.
_SHIFT, _WIDENING, _HE, _WEIGHT, _CONSTANT, _SLOPE, _FACTOR = 0.25, 0.2, 0.05, 0.2, 0.03, 0.08, 0.25
_LARGEST_HE_RATIO = 0.5


class Knob(NamedTuple):
    """One number. Its name is `variable.term.field`, without the parts that are empty."""

    group: str
    variable: str = ""
    term: str = ""
    field: str = ""
    slope: int = -1  # For a plane's coefficient, the input's position.

    @property
    def name(self) -> str:
        return ".".join(filter(None, (self.variable, self.term, self.field)))


class RuleBaseKnobs:
    """Lists a system's knobs, and makes the system for any setting of them."""

    def __init__(self, system: FuzzySystem, factors: bool) -> None:
        """With `factors` the outputs multiply gains: they stay positive, and symmetry is even."""
        self._system, self._factors = system, factors
        self._axes = {v.name: Axis(v) for v in (*system.inputs, *system.outputs)}
        self._cells = [plain_terms(rule.condition) for rule in system.rules]
        claims = [
            (c.variable, c.term, at) for at, r in enumerate(system.rules) for c in r.conclusions
        ]
        self._rule_of = {(variable, term): at for variable, term, at in claims}
        uses = Counter((variable, term) for variable, term, _ in claims)
        # Terms that one rule each uses are that rule's numbers; shared ones are words, in order.
        self._private = {
            output.name
            for output in system.outputs
            if output.kind == "sugeno" and all(uses[output.name, t] <= 1 for t in output.terms)
        }

    def knobs(self) -> Iterator[Knob]:
        """Every number that can change what the system gives."""
        for variable in (*self._system.inputs, *self._system.outputs):
            name, axis, is_output = variable.name, self._axes[variable.name], False
            if isinstance(variable, Output):
                is_output = True
                yield from self._free_consequents(variable)
            if name not in self._private:
                group = "consequents" if is_output else "centers"
                yield from (Knob(group, name, term, "center") for term in axis.movable)
            if isinstance(variable, Output) and not _widths_matter(variable):
                continue
            terms = {term: variable.terms[term] for term in axis.centers}
            shaped = [term for term in terms if not isinstance(terms[term], float | Singleton)]
            yield from (Knob("en", name, term, "en") for term in shaped)
            if _he_ratios(variable):
                yield Knob("he", name, "", "he")
        for at in range(len(self._system.rules)):
            yield Knob("weights", "", f"rule{at + 1}", "weight")

    def _free_consequents(self, output: Output) -> Iterator[Knob]:
        for name, term in output.terms.items():
            if (output.name, name) not in self._rule_of:
                continue
            private = output.name in self._private and isinstance(term, float | Cloud)
            if private or isinstance(term, Linear):
                yield Knob("consequents", output.name, name, "constant")
            for at, label in enumerate(
                self._system.input_names if isinstance(term, Linear) else ()
            ):
                yield Knob("consequents", output.name, name, label, at)

    def mirror(self, knob: Knob) -> tuple[Knob, float]:
        """The knob that must move with this one to keep symmetry, and in which direction."""
        if knob.group == "he":
            return knob, 1.0
        if knob.group == "weights":
            return knob._replace(term=f"rule{self._opposite_rule(int(knob.term[4:]) - 1) + 1}"), 1.0
        even = self._factors and knob.variable in self._system.output_names
        if knob.field in ("center", "en") and knob.slope < 0:
            opposite = knob.term if even else self._opposite_term(knob.variable, knob.term)
            return knob._replace(term=opposite), 1.0 if knob.group == "en" or even else -1.0
        rule = self._system.rules[self._opposite_rule(self._rule_of[knob.variable, knob.term])]
        terms = [c.term for c in rule.conclusions if c.variable == knob.variable]
        return knob._replace(term=(*terms, knob.term)[0]), 1.0 if even == (knob.slope < 0) else -1.0

    def _opposite_term(self, variable: str, term: str) -> str:
        mirrors = self._axes[variable].mirrors()
        if mirrors is None or term not in mirrors:
            raise ModelError(f"the terms of {variable!r} are not symmetric, so cannot be kept so")
        return mirrors[term]

    def _opposite_rule(self, at: int) -> int:
        cell = self._cells[at]
        opposite = cell and {name: self._opposite_term(name, term) for name, term in cell.items()}
        if not opposite or opposite not in self._cells:
            raise ModelError(f"rule {at + 1} has no mirror image, so cannot be kept symmetric")
        return self._cells.index(opposite)

    def system_at(self, turns: Mapping[Knob, float]) -> FuzzySystem:
        """The system with these knobs turned."""
        system = self._system
        if not turns:
            return system
        by_variable: dict[str, dict[Knob, float]] = defaultdict(dict)
        for knob, turn in turns.items():
            by_variable[knob.variable][knob] = turn
        rules = list(system.rules)
        for knob, turn in by_variable[""].items():
            at = int(knob.term[4:]) - 1
            weight = _folded(rules[at].weight + _WEIGHT * turn, max(rules[at].weight, 1))
            rules[at] = dataclasses.replace(rules[at], weight=weight)
        return system.replace(
            inputs=[self._variable_at(v, by_variable[v.name]) for v in system.inputs],
            outputs=[self._variable_at(v, by_variable[v.name]) for v in system.outputs],
            rules=rules,
        )

    def _variable_at(self, variable: Variable, turns: Mapping[Knob, float]) -> Variable:
        shifts, widenings, he_ratio = {}, {}, None
        planes: dict[str, dict[int, float]] = defaultdict(dict)
        for knob, turn in turns.items():
            if knob.slope >= 0 or knob.field == "constant":
                planes[knob.term][knob.slope] = turn
            elif knob.field == "center":
                shifts[knob.term] = _SHIFT * turn
            elif knob.field == "en":
                widenings[knob.term] = _WIDENING * turn
            else:
                # One ratio for a variable, in hundredths: the engine tabulates each ratio once.
                ratios = _he_ratios(variable)
                start, most = sum(ratios) / len(ratios), max(*ratios, _LARGEST_HE_RATIO)
                he_ratio = max(round(_folded(start + _HE * turn, most), 2), 0.01)
        terms = {}
        if shifts or widenings or he_ratio is not None:
            terms = self._axes[variable.name].reshaped(shifts, widenings, he_ratio)
        for name, changes in planes.items():
            terms[name] = self._consequent_at(variable, name, terms.get(name), changes)
        return variable.with_terms(terms) if terms else variable

    def _consequent_at(
        self, output: Variable, name: str, term: Any, turns: Mapping[int, float]
    ) -> Any:
        term = output.terms[name] if term is None else term
        span = output.range[1] - output.range[0] or 1.0
        rise = _CONSTANT * span * turns.get(-1, 0)
        if isinstance(term, float):
            return term * math.exp(_FACTOR * turns[-1]) if self._factors and term else term + rise
        if isinstance(term, Cloud):
            return Cloud(term.ex + rise, term.en, term.he)
        slopes = list(term.slopes(self._system.input_names))
        cell = self._cells[self._rule_of[output.name, name]] or {}
        for at, variable in enumerate(self._system.inputs):
            low, high = variable.range
            tilt = _SLOPE * turns.get(at, 0) * span / (high - low or 1.0)
            slopes[at] += tilt  # About the rule's own centre, where the plane then stays put.
            centers = self._axes[variable.name].centers
            rise -= tilt * centers.get(cell.get(variable.name, ""), (low + high) / 2)
        return Linear(slopes, term.constant + rise, term.residual)


def _widths_matter(output: Output) -> bool:
    plain = output.defuzzifier in ("weighted_average", "weighted_sum", "center_average")
    return output.kind == "tsukamoto" or not plain


def _he_ratios(variable: Variable) -> list[float]:
    clouds = (term for term in variable.terms.values() if isinstance(term, CloudShape))
    return [flank.he / flank.en for cloud in clouds for flank in cloud.flanks if flank.en]


def _folded(value: float, most: float) -> float:
    """`value` reflected back and forth into 0 to `most`, so that no setting is a dead end."""
    return most - abs(most - value % (2 * most))
