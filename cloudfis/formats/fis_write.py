"""Writes `.fis` files: as MATLAB and Octave read them, or else with fuzzylite's additions."""

import math
from collections.abc import Iterator, Sequence

from cloudfis import model
from cloudfis.formats.export_formulas import formula_text
from cloudfis.formats.export_rules import (
    Piece,
    alternatives,
    named_hedges,
    outputs_read,
    plain_condition,
    require_every_rule_counts,
    require_no_reshaping,
    split_rules,
)
from cloudfis.formats.exporting import (
    Unheld,
    check_names,
    check_title,
    exportable,
    in_either_dialect,
    listed,
    plane,
    require_area,
    spelled,
    unheld_term,
)
from cloudfis.formats.toml_text import number_text
from cloudfis.formats.vocabulary import (
    ANY_CODE,
    FIS_WORDS,
    FUZZYLITE_FIS_SHAPES,
    FUZZYLITE_HEDGE_CODES,
    MATLAB_SHAPES,
)
from cloudfis.model import And, Is, Or, Output, Variable
from cloudfis.model.operators import HEDGES, POWER, Hedge
from cloudfis.model.rules import propositions
from cloudfis.system import FuzzySystem

_WORDS = FIS_WORDS.spellings()
_HEDGE_CODES = {(): 0} | {hedges: code for code, hedges in FUZZYLITE_HEDGE_CODES.items()}
_POWERS = {name: power for name, (operator, power) in HEDGES.items() if operator == POWER}
_USE_FLL = "write .fll"


def write(system: FuzzySystem) -> str:
    """The text of a `.fis` file."""
    system = exportable(system)
    check_title(system, r"[^']*")
    check_names(system, r"[^']*", lambda name: name.count(":") < 50, "no apostrophe")
    require_every_rule_counts(system)
    for name in sorted(outputs_read(system)):
        raise Unheld(f"a condition on the output {name!r}", _USE_FLL)
    pieces = split_rules(system)
    return in_either_dialect(lambda dialect: _Writer(system, dialect).text(pieces), "MATLAB's", "#")


def _only(what: str, used: set[str], usual: str) -> str:
    if len(used) > 1:
        raise Unheld(f"more than one {what}: {', '.join(sorted(used))}", _USE_FLL)
    return next(iter(used), usual)


class _Writer:
    def __init__(self, system: FuzzySystem, fuzzylite: bool) -> None:
        self._system, self._fuzzylite = system, fuzzylite
        self._variables = system.inputs + system.outputs
        self._columns = {variable.name: at for at, variable in enumerate(self._variables)}
        self._positions = [
            {name: at for at, name in enumerate(v.terms, 1)} for v in self._variables
        ]
        self._used: dict[str, set[str]] = {"AND": set(), "OR": set(), "implication": set()}

    def text(self, pieces: list[Piece]) -> str:
        """The whole file."""
        system, first = self._system, self._system.outputs[0]
        kind = _only("kind of output", {output.kind for output in system.outputs}, "")
        if kind == "tsukamoto" and not self._fuzzylite:
            raise Unheld("Tsukamoto outputs")
        defuzzifier = _only("defuzzifier", {output.defuzzifier for output in system.outputs}, "")
        aggregations = {output.aggregation for output in system.outputs if output.forms_a_set}
        variables = [
            line
            for role, group in (("Input", system.inputs), ("Output", system.outputs))
            for number, variable in enumerate(group, 1)
            for line in ("", f"[{role}{number}]", *self._variable(variable))
        ]
        rules = [line for piece in pieces for line in self._rules(piece)]
        implication = first.implication if first.forms_a_set else "product"
        lines = [
            "[System]",
            f"Name='{system.name}'",
            f"Type='{kind}'",
            f"Version={6 if self._fuzzylite else 2}.0",
            f"NumInputs={len(system.inputs)}",
            f"NumOutputs={len(system.outputs)}",
            f"NumRules={len(rules)}",
            f"AndMethod='{_WORDS[_only('AND', self._used['AND'], first.and_)]}'",
            f"OrMethod='{_WORDS[_only('OR', self._used['OR'], first.or_)]}'",
            f"ImpMethod='{_WORDS[_only('implication', self._used['implication'], implication)]}'",
            f"AggMethod='{_WORDS[_only('aggregation', aggregations, 'sum')]}'",
            f"DefuzzMethod='{_WORDS[defuzzifier]}'",
        ]
        return "\n".join([*lines, *variables, "", "[Rules]", *rules, ""])

    def _variable(self, variable: Variable) -> Iterator[str]:
        yield f"Name='{variable.name}'"
        yield f"Range=[{listed(variable.range)}]"
        if isinstance(variable, Output):
            for option, key in (
                ("default", "Default"),
                ("hold", "LockPrevious"),
                ("clip", "LockRange"),
            ):
                value = getattr(variable, option)
                if value is None or value is False:
                    continue
                if not self._fuzzylite:
                    raise Unheld(f"the option {option!r} of {variable.name!r}", "remove it")
                yield f"{key}={number_text(value)}"
        yield f"NumMFs={len(variable.terms)}"
        for number, name in enumerate(variable.terms, 1):
            shape, parameters = self._term(variable, name)
            yield f"MF{number}='{name}':'{shape}',[{parameters}]"

    def _term(self, variable: Variable, name: str) -> tuple[str, str]:
        require_area(variable, name)
        term = variable.terms[name]
        if isinstance(term, float):
            return "constant", number_text(term)
        if isinstance(term, model.Linear):
            return "linear", listed(plane(self._system, term))
        shapes = FUZZYLITE_FIS_SHAPES if self._fuzzylite else MATLAB_SHAPES
        if found := spelled(term, variable.range, shapes):
            return found
        if self._fuzzylite and isinstance(term, model.Points):
            return "discretemf", listed(value for point in term.points for value in point)
        if self._fuzzylite and isinstance(term, model.Formula):
            text = formula_text(self._system, variable, name, fuzzylite=True)
            if "," not in text:  # fuzzylite splits the line at commas.
                return "function", text
        raise unheld_term(variable, name, _USE_FLL)

    def _rules(self, piece: Piece) -> Iterator[str]:
        if piece.weight > 1 and not self._fuzzylite:
            raise piece.unheld("a weight above 1")
        sets = self._system.outputs[0].forms_a_set
        if sets:
            self._used["implication"].add(piece.operators.implication)
        if self._fuzzylite:
            require_no_reshaping(piece)
        hedged = any(conclusion.strength_hedges for conclusion in piece.conclusions)
        if hedged and sets and not self._fuzzylite:
            raise piece.unheld("a hedge on the strength")
        apart = hedged or len({c.variable for c in piece.conclusions}) < len(piece.conclusions)
        groups = [[c] for c in piece.conclusions] if apart else [piece.conclusions]
        inputs = len(self._system.inputs)
        for connection, parts in self._flat_conditions(piece, sets and not hedged):
            if len(parts) > 1:
                self._used[connection].add(piece.operators[connection == "OR"])
            for group in groups:
                codes = ["0"] * len(self._variables)
                for part in (
                    *parts,
                    *(Is(c.variable, c.term, c.strength_hedges + c.hedges) for c in group),
                ):
                    column = self._columns[part.variable]
                    if codes[column] != "0":
                        raise piece.unheld(f"two conditions on {part.variable!r}", _USE_FLL)
                    codes[column] = self._code(piece, column, part)
                yield (
                    f"{' '.join(codes[:inputs])}, {' '.join(codes[inputs:])} "
                    f"({number_text(piece.weight)}) : {1 if connection == 'AND' else 2}"
                )

    def _flat_conditions(self, piece: Piece, may_split: bool) -> list[tuple[str, Sequence[Is]]]:
        """A rule has one connective. Under max, an OR may be spread over several rules."""
        condition = plain_condition(piece, piece.condition)
        parts = list(propositions(condition))
        flat = not isinstance(condition, And | Or) or len(parts) == len(condition.parts)
        if flat and not isinstance(condition, Or):
            return [("AND", parts)]
        if flat and len({part.variable for part in parts}) == len(parts):
            return [("OR", parts)]
        if not may_split or not piece.operators.or_ == piece.operators.aggregation == "max":
            raise piece.unheld("AND mixed with OR, or two conditions on one input,", _USE_FLL)
        return [("AND", parts) for parts in alternatives(piece, condition)]

    def _code(self, piece: Piece, column: int, part: Is) -> str:
        sign, hedges = ("-", part.hedges[1:]) if part.hedges[:1] == ("not",) else ("", part.hedges)
        if part.term is None:
            if hedges or not self._fuzzylite:
                raise piece.unheld("'any'", _USE_FLL)
            return f"{sign}0.{ANY_CODE}"
        hundredths = self._hundredths(piece, hedges) if hedges else 0
        return f"{sign}{self._positions[column][part.term]}{f'.{hundredths:02}' * bool(hundredths)}"

    def _hundredths(self, piece: Piece, hedges: tuple[Hedge, ...]) -> int:
        if self._fuzzylite:
            code = _HEDGE_CODES.get(tuple(named_hedges(piece, hedges)))
        else:
            powers = (_POWERS.get(h, 0.0) if isinstance(h, str) else h for h in hedges)
            power = min(math.prod(powers), 10)
            code = round(10 * power) if 0 < power < 9.85 and round(power, 1) == power else None
        if code is None:
            raise piece.unheld(f"the hedge {' '.join(map(str, hedges))!r}", _USE_FLL)
        return code
