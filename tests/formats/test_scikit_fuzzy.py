import numpy as np
import pytest
import skfuzzy
from skfuzzy import control

import cloudfis as cf
from cloudfis.errors import FormatError
from tests.formats.samples import assert_same_answers
from tests.workloads import STANDARD, random_rows, tipper

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:skfuzzy")


def tipping_problem(step=1.0):
    quality, service = (control.Antecedent(np.arange(11), name) for name in ("quality", "service"))
    tip = control.Consequent(np.linspace(0, 25, round(25 / step) + 1), "tip")
    quality.automf(3)
    service.automf(3)
    for name, corners in {"low": [0, 0, 13], "medium": [0, 13, 25], "high": [13, 25, 25]}.items():
        tip[name] = skfuzzy.trimf(tip.universe, corners)
    rules = [
        control.Rule(quality["poor"] | service["poor"], tip["low"]),
        control.Rule(service["average"], tip["medium"]),
        control.Rule(service["good"] | quality["good"], tip["high"]),
    ]
    return quality, service, tip, rules


def assert_agree(system, theirs, tolerance):
    simulation = control.ControlSystemSimulation(theirs)
    for row in random_rows(system, 8):
        simulation.inputs(dict(zip(system.input_names, row, strict=True)))
        simulation.compute()
        outputs = [simulation.output[name] for name in system.output_names]
        assert system.evaluate([row])[0] == pytest.approx(outputs, abs=tolerance)


def test_the_tipping_problem():
    theirs = control.ControlSystem(tipping_problem(step=0.01)[-1])
    system = cf.from_skfuzzy(theirs)
    assert system.rules == tipper().rules
    assert system.outputs[0]["medium"] == cf.Triangle(0, 13, 25)
    assert_same_answers(tipper(), system)
    assert_agree(system, theirs, 1e-5)


def test_the_documented_tip_differs_only_by_its_coarse_universe():
    system = cf.from_skfuzzy(control.ControlSystem(tipping_problem()[-1]))
    assert system(quality=6.5, service=9.8) == pytest.approx(19.8476, abs=0.02)


def test_operators_weights_curves_and_chains():
    quality, service, tip, rules = tipping_problem(step=0.05)
    tip["odd"] = skfuzzy.gaussmf(tip.universe, 8, 2)
    mood = control.Consequent(np.linspace(0, 1, 501), "mood", "bisector")
    mood.automf(3)
    condition = ~quality["poor"] & ~(service["good"] | service["poor"])
    rules += [
        control.Rule(condition, [tip["odd"] % 0.5, mood["poor"]], and_func=lambda a, b: a * b),
        control.Rule(tip["high"], mood["good"]),
    ]
    theirs = control.ControlSystem(rules)
    assert_agree(cf.from_skfuzzy(theirs), theirs, 2e-3)


def test_an_unknown_operator_is_refused():
    quality, service, tip, _ = tipping_problem()
    rule = control.Rule(quality["poor"] & service["poor"], tip["low"], and_func=np.hypot)
    with pytest.raises(FormatError, match=r"rule 1: .*hypot"):
        cf.from_skfuzzy(control.ControlSystem([rule]))


def test_export_agrees_and_comes_back():
    hedged = "if quality is very good and service is not poor then tip is somewhat high with 0.5"
    system = tipper(and_="einstein_product")
    system = system.replace(rules=[*system.rules, hedged])
    assert_agree(system, cf.to_skfuzzy(system), 5e-3)
    assert_same_answers(tipper(), cf.from_skfuzzy(cf.to_skfuzzy(tipper())))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: tipper().with_clouds(0.1), r"clouds.*classical\(\)"),
        (lambda: tipper(implication="product"), "'product' implication"),
        (lambda: tipper(default=0), "default of 'tip'"),
        (STANDARD["tsk49"], "sugeno"),
    ],
)
def test_export_names_what_it_cannot_hold(make, message):
    with pytest.raises(FormatError, match=f"scikit-fuzzy cannot hold .*{message}"):
        cf.to_skfuzzy(make())


def test_a_finely_sampled_curve_is_thinned_not_refused():
    universe = np.arange(0, 25, 0.001)
    x, y = control.Antecedent(universe, "x"), control.Consequent(np.arange(3), "y")
    x["cut"] = np.exp(-0.5 * ((universe - 12) / 3) ** 2) * (universe < 14.0005)
    y.automf(3)
    system = cf.from_skfuzzy(control.ControlSystem([control.Rule(x["cut"], y["good"])]))
    assert system.inputs[0]["cut"].membership(universe) == pytest.approx(x["cut"].mf, abs=1e-6)
