"""Systems that the format tests share."""

import dataclasses
import math

import numpy as np

import cloudfis as cf
from cloudfis import model
from tests.workloads import random_rows

SHAPES = {
    "triangle": model.Triangle(-1, 0.1, 1 / 3),
    "shoulder": model.Triangle(-math.inf, -0.5, 0.2),
    "trapezoid": model.Trapezoid(-0.8, -0.2, 0.3, 0.9),
    "gaussian": model.Gaussian(0.2, 0.3),
    "bell": model.Bell(-0.3, 0.4, 2),
    "sigmoid": model.Sigmoid(0.1, -7),
    "ramp": model.Ramp(0.8, -0.6),
    "rectangle": model.Rectangle(0.25, math.inf),
    "arc": model.Arc(-0.5, 0.5),
    "semi_ellipse": model.SemiEllipse(-0.4, 0.7),
    "s_shape": model.SShape(-0.1, 0.6),
    "z_shape": model.ZShape(-0.7, 0.1),
    "pi_shape": model.PiShape(-0.9, -0.3, 0.1, 0.8),
    "cosine": model.Cosine(0.3, 0.9),
    "gaussian_product": model.GaussianProduct(-0.2, 0.1, 0.3, 0.25),
    "concave": model.Concave(0.1, 0.5),
    "spike": model.Spike(-0.1, 2),
    "sigmoid_product": model.SigmoidProduct(-0.4, 9, 0.5, -6),
    "sigmoid_difference": model.SigmoidDifference(-0.4, 9, 0.5, 6),
    "singleton": model.Singleton(0.5),
    "points": model.Points(((-0.5, 0.2), (0, 1), (0, 0.6), (0.7, 0.1))),
    "curve": model.Curve("1 - x^2"),
    "scaled": model.Scaled(model.Triangle(-1, 0, 1), 0.7),
}


def everything():
    """A system that uses every term, option and kind of rule that a file can hold."""
    clouds = {
        "cloud": cf.Cloud(0, 0.3, 0.03),
        "half cloud": cf.HalfCloud(0.5, 0.2, 0.01, "rising"),
        "梯形": cf.TrapezoidCloud(-0.5, -0.1, 0.1, 0.2, 0.01, 0.02),
    }
    a = cf.Variable("a", (-1, 1), SHAPES | clouds)
    b = cf.Variable(
        "rate (°/s)", (-1e-9, 1e22), {"N": cf.Ramp(1, 0), "P": cf.Ramp(0, 1)}, saturate=False
    )
    c = cf.Variable("c", (0, 1), {"-P": cf.Ramp(1, 0), "it's": cf.Ramp(0, 1)})
    y = cf.Output(
        "y",
        (0, 10),
        {"low": cf.Triangle(0, 0, 6), "high": cf.Cloud(10, 2, 0.2)},
        and_="einstein_product",
        or_="bounded_sum",
        implication="product",
        aggregation="probabilistic_sum",
        defuzzifier="bisector",
        resolution=101,
        default=0,
        hold=True,
    )
    consequents = {
        "level": 2.5,
        "plane": cf.Linear([1, 0, -0.5], 1e-7, residual=cf.Cloud(0, 0.1, 0.02)),
        "named": cf.Linear({"rate (°/s)": 2}, 1),
        "wave": "sin(a) + y",
    }
    z = cf.Output("z", (-5, 5), consequents, kind="sugeno", clip=True)
    w = cf.Output("w", (0, 1), {"up": cf.Ramp(0, 1)}, kind="tsukamoto", defuzzifier="weighted_sum")
    text = """
        if a is very cloud or not (a is bell and c is -P) then y is not low with 0.25
        if (a, c) is ("half cloud", "it's") then z is plane and somewhat w is up
        if y is high and a is pow(1.5) 梯形 then z is wave
        if a is any then z is level, w is up
    """
    rules = model.parse_rules(text, [a, b, c], [y, z, w])
    rules += cf.rule_table(b, c, y, "low high \n high low")
    rules.append(dataclasses.replace(rules[0], and_="min", or_="max", implication="min"))
    return cf.FuzzySystem([a, b, c], [y, z, w], rules, name='all "of" it', composition="product")


def assert_same_answers(ours, theirs, tolerance=1e-9):
    assert (theirs.input_names, theirs.output_names) == (ours.input_names, ours.output_names)
    rows = random_rows(ours, 60)
    expected = ours.evaluate(rows, default=np.nan)
    np.testing.assert_allclose(theirs.evaluate(rows, default=np.nan), expected, 0, tolerance)
