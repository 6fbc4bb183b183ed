import math

import numpy as np
import pytest
from scipy import integrate, special, stats

from cloudfis import Cloud, CloudFISError


def over_widths(function, en, he):
    """The mean of `function(|w|)`, by adaptive quadrature in the log of the width."""

    def integrand(u):
        w = math.exp(u)
        return function(w) * w * sum(math.exp(-(((s - en) / he) ** 2) / 2) for s in (w, -w))

    low, high = math.log(max(en - 12 * he, 1e-14)), math.log(en + 14 * he)
    cuts = np.linspace(low, high, 30)[1:-1]
    total = integrate.quad(integrand, low, high, points=cuts, epsabs=0, epsrel=1e-11, limit=300)[0]
    return total / he / math.sqrt(2 * math.pi)


@pytest.mark.parametrize("he", [0.003, 0.1, 0.12, 0.3, 0.7, 5])
@pytest.mark.parametrize("d", [1e-6, 0.0025, 0.1, 1, 5, 9])
def test_density_and_tail_match_quadrature(he, d):
    cloud = Cloud(0, 1, he)
    density = over_widths(lambda w: math.exp(-((d / w) ** 2) / 2) / w, 1, he)
    assert cloud.pdf([-d, d]) == pytest.approx(density / math.sqrt(2 * math.pi), rel=1e-7, abs=0)
    tail = over_widths(lambda w: special.ndtr(-d / w), 1, he)
    assert cloud.cdf(-d) == pytest.approx(tail, rel=1e-8, abs=0)
    assert cloud.quantile(tail) == pytest.approx(-d, rel=1e-7, abs=1e-11)


def test_the_ends_are_the_normal_and_the_bessel_distribution():
    x = np.linspace(-30, 30, 120)
    assert Cloud(1, 2).pdf(x) == pytest.approx(stats.norm(1, 2).pdf(x), rel=1e-9, abs=0)
    assert Cloud(1, 2).cdf(x) == pytest.approx(stats.norm(1, 2).cdf(x), rel=1e-9, abs=0)
    assert Cloud(0, 0, 1).pdf(x) == pytest.approx(special.k0(np.abs(x)) / math.pi, rel=1e-7, abs=0)


def test_drops_follow_the_cdf():
    cloud = Cloud(1e9, 3, 2)
    assert stats.kstest(cloud.drops(50_000, rng=0)[0], cloud.cdf).pvalue > 0.01


@pytest.mark.filterwarnings("error")
def test_limits_and_a_cloud_of_no_width():
    cloud, point = Cloud(2, 1, 0.5), Cloud(2, 0)
    assert cloud.cdf([-np.inf, 2, np.inf]).tolist() == [0, 0.5, 1]
    assert cloud.quantile([0, 0.5, 1]).tolist() == [-np.inf, 2, np.inf]
    assert Cloud(0, 0, 1).pdf(np.inf) == 0
    assert point.cdf([1, 2, 3]).tolist() == [0, 1, 1]
    assert (point.pdf(1), point.quantile(0.9)) == (0, 2)
    with pytest.raises(CloudFISError, match="not 95"):
        cloud.quantile(95)


def test_moments():
    cloud = Cloud(9, 2, 0.6)
    assert [cloud.moment(n) for n in range(4)] == pytest.approx([1, 0, cloud.variance, 0])
    assert cloud.moment(4) == pytest.approx(3 * (16 + 6 * 4 * 0.36 + 3 * 0.36**2))
    assert cloud.moment(6) == pytest.approx(15 * over_widths(lambda w: w**6, 2, 0.6))
    assert cloud.kurtosis == pytest.approx(cloud.moment(4) / cloud.std**4)
    assert (Cloud(0, 1).kurtosis, Cloud(0, 0, 1).kurtosis) == (3, 9)


def test_the_three_en_rule_is_about_area_not_drops():
    cloud = Cloud(0, 1, 0.7)
    assert cloud.contribution(-3, 3) == pytest.approx(0.9973, abs=1e-4)
    assert cloud.cdf(3) - cloud.cdf(-3) == pytest.approx(0.9671, abs=1e-4)
