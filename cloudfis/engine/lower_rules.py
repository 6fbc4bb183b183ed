"""Lowers one output's rules to steps, and to a tree in which they share AND factors."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cloudfis.engine.layout import ALWAYS, NONE, Branch, Step
from cloudfis.engine.tables import Tables
from cloudfis.model import And, Conclusion, Is, Joint, Not, Output, Rule
from cloudfis.model.operators import CODES, NOT, PRODUCT, WEIGHT, Hedge, hedge_steps
from cloudfis.model.rules import Condition


class Claim(NamedTuple):
    """One conclusion of one rule."""

    rule_number: int
    rule: Rule
    conclusion: Conclusion


class RuleLowering:
    """Fills the steps, branches and leaves of one stage."""

    def __init__(
        self, tables: Tables, slots: Mapping[tuple[str, str], int], output: Output
    ) -> None:
        self._tables, self._slots, self._output = tables, slots, output
        self._made: dict[tuple[int, int, int, float], int] = {}

    def lower(self, claims: list[Claim], consequents: list[int]) -> list[Claim]:
        """Add the rows, and return the claims in the order of their leaves."""
        entries = []
        for position, (_, rule, conclusion) in enumerate(claims):
            factors, weight = self._factors(rule, conclusion)
            entries.append((factors[:-1], factors[-1], position, weight))
        entries.sort()
        tables, leaves = self._tables, self._tables.rows["leaves"]
        branches: list[list[int]] = []
        first_branch = tables.length("branches")
        path: list[list[int]] = []
        previous: list[int] | None = None
        for prefix, last_factor, position, weight in entries:
            if prefix != previous:
                slots, shared = [ALWAYS, *prefix], 0
                while shared < min(len(path), len(slots)) and path[shared][0] == slots[shared]:
                    shared += 1
                for closed in path[shared:]:
                    closed[2] = first_branch + len(branches)
                opened = [
                    [slots[d], d, 0, len(leaves), len(leaves)] for d in range(shared, len(slots))
                ]
                path[shared:] = opened
                branches += opened
                previous = prefix
                tables.need(len(slots) + 1, "path")
            leaves.append((last_factor, consequents[position], weight))
            path[-1][4] = len(leaves)
        for closed in path:
            closed[2] = first_branch + len(branches)
        tables.need(1, "path")
        tables.rows["branches"] += [Branch(*branch) for branch in branches]
        return [claims[entry[2]] for entry in entries]

    def _factors(self, rule: Rule, conclusion: Conclusion) -> tuple[list[int], float]:
        """The slots whose AND is the rule's degree, and the weight left to multiply it by."""
        output, condition = self._output, rule.condition
        and_, or_ = CODES[rule.and_ or output.and_], CODES[rule.or_ or output.or_]
        hedges = conclusion.strength_hedges + (() if output.forms_a_set else conclusion.hedges)
        if hedges:
            slot = self._slot(condition, and_, or_)
            return [self._hedged(self._step(WEIGHT, slot, NONE, rule.weight), hedges)], 1.0
        shares = isinstance(condition, And) and and_ == CODES[output.and_]
        parts = condition.parts if shares and isinstance(condition, And) else (condition,)
        return sorted([self._slot(part, and_, or_) for part in parts]), rule.weight

    def _slot(self, condition: Condition, and_: int, or_: int) -> int:
        if isinstance(condition, Is):
            term = condition.term
            slot = ALWAYS if term is None else self._slots[condition.variable, term]
            return self._hedged(slot, condition.hedges) if condition.hedges else slot
        if isinstance(condition, Not):
            return self._step(NOT, self._slot(condition.part, and_, or_), NONE, 0.0)
        operator = (
            PRODUCT if isinstance(condition, Joint) else and_ if isinstance(condition, And) else or_
        )
        slot, *rest = [self._slot(part, and_, or_) for part in condition.parts]
        for other in rest:
            slot = self._step(operator, slot, other, 0.0)
        return slot

    def _hedged(self, slot: int, hedges: Iterable[Hedge]) -> int:
        for operator, number in hedge_steps(hedges):
            slot = self._step(operator, slot, NONE, number)
        return slot

    def _step(self, operator: int, left: int, right: int, number: float) -> int:
        key = operator, left, right, number
        if key not in self._made:
            self._made[key] = self._tables.reserve("slots")
            self._tables.add("steps", Step(*key, self._made[key]))
        return self._made[key]
