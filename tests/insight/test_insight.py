import numpy as np
import pytest

import cloudfis as cf
from cloudfis.insight import Interval, RuleGroup
from tests import reference
from tests.random_systems import random_condition, random_mamdani, random_variable
from tests.workloads import STANDARD, grid_system, random_rows, tipper


def test_explain_shows_the_working():
    working = tipper().explain({"service": 12, "quality": 4})
    assert working.inputs == {"quality": 4, "service": 10}
    assert working.memberships["quality"] == pytest.approx({"poor": 0.2, "average": 0.8, "good": 0})
    assert [(fired.number, round(fired.strength, 9)) for fired in working.fired] == [
        (3, 1),
        (1, 0.2),
    ]
    assert working.outputs == {"tip": tipper()(4, 10)}
    assert "0.2       if quality is poor or service is poor then tip is low" in str(working)


@pytest.mark.parametrize("aggregation", ["max", "probabilistic_sum"])
def test_the_explained_set_is_the_references(aggregation):
    for seed in range(8):
        system = random_mamdani(
            np.random.default_rng(seed),
            "curved",
            aggregation=aggregation,
            output_hedges=("", "not"),
        )
        x, heights = system.explain([0.3, -0.2]).output_set()
        expected = reference.output_set(system, system.outputs[0], [0.3, -0.2], x)
        np.testing.assert_allclose(heights, expected, atol=1e-6)


def test_explained_values_and_shares_make_the_output_even_far_out():
    system = STANDARD["tsk49"]()
    system = system.replace(inputs=[variable.replace(saturate=False) for variable in system.inputs])
    for point in ([0.3, -0.4], [40, 0.1]):
        working = system.explain(point)
        assert sum(fired.share * fired.value for fired in working.fired) == pytest.approx(
            system(*point)
        )
    assert working.fired[0].strength == 0


def test_explain_says_when_nothing_fires_but_refuses_nan():
    system = tipper()
    assert "no rule fires, and there is no default" in str(
        system.replace(rules=system.rules[:1]).explain([9, 9])
    )
    with pytest.raises(cf.CloudFISError, match="'service' is nan"):
        system.explain([1, np.nan])


def test_a_sound_table_is_ok_and_its_reach_is_found():
    report = STANDARD["pd49"]().check()
    assert report.ok
    assert report.exhaustive
    assert report.reachable["y"] == pytest.approx((-8 / 9, 8 / 9))


def test_check_finds_each_kind_of_fault():
    full = grid_system(2, 3, "triangle")
    extra = "if x1 is t0 and x0 is t0 then y is t1; if x0 is t0 and x1 is t1 then y is t0"
    report = full.replace(rules=[full.rules[:6], extra]).check()
    assert [gap.region for gap in report.gaps] == [{"x0": Interval(1, 1), "x1": Interval(-1, 1)}]
    assert report.conflicts == (RuleGroup("y", (1, 7)),)
    assert report.duplicates == (RuleGroup("y", (2, 8)),)
    assert report.unused_terms == (("x0", "t2"),)
    assert "y       x0 = 1\n" in str(report)


def test_gaps_are_exactly_where_nothing_fires():
    seen = 0
    for seed in range(25):
        rng = np.random.default_rng(seed)
        inputs = [random_variable(rng, name, "straight", 3) for name in "ab"]
        rules = [f"if {random_condition(rng, inputs, 1)} then y is one" for _ in range(3)]
        system = cf.sugeno(inputs, [cf.Variable("y", (0, 1), {"one": 1})], rules)
        gaps = system.check().gaps
        x = np.array([*random_rows(system, 300), *(list(gap.example.values()) for gap in gaps)])
        inside = [any(a in gap.region["a"] and b in gap.region["b"] for gap in gaps) for a, b in x]
        assert inside == np.isnan(system.evaluate(x, default=np.nan)[:, 0]).tolist(), seed
        seen += len(gaps)
    assert seen > 20


def test_a_vast_space_is_sampled_and_says_so():
    inputs = [cf.Variable.uniform(f"x{i}", (0, 1), 5, shape="triangle") for i in range(12)]
    report = cf.sugeno(
        inputs, [cf.Variable("y", (0, 1), {"one": 1})], "if x3 is NB then y is one"
    ).check()
    assert not report.exhaustive
    assert "y       0.25 <= x3 <= 1\n" in str(report)
    assert "by sampling" in str(report)


def test_names_stay_text_in_a_notebook():
    x = cf.Variable.uniform("<script>", (0, 1), ["<b>", "b"])
    system = cf.mamdani([x], [x.replace(name="y")], "if <script> is <b> then y is b", name="<i>")
    for shown in (system, system.explain([0.5]), system.check()):
        page = shown._repr_html_()
        assert "&lt;script&gt;" in page
        assert not any(tag in page for tag in ("<script>", "<b>", "<i>"))


def test_a_large_system_prints_briefly():
    text = str(STANDARD["big625"]())
    assert text.startswith("Mamdani system, 625 rules")
    assert text.endswith("... and 565 more")


@pytest.mark.parametrize(("rules", "inputs"), [(100, 5), (900, 2)])
def test_no_narrow_rule_fires_inside_a_sampled_gap(rules, inputs):
    centers, half = np.random.default_rng(0).random((inputs, rules)), 0.01
    variables = [
        cf.Variable(
            f"x{j}",
            (0, 1),
            {f"t{i}": cf.Triangle(c - half, c, c + half) for i, c in enumerate(row)},
        )
        for j, row in enumerate(centers)
    ]
    text = [
        f"if {' and '.join(f'x{j} is t{i}' for j in range(inputs))} then y is one"
        for i in range(rules)
    ]
    report = cf.sugeno(variables, [cf.Variable("y", (0, 1), {"one": 1})], text).check()
    assert not report.exhaustive
    assert len(report.gaps) > 5
    for gap in report.gaps:
        low, high = np.array([interval[:2] for interval in gap.region.values()]).T
        assert not ((centers.T + half > low) & (centers.T - half < high)).all(axis=1).any()
