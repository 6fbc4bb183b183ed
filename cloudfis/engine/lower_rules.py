"""Lowers one output's rules to steps, and to a tree in which they share AND factors."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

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


_Node: TypeAlias = tuple[dict[int, "_Node"], list[tuple[tuple[int, int, float], Claim]]]


class RuleLowering:
    """Fills the steps, branches and leaves of one stage."""

    def __init__(
        self, tables: Tables, slots: Mapping[tuple[str, str], int], output: Output
    ) -> None:
        self._tables, self._slots, self._output = tables, slots, output
        self._made: dict[tuple[int, int, int, float], int] = {}

    def lower(self, claims: list[Claim], consequents: list[int]) -> list[Claim]:
        """Add the rows, and return the claims in the order of their leaves."""
        tree: _Node = ({}, [])
        for claim, consequent in zip(claims, consequents, strict=True):
            (*shared, last), weight = self._factors(claim.rule, claim.conclusion)
            node = tree
            for slot in shared:
                node = node[0].get(slot) or node[0].setdefault(slot, ({}, []))
            node[1].append(((last, consequent, weight), claim))
        branches, leaves = self._tables.rows["branches"], self._tables.rows["leaves"]
        root, queue, ordered = len(branches), [(ALWAYS, tree)], []
        for slot, (children, ends) in queue:  # Breadth first, so that siblings lie together.
            below = root + len(queue)
            branches.append(
                Branch(slot, below, below + len(children), len(leaves), len(leaves) + len(ends))
            )
            queue += children.items()
            leaves += [leaf for leaf, _ in ends]
            ordered += [claim for _, claim in ends]
        self._tables.need(len(queue), "queue", "queue_degrees")
        return ordered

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
