"""Any valid system, however absurd its numbers, gives a finite answer or one of our errors."""

import contextlib
import dataclasses
import math

import numpy as np
import pytest

import cloudfis as cf
from cloudfis import model
from cloudfis.model.operators import S_NORMS, T_NORMS
from cloudfis.model.output import DEFUZZIFIERS
from tests.random_systems import random_condition
from tests.reference import SHAPES

SIZES = [0, 5e-324, 1e-300, 1e-12, 0.5, 1, 1, 1 + 2e-16, 2, 1e9, 1e150]
KINDS = [*(kind for kind in SHAPES if kind is not cf.Points), *[cf.Cloud, cf.TrapezoidCloud] * 4]


def absurd_term(rng, family):
    while True:
        kind = rng.choice(family)
        numbers = rng.choice([*SIZES, math.inf], 6) * rng.choice([1, 1, 1, -1], 6)
        with contextlib.suppress(cf.CloudFISError):
            if rng.random() < 0.1:
                return cf.Points(
                    list(zip(np.sort(numbers), rng.choice([0, 1e-300, 0.5, 1], 6), strict=True))
                )
            term = kind(*numbers[: len(dataclasses.fields(kind))])
            return model.Scaled(term, rng.choice(SIZES)) if rng.random() < 0.1 else term


def absurd_system(rng):
    family = rng.choice(KINDS, rng.choice([1, 2, 6]))

    def variable(name):
        bounds = np.sort(rng.choice(SIZES, 2, replace=False) * rng.choice([1, -1], 2))
        terms = {f"t{i}": absurd_term(rng, family) for i in range(3)}
        return cf.Variable(name, bounds, terms, saturate=rng.random() < 0.5)

    inputs = [variable("a"), variable("b")]
    rules = [
        f"if {random_condition(rng, inputs, 1)} then y is t{rng.integers(3)} "
        f"with {rng.choice([1] * 12 + SIZES)}"
        for _ in range(5)
    ]
    options = {"defuzzifier": rng.choice([*DEFUZZIFIERS, *["centroid", "bisector"] * 3])}
    for option, names in {
        "and_": T_NORMS,
        "implication": T_NORMS,
        "composition": T_NORMS,
        "or_": S_NORMS,
        "aggregation": S_NORMS,
    }.items():
        if rng.random() < 0.3:
            options[option] = rng.choice([*names, *list(names)[:2] * 3])
    return cf.mamdani(inputs, [variable("y")], rules, **options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(3))
def test_absurd_systems_answer_or_refuse(seed):
    rng, answered = np.random.default_rng(seed), 0
    for _ in range(80):
        with contextlib.suppress(cf.CloudFISError):
            system = absurd_system(rng)
            (output,) = system.outputs
            x = rng.choice([*SIZES, 1e308], (9, 2)) * rng.choice([1, -1], (9, 2))
            for values in (
                system.evaluate(x, default=np.nan),
                system.sample(x, 2, rng, default=np.nan),
                system.evaluate(x[:2], default=np.nan, noise={"a": rng.choice(SIZES)}),
            ):
                given = values[~np.isnan(values)]
                low, high = output.range if output.forms_a_set else (-1e300, 1e300)
                assert np.all((low <= given) & (given <= high))
                answered += given.size
            str(system.explain(x[0]))
            system.with_clouds()(*x[0])
    assert answered > 1000
