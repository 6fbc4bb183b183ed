"""Seeded random terms and rule bases."""

import numpy as np

import cloudfis as cf
from cloudfis import model


def random_term(rng, family, low=-1.0, high=1.0, he_ratio=0.1):
    """A term that may be narrow or wide, and may stick out of the range."""
    center = rng.uniform(low, high)
    left, right, core = (high - low) * 10 ** rng.uniform(-1.5, -0.2, 3)
    sign = rng.choice([-1, 1])
    families = {
        "straight": [
            lambda: model.Triangle(center - left, center, center + right),
            lambda: model.Triangle(center, center, center + right),
            lambda: model.Trapezoid(center - left, center, center + core, center + core + right),
            lambda: model.Ramp(center - sign * left, center),
            lambda: model.Rectangle(center - left, center + right),
            lambda: model.Points(
                list(
                    zip(
                        center + np.sort(rng.uniform(-left, right, 5)),
                        rng.uniform(0, 1, 5),
                        strict=True,
                    )
                )
            ),
            lambda: model.Scaled(model.Triangle(center - left, center, center + right), 0.7),
        ],
        "gaussian": [
            lambda: model.Gaussian(center, left / 2),
            lambda: model.GaussianProduct(center, left / 2, center + core, right / 2),
            lambda: cf.HalfCloud(center, left / 2, 0, rng.choice(["rising", "falling"])),
        ],
        "cloud": [
            lambda: cf.Cloud(center, left / 2, he_ratio * left / 2),
            lambda: cf.HalfCloud(
                center, left / 2, he_ratio * left / 2, rng.choice(["rising", "falling"])
            ),
            lambda: cf.TrapezoidCloud(
                center, center + core, left, right, he_ratio * left, he_ratio * right
            ),
        ],
        "curved": [
            lambda: model.Bell(center, left, rng.uniform(0.7, 4)),
            lambda: model.Sigmoid(center, sign * 3 / left),
            lambda: model.SigmoidProduct(center, 4 / left, center + core, -4 / right),
            lambda: model.SigmoidDifference(center, 4 / left, center + core, 4 / right),
            lambda: model.PiShape(center - left, center, center + core, center + core + right),
            lambda: model.SShape(center - left, center),
            lambda: model.ZShape(center, center + right),
            lambda: model.Cosine(center, 2 * left),
            lambda: model.Concave(center - sign * left, center),
            lambda: model.Spike(center, 4 * left),
            lambda: model.Arc(center - sign * left, center),
            lambda: model.SemiEllipse(center - left, center + left),
            lambda: model.GaussianProduct(center, left, center - min(left, right), right),
            lambda: cf.TrapezoidCloud(center, center, left, right, 0.3 * left, 0.1 * right),
        ],
    }
    makers = [make for name in family.split("+") for make in families[name]]
    return makers[rng.integers(len(makers))]()


def random_variable(rng, name, family, count, bounds=(-1.0, 1.0), he_ratio=0.1):
    terms = {f"t{i}": random_term(rng, family, *bounds, he_ratio) for i in range(count)}
    return cf.Variable(name, bounds, terms)


def random_condition(rng, inputs, depth=2, hedges=("not", "very", "somewhat", "pow(1.5)")):
    if depth == 0 or rng.random() < 0.25:
        variable = inputs[rng.integers(len(inputs))]
        hedge = rng.choice(hedges) if rng.random() < 0.25 else ""
        return f"{variable.name} is {hedge} {rng.choice(list(variable.terms))}"
    parts = [
        f"({random_condition(rng, inputs, depth - 1, hedges)})" for _ in range(rng.integers(2, 4))
    ]
    return rng.choice([" and ", " and ", " or "]).join(parts)


def random_mamdani(rng, family, he_ratio=0.1, output_hedges=("",), **options):
    """Two inputs with broad terms, and one output whose terms come from `family`."""
    inputs = [
        cf.Variable.uniform(name, (-1, 1), 3, shape=rng.choice(["triangle", "gaussian"]))
        for name in "ab"
    ]
    output = random_variable(rng, "y", family, rng.integers(2, 7), (2.0, 12.0), he_ratio)
    rules = [
        f"if {random_condition(rng, inputs)} then y is {rng.choice(output_hedges)} "
        f"{rng.choice(list(output.terms))} with {rng.choice([1, 1, rng.uniform(0.1, 1)])}"
        for _ in range(rng.integers(3, 9))
    ]
    return cf.mamdani(inputs, [output], rules, **options)
