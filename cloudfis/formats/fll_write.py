"""Writes fuzzylite's `.fll` files."""

from collections.abc import Iterator
from itertools import groupby

from cloudfis import model
from cloudfis.formats.export_formulas import formula_text
from cloudfis.formats.export_rules import fuzzylite_rule, require_every_rule_counts, split_rules
from cloudfis.formats.exporting import (
    check_names,
    check_title,
    exportable,
    listed,
    plane,
    require_area,
    spelled,
    unheld_term,
)
from cloudfis.formats.toml_text import number_text
from cloudfis.formats.vocabulary import FLL_WORDS, FUZZYLITE_SHAPES
from cloudfis.model import Output, Variable
from cloudfis.model.formula import FUNCTIONS
from cloudfis.model.operators import HEDGES
from cloudfis.model.rules import ANY, KEYWORDS
from cloudfis.system import FuzzySystem

_WORDS = FLL_WORDS.spellings()
_RESERVED = {*KEYWORDS, *HEDGES, ANY}
_KINDS = {"mamdani": "1000", "sugeno": "TakagiSugeno", "tsukamoto": "Tsukamoto"}


def write(system: FuzzySystem) -> str:
    """The text of an `.fll` file."""
    system = exportable(system)
    check_title(system, r"[^\s#]([^#]*[^\s#])?")
    check_fuzzylite_names(system)
    require_every_rule_counts(system)
    lines = [f"Engine: {system.name}".rstrip()]
    for variable in system.inputs + system.outputs:
        lines += _variable(system, variable)
    rules = split_rules(system)
    for (and_, or_, implication, _), block in groupby(rules, lambda rule: rule.operators):
        lines += [
            "RuleBlock:",
            "  enabled: true",
            f"  conjunction: {_WORDS[and_]}",
            f"  disjunction: {_WORDS[or_]}",
            f"  implication: {_WORDS[implication]}",
            "  activation: General",
        ]
        lines += [f"  rule: {text}" for rule in block for text in fuzzylite_rule(rule)]
    return "\n".join(lines + ["RuleBlock:"] * (not rules)) + "\n"


def _variable(system: FuzzySystem, variable: Variable) -> Iterator[str]:
    locked = variable.clip if isinstance(variable, Output) else variable.saturate
    yield f"{'Output' if isinstance(variable, Output) else 'Input'}Variable: {variable.name}"
    yield "  enabled: true"
    yield f"  range: {listed(variable.range)}"
    yield f"  lock-range: {str(locked).lower()}"
    if isinstance(variable, Output):
        counts = not variable.forms_a_set and variable.aggregation == "sum"
        yield f"  aggregation: {'none' if counts else _WORDS[variable.aggregation]}"
        yield f"  defuzzifier: {_WORDS[variable.defuzzifier]} {_KINDS[variable.kind]}"
        yield f"  default: {'nan' if variable.default is None else number_text(variable.default)}"
        yield f"  lock-previous: {str(variable.hold).lower()}"
    for name in variable.terms:
        yield f"  term: {name} {fuzzylite_text(system, variable, name)}"


def check_fuzzylite_names(system: FuzzySystem) -> None:
    """Refuse a name that fuzzylite would change, or take for a word of its own."""
    check_names(
        system,
        r"[A-Za-z0-9_.]+",
        lambda name: name.lower() not in _RESERVED and name not in FUNCTIONS,
        "ASCII letters, digits, '_' and '.', and no keyword, hedge or function's name",
    )


def fuzzylite_text(system: FuzzySystem, variable: Variable, name: str) -> str:
    """A term as `.fll` files, and fuzzylite's `.fcl` files, spell it."""
    require_area(variable, name)
    term = variable.terms[name]
    if isinstance(term, float):
        return f"Constant {number_text(term)}"
    if isinstance(term, model.Linear):
        return f"Linear {listed(plane(system, term))}"
    if isinstance(term, model.Formula | model.Curve):
        return f"Function {formula_text(system, variable, name, fuzzylite=True)}"
    height = ""
    if isinstance(term, model.Scaled):
        height, term = f" {number_text(term.height)}", term.term
    if found := spelled(term, variable.range, FUZZYLITE_SHAPES):
        return " ".join(found) + height
    if isinstance(term, model.Points):
        return f"Discrete {listed(value for point in term.points for value in point)}{height}"
    raise unheld_term(variable, name)
