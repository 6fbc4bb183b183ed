"""What the laws that hold a rule base share, and how a rule base is wired to a plant."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from cloudfis._checks import choice
from cloudfis.control.inference import Inference, checked_drops, checked_system
from cloudfis.control.laws import kernels
from cloudfis.control.laws.base import Law, Sensing, Tap, Wiring
from cloudfis.control.settings import per_name
from cloudfis.errors import InputError, ModelError, NoRuleFiredError, shown, unknown_name
from cloudfis.model.names import checked_name
from cloudfis.system import FuzzySystem

_SIGNALS = {
    "setpoint": kernels.SETPOINT,
    "measured": kernels.MEASURED,
    "error": kernels.ERROR,
    "rate": kernels.RATE,
}


@dataclass(frozen=True, repr=False)
class FuzzyLaw(Law):
    """A law with a rule base.

    Parameters
    ----------
    system
        A `FuzzySystem` or a scikit-fuzzy controller.
    drops
        None for the plain call, "step" to draw a drop at each tick, or "run" to draw one a run.
    on_no_rule
        "hold", "default" or "raise", as for a bad reading. If left out, each output of the system
        holds its value or takes its own default where it asks to, and otherwise the law raises.
    """

    system: Any
    _: KW_ONLY
    drops: str | None = None
    on_no_rule: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(system=checked_system(self.system), drops=checked_drops(self.drops))
        if self.on_no_rule is not None:
            vars(self)["on_no_rule"] = choice("policy", self.on_no_rule, kernels.POLICIES)
        if self.drops and not isinstance(self.system, FuzzySystem):
            raise ModelError("a scikit-fuzzy controller has no drops; use cf.from_skfuzzy on it")

    @property
    def no_rule_policy(self) -> str:
        """The policy for when the system, after its own holds and defaults, gives no value."""
        holds = all(output.hold or output.default is not None for output in self.system.outputs)
        return self.on_no_rule or ("hold" if holds else "raise")

    def _classical(self) -> Law:
        if not isinstance(self.system, FuzzySystem):
            return self
        return self.replace(system=self.system.classical(), drops=None)

    def _inference(self, candidates: Sequence[Any], wiring: Wiring) -> Inference:
        systems, purpose = [law.system for law in candidates], next(iter(wiring.commands))
        return Inference(systems, self.drops, wiring.runs, purpose, self.on_no_rule is None)

    def _explain(self, sensing: Sensing, inference: Inference, row: int) -> InputError:
        values = zip(self.system.input_names, inference.inputs[:, row], strict=True)
        point = ", ".join(f"{name}={value:g}" for name, value in values)
        return sensing.bad_reading(row) or NoRuleFiredError(
            f"no rule fires at {point}; add a rule there, give the output a default, "
            "or set on_no_rule='hold'"
        )


class Source(NamedTuple):
    """A signal as users name it: `[-]kind`, `[-]output` or `[-]output.kind`."""

    sign: float
    output: str | None
    signal: int

    @classmethod
    def named(cls, text: str) -> "Source":
        sign, name = (-1.0, text[1:].strip()) if text.startswith("-") else (1.0, text)
        output, _, kind = name.rpartition(".")
        if kind in _SIGNALS:
            return cls(sign, output or None, _SIGNALS[kind])
        return cls(sign, name, kernels.MEASURED)

    def tap(self, wiring: Wiring, own: str) -> Tap:
        """The way from this signal to a system's input."""
        if self.output is not None and self.output not in wiring.outputs:
            raise ModelError(
                f"{unknown_name('signal', self.output, [*_SIGNALS, *wiring.outputs])}. "
                "Say what each of the system's inputs reads, as in inputs=['error', 'rate']"
            )
        channel = wiring.channel(self.output or own, self.signal != kernels.MEASURED)
        return Tap(channel, self.signal)


def checked_sources(system: Any, given: Any) -> tuple[str, ...]:
    """A signal's name for each input of the system; by default, the input's own name."""
    names = system.input_names
    if given is not None and not isinstance(given, Mapping):
        listed = given if isinstance(given, list | tuple) else [given]
        if len(listed) != len(names):
            raise ModelError(f"inputs needs a signal for each of {names}, not {shown(given)}")
        given = dict(zip(names, listed, strict=True))
    chosen = per_name("inputs", given, checked_name, names)
    return tuple(chosen.get(name, name) for name in names)
