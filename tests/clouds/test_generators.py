"""The forward and conditional generators, against closed forms and plain quadrature."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

from cloudfis import Cloud, CloudFISError, HalfCloud, TrapezoidCloud
from cloudfis.errors import LimitError

MANY = 100_000
EXTREMES = [(1, 0), (0, 1), (0, 0), (1, 5), (1e-9, 1e-10), (1e9, 1e8)]


def follows(sample, cdf):
    return stats.kstest(sample, cdf).pvalue > 1e-3


def folded(en, he):
    return stats.foldnorm(en / he, scale=he).cdf


@pytest.mark.parametrize(("en", "he"), [(1, 0.1), (1, 0.7), (0.5, 2), (0, 1)])
def test_each_drop_has_its_own_folded_normal_width(en, he):
    x, mu = Cloud(5, en, he).drops(MANY, rng=0)
    assert follows(np.abs(x - 5) / np.sqrt(-2 * np.log(mu)), folded(en, he))
    assert x.mean() == pytest.approx(5, abs=0.02)
    assert x.var() == pytest.approx(en**2 + he**2, rel=0.03)


@pytest.mark.parametrize("cloud", [Cloud(0, 1), Cloud(3, 2, 5), HalfCloud(0, 1, 0.3, "rising")])
def test_the_certainty_of_a_drop_is_parameter_free(cloud):
    mu = cloud.drops(MANY, rng=1)[1]
    assert follows(mu, lambda y: 2 * stats.norm.cdf(-np.sqrt(-2 * np.log(y))))
    assert (mu.mean(), mu.var()) == pytest.approx((2**-0.5, 3**-0.5 - 0.5), abs=0.003)


def test_characteristic_function():
    x = Cloud(0, 1, 0.7).drops(MANY, rng=2)[0]
    for s in (0.5, 1, 3):
        q = 1 + 0.49 * s * s
        assert np.cos(s * x).mean() == pytest.approx(math.exp(-s * s / 2 / q) / q**0.5, abs=0.007)


def test_certainty_at_a_fixed_value():
    mu = Cloud(2, 1, 0.7).certainty(np.full(MANY, 3.5), rng=3)
    assert follows(1.5 / np.sqrt(-2 * np.log(mu[mu > 0])), lambda w: _above(w, 1.5 / 38.6))


def _above(width, least):
    """Certainties underflow below the width `least`."""
    cdf = folded(1, 0.7)
    return (cdf(width) - cdf(least)) / (1 - cdf(least))


def test_values_at_a_fixed_certainty():
    cloud, mu = Cloud(2, 1, 0.7), np.full(MANY, math.exp(-2))
    both = cloud.values(mu, rng=4)
    assert follows(np.abs(both - 2) / 2, folded(1, 0.7))
    assert (both > 2).mean() == pytest.approx(0.5, abs=0.01)
    assert cloud.values(mu, rng=4, side="left").max() <= 2
    assert Cloud(2, 1).values(math.exp(-2), side="right") == pytest.approx(4)


@pytest.mark.parametrize(("en", "he"), [(1, 0.01), (1, 0.1), (1, 0.3), (1, 1), (0.2, 3)])
@pytest.mark.parametrize("d", [0.01, 0.5, 1, 3, 6])
def test_mean_certainty_matches_quadrature(en, he, d):
    def integrand(z):
        return math.exp(-((d / (en + he * z)) ** 2) / 2 - z * z / 2) / math.sqrt(2 * math.pi)

    kink = max(-en / he, -12)
    exact = integrate.quad(integrand, -12.5, 12, points=[kink], epsabs=1e-14, limit=200)[0]
    assert Cloud(7, en, he).membership([7 - d, 7 + d]) == pytest.approx(exact, rel=1e-6)


def test_mean_certainty_closed_forms():
    x = np.linspace(-40, 40, 8001)
    assert Cloud(0, 0, 2).membership(x) == pytest.approx(np.exp(-np.abs(x) / 2), abs=1e-8)
    assert Cloud(0, 2).membership(x) == pytest.approx(np.exp(-x * x / 8), abs=1e-14)
    area = np.trapezoid(Cloud(0, 1, 0.7).membership(x), x)
    assert area == pytest.approx(math.sqrt(2 * math.pi) * stats.foldnorm.mean(1 / 0.7) * 0.7, 1e-4)


def test_envelopes_enclose_the_three_sigma_share():
    cloud = Cloud(0, 1, 0.1)
    x, mu = cloud.drops(MANY, rng=5)
    inner, outer = cloud.envelopes(x)
    assert ((inner <= mu) & (mu <= outer)).mean() == pytest.approx(0.9973, abs=5e-4)
    assert cloud.expectation_curve(1) == pytest.approx(math.exp(-0.5))
    assert Cloud(0, 1, 0.5).envelopes([0, 0.01])[0].tolist() == [1, 0]


@pytest.mark.parametrize(("direction", "side"), [("rising", -1), ("falling", 1)])
def test_a_half_cloud_is_one_side_of_the_whole(direction, side):
    half, whole, d = HalfCloud(1, 2, 0.5, direction), Cloud(1, 2, 0.5), np.array([0.1, 2, 9])
    assert half.membership(1 + side * d) == pytest.approx(whole.membership(1 + d))
    assert (half.membership(1 - side * d) == 1).all()
    assert (half.certainty(1 - side * d, rng=0) == 1).all()
    assert follows(side * (half.drops(MANY, rng=6)[0] - 1), lambda d: 2 * whole.cdf(1 + d) - 1)
    assert (side * (half.values(np.full(99, 0.5), rng=0) - 1) > 0).all()


def test_a_trapezoid_cloud_has_a_core_and_separate_flanks():
    cloud = TrapezoidCloud(1, 3, 0.5, 2, 0.05, 0.2)
    expected = [Cloud(1, 0.5, 0.05).membership(0), 1, 1, Cloud(3, 2, 0.2).membership(6)]
    assert cloud.membership([0, 1, 2.9, 6]) == pytest.approx(expected)
    x, mu = cloud.drops(MANY, rng=7)
    areas = np.array([0.5 * math.sqrt(math.pi / 2), 2, 2 * math.sqrt(math.pi / 2)])
    shares = np.histogram(x, [-np.inf, 1, 3, np.inf])[0] / MANY
    assert shares == pytest.approx(areas / areas.sum(), abs=0.005)
    assert (mu[(x > 1) & (x < 3)] == 1).all()
    assert follows((x[x > 3] - 3) / np.sqrt(-2 * np.log(mu[x > 3])), folded(2, 0.2))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("en", "he"), EXTREMES)
def test_extreme_clouds_give_no_nan(en, he):
    places = [-np.inf, -1e300, -1, 0, 1e-300, 1, np.inf]
    shapes = Cloud(0, en, he), HalfCloud(0, en, he, "rising"), TrapezoidCloud(0, 1, en, 1, he, 0)
    for cloud in shapes:
        x, mu = cloud.drops(200, rng=0)
        assert np.isfinite([*x, *cloud.values([1e-300, 0.5, 1], rng=0)]).all()
        for grades in (mu, cloud.certainty(places, rng=0), cloud.membership(places)):
            assert ((grades >= 0) & (grades <= 1)).all()
        assert cloud.membership(0) == cloud.certainty(0) == 1


def test_a_seed_fixes_the_drops_and_shapes_are_kept():
    cloud = Cloud(0, 1, 0.2)
    assert np.array_equal(cloud.drops(9, rng=1), cloud.drops(9, np.random.default_rng(1)))
    assert not np.array_equal(cloud.drops(9, rng=1), cloud.drops(9, rng=2))
    assert cloud.certainty(np.ones((2, 3))).shape == cloud.values(np.ones((2, 3))).shape == (2, 3)
    assert cloud.drops(0)[0].size == cloud.membership([]).size == 0


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Cloud(0, -1), "En must be at least 0"),
        (lambda: Cloud(math.nan, 1), "Ex must be finite"),
        (lambda: HalfCloud(0, 1, 0, "risin"), "did you mean 'rising'"),
        (lambda: TrapezoidCloud(2, 1, 1, 1), "ex_left <= ex_right"),
        (lambda: Cloud(0, 1).drops(2.5), "whole number"),
        (lambda: Cloud(0, 1).values(0), "above 0"),
        (lambda: Cloud(0, 1).membership([0, math.nan]), "position 1"),
        (lambda: HalfCloud(0, 1, 0, "rising").values(0.5, side="right"), "Choices: 'left'"),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(CloudFISError, match=words):
        call()


def test_too_many_drops_are_refused():
    with pytest.raises(LimitError):
        Cloud(0, 1).drops(10**12)
