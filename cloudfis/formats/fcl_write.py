"""Writes Fuzzy Control Language: as jFuzzyLogic reads it, or else in fuzzylite's dialect."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from cloudfis import model
from cloudfis.formats.export_formulas import formula_text
from cloudfis.formats.export_rules import (
    Piece,
    fuzzylite_rule,
    outputs_read,
    plain_condition,
    require_every_rule_counts,
    split_rules,
)
from cloudfis.formats.exporting import (
    Unheld,
    check_names,
    check_title,
    exportable,
    in_either_dialect,
    plane,
    spelled,
    unheld_term,
)
from cloudfis.formats.fll_write import check_fuzzylite_names, fuzzylite_text
from cloudfis.formats.toml_text import number_text
from cloudfis.formats.vocabulary import FUZZYLITE_FCL_WORDS, JFUZZYLOGIC_SHAPES, JFUZZYLOGIC_WORDS
from cloudfis.model import And, Is, Or, Output, Variable
from cloudfis.model.geometry import outline_shape
from cloudfis.model.output import MAXIMA_DEFUZZIFIERS
from cloudfis.model.rules import KEYWORDS, Condition
from cloudfis.system import FuzzySystem

_STRUCTURE = {
    "FUNCTION_BLOCK",
    "FUZZIFY",
    "DEFUZZIFY",
    "RULEBLOCK",
    "VAR",
    "VAR_INPUT",
    "VAR_OUTPUT",
}
_STRUCTURE |= {f"END_{word}" for word in _STRUCTURE} | {"RULE", "TERM", "RANGE"}
RESERVED = {
    *_STRUCTURE,
    *map(str.upper, KEYWORDS),
    *JFUZZYLOGIC_SHAPES,
    *(word for words in JFUZZYLOGIC_WORDS for word in words),
    *("ABS", "COS", "EXP", "LN", "LOG", "SIN", "TAN", "COSINE", "DSIGM", "FUNCTION", "SINGLETONS"),
    *("ACCU", "ACT", "DEFAULT", "METHOD", "NC", "NSUM", "REAL"),
}
_IDENTIFIER = r"[A-Za-z][A-Za-z0-9_]*"
_ACCUMULATIONS = {"max": "MAX", "sum": "SUM", "bounded_sum": "BSUM", "probabilistic_sum": "PROBOR"}


def write(system: FuzzySystem) -> str:
    """The text of an `.fcl` file."""
    system = exportable(system)
    pieces = split_rules(system)

    def text(fuzzylite: bool) -> str:
        return "\n".join((_Fuzzylite if fuzzylite else _Standard)(system).lines(pieces)) + "\n"

    return in_either_dialect(text, "jFuzzyLogic's", "//")


def _range(variable: Variable) -> str:
    return "RANGE := ({} .. {});".format(*map(number_text, variable.range))


def _points(points: tuple[tuple[float, float], ...]) -> str:
    return " ".join(f"({number_text(x)}, {number_text(y)})" for x, y in points)


class _Standard:
    """The standard's language, with jFuzzyLogic's shapes where points cannot draw a term."""

    words = JFUZZYLOGIC_WORDS.spellings()

    def __init__(self, system: FuzzySystem) -> None:
        self.system = system
        self._computed = {
            output.name
            for output in system.outputs
            if any(isinstance(term, model.Linear | model.Formula) for term in output.terms.values())
        }

    def lines(self, pieces: list[Piece]) -> Iterator[str]:
        """The whole file."""
        system = self.system
        self.check()
        yield f"FUNCTION_BLOCK {system.name}".rstrip()
        yield from ("", "VAR_INPUT", *map(self.declaration, system.inputs), "END_VAR")
        yield from ("", "VAR_OUTPUT", *(f"  {name} : REAL;" for name in system.output_names))
        yield "END_VAR"
        for variable in system.inputs + system.outputs:
            section = "DEFUZZIFY" if isinstance(variable, Output) else "FUZZIFY"
            yield from ("", f"{section} {variable.name}")
            yield from (f"  TERM {name} := {self.term(variable, name)};" for name in variable.terms)
            yield from (f"  {setting}" for setting in self.settings(variable))
            yield f"END_{section}"
        for index, (_, group) in enumerate(groupby(pieces, lambda piece: piece.operators), 1):
            block = list(group)
            yield from ("", f"RULEBLOCK block{index}")
            yield from (f"  {key} : {word};" for key, word in self.operators(block[0]).items())
            rules = (text for piece in block for text in self.rules(piece))
            yield from (f"  RULE {number} : {text}" for number, text in enumerate(rules, 1))
            yield "END_RULEBLOCK"
        yield from ("", "END_FUNCTION_BLOCK")

    def check(self) -> None:
        check_title(self.system, rf"(?!(?i:{'|'.join(RESERVED)})\Z){_IDENTIFIER}")
        check_names(
            self.system,
            _IDENTIFIER,
            lambda name: name.upper() not in RESERVED,
            "an ASCII letter, then letters, digits and '_', and no keyword",
        )
        for name in sorted(outputs_read(self.system)):
            raise Unheld(f"a condition on the output {name!r}")

    def declaration(self, variable: Variable) -> str:
        return f"  {variable.name} : REAL; {_range(variable)}"

    def term(self, variable: Variable, name: str) -> str:
        term = variable.terms[name]
        if isinstance(term, float | model.Singleton):
            if isinstance(variable, Output) and variable.forms_a_set:
                if variable.defuzzifier not in MAXIMA_DEFUZZIFIERS:
                    raise unheld_term(variable, name, "use defuzzifier='weighted_average'")
                term = variable.shape_of(name)
            value = number_text(term if isinstance(term, float) else term.value)
            return f"FUNCTION {value}" if variable.name in self._computed else value
        if isinstance(term, model.Linear):
            *slopes, constant = map(number_text, plane(self.system, term))
            products = map("{} * {}".format, slopes, self.system.input_names)
            return f"FUNCTION {' + '.join([*products, constant])}"
        if isinstance(term, model.Formula):
            return f"FUNCTION {formula_text(self.system, variable, name, fuzzylite=False)}"
        if isinstance(term, model.Cosine):
            return f"COSINE {number_text(term.width / 2)} {number_text(term.center)}"
        return self._shape(variable, name)

    def _shape(self, variable: Variable, name: str) -> str:
        term, height = variable.terms[name], 1.0
        if isinstance(term, model.Scaled):
            height, term = term.height, term.term
        if isinstance(term, model.Points):
            return _points(tuple((x, y * height) for x, y in term.points))
        if isinstance(term, model.Triangle | model.Trapezoid | model.Ramp):
            corners = zip(outline_shape(term)[1:5], (0.0, height, height, 0.0), strict=True)
            points = tuple(
                dict.fromkeys(point for point in corners if abs(point[0]) < float("inf"))
            )
            if points and all(before[0] < after[0] for before, after in pairwise(points)):
                return _points(points)
        crossed = isinstance(term, model.GaussianProduct) and term.left_center > term.right_center
        found = spelled(term, variable.range, JFUZZYLOGIC_SHAPES)
        if found is None or height != 1 or crossed:
            raise unheld_term(variable, name)
        return " ".join(found)

    def settings(self, variable: Variable) -> Iterator[str]:
        if not isinstance(variable, Output):
            return
        if variable.kind == "tsukamoto" or variable.defuzzifier not in self.words:
            raise Unheld(f"the {variable.kind} {variable.defuzzifier} of {variable.name!r}")
        if variable.clip or (variable.hold and variable.default is not None):
            option = "'clip'" if variable.clip else "'hold' beside a default"
            raise Unheld(f"the option {option} of {variable.name!r}", "remove it")
        method = "COGF" if variable.name in self._computed else self.words[variable.defuzzifier]
        yield f"METHOD : {method};"
        if variable.hold or variable.default is not None:
            default = "NC" if variable.default is None else number_text(variable.default)
            yield f"DEFAULT := {default};"
        yield _range(variable)

    def operators(self, piece: Piece) -> dict[str, str]:
        and_, or_, implication, aggregation = piece.operators
        for role, name, held in (
            ("AND", and_, and_ in self.words),
            ("OR", or_, or_ in self.words and or_ != "sum"),
            ("implication", implication, implication in ("min", "product")),
            ("aggregation", aggregation, aggregation in _ACCUMULATIONS),
        ):
            if not held:
                raise Unheld(f"the {role} {name!r}")
        return {
            "AND": self.words[and_],
            "OR": self.words[or_],
            "ACT": self.words[implication],
            "ACCU": _ACCUMULATIONS[aggregation],
        }

    def rules(self, piece: Piece) -> list[str]:
        def text(part: Condition, inner: bool) -> str:
            if isinstance(part, Is):
                if part.term is None or part.hedges not in ((), ("not",)):
                    raise piece.unheld("a hedge" if part.term else "'any'")
                return f"{part.variable} IS {'NOT ' * len(part.hedges)}{part.term}"
            assert isinstance(part, And | Or)
            joined = (" AND " if isinstance(part, And) else " OR ").join(
                text(p, True) for p in part.parts
            )
            return f"({joined})" if inner else joined

        if any(conclusion.hedges or conclusion.strength_hedges for conclusion in piece.conclusions):
            raise piece.unheld("a hedge on a conclusion")
        condition = text(plain_condition(piece, piece.condition), False)
        conclusions = ", ".join(f"{c.variable} IS {c.term}" for c in piece.conclusions)
        weight = "" if piece.weight == 1 else f" WITH {number_text(piece.weight)}"
        return [f"IF {condition} THEN {conclusions}{weight};"]


class _Fuzzylite(_Standard):
    words = FUZZYLITE_FCL_WORDS.spellings()

    def check(self) -> None:
        check_title(self.system, rf"(?!.*\b(?i:{'|'.join(_STRUCTURE)})\b)[\w.-]+( [\w.-]+)*")
        check_fuzzylite_names(self.system)
        check_names(self.system, r".*", lambda n: n.upper() not in _STRUCTURE, "no keyword")
        require_every_rule_counts(self.system)

    def declaration(self, variable: Variable) -> str:
        return f"  {variable.name} : REAL;"

    def term(self, variable: Variable, name: str) -> str:
        term = variable.terms[name]
        if isinstance(term, model.Points):
            return _points(term.points)
        return fuzzylite_text(self.system, variable, name).removeprefix("Constant ")

    def settings(self, variable: Variable) -> Iterator[str]:
        yield _range(variable)
        if isinstance(variable, Output):
            yield f"METHOD : {self.words[variable.defuzzifier]};"
            if variable.forms_a_set or variable.aggregation != "sum":
                yield f"ACCU : {self.words[variable.aggregation]};"
            default = "nan" if variable.default is None else number_text(variable.default)
            yield f"DEFAULT := {default}{' | NC' * variable.hold};"
            if variable.clip:
                yield "LOCK : RANGE;"

    def operators(self, piece: Piece) -> dict[str, str]:
        names = zip(("AND", "OR", "ACT"), piece.operators, strict=False)
        return {key: self.words[name] for key, name in names}

    def rules(self, piece: Piece) -> list[str]:
        return fuzzylite_rule(piece)
