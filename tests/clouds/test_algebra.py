"""Arithmetic, similarity and new concepts."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from cloudfis import Cloud, CloudFISError, HalfCloud
from cloudfis.clouds import floating_cloud, golden_section, synthesize, textbook_arithmetic

sizes = st.just(0) | st.floats(0.05, 5)
clouds = st.builds(Cloud, st.floats(-10, 10), sizes, sizes)
wide_clouds = st.builds(Cloud, st.floats(-10, 10), st.floats(0.1, 5), st.floats(0, 1))
PLACES = np.linspace(-80, 80, 64_001)


def numbers(cloud):
    return cloud.ex, cloud.en, cloud.he


def raw_moment(cloud, order):
    return sum(
        math.comb(order, k) * cloud.moment(k) * cloud.ex ** (order - k) for k in range(order + 1)
    )


@given(clouds, clouds)
def test_a_sum_has_the_first_four_moments_of_summed_drops(a, b):
    for total, mean in ((a + b, a.ex + b.ex), (a - b, a.ex - b.ex)):
        assert (total.ex, total.variance) == pytest.approx((mean, a.variance + b.variance))
        fourth = a.moment(4) + 6 * a.variance * b.variance + b.moment(4)
        assert total.moment(4) == pytest.approx(fourth)


@given(wide_clouds, wide_clouds)
def test_a_product_has_the_moments_of_multiplied_drops(a, b):
    product, mean = a * b, a.ex * b.ex
    raw = [raw_moment(a, k) * raw_moment(b, k) for k in range(5)]
    variance = raw[2] - mean**2
    fourth = sum(math.comb(4, k) * raw[k] * (-mean) ** (4 - k) for k in range(5))
    assert (product.ex, product.variance) == pytest.approx((mean, variance))
    assert product.kurtosis == pytest.approx(min(fourth / variance**2, 9), rel=1e-5)


def test_a_quotient_describes_divided_drops():
    a, b = Cloud(10, 0.3, 0.1), Cloud(-5, 0.1, 0.03)
    drops = a.drops(300_000, rng=0)[0] / b.drops(300_000, rng=1)[0]
    assert numbers(a / b) == pytest.approx(numbers(Cloud.fit(drops)), rel=0.04)


def test_numbers_shift_and_scale():
    cloud = Cloud(2, 1, 0.25)
    assert cloud + 1 == 1 + cloud == cloud - -1 == Cloud(3, 1, 0.25)
    assert np.float64(-2) * cloud == cloud * -2 == cloud / -0.5 == Cloud(-4, 2, 0.5)
    assert 1 - cloud == -cloud + 1 == Cloud(-1, 1, 0.25)
    assert sum([Cloud(0, 1, 0.3)] * 2).he == pytest.approx(0.297, abs=5e-4)
    assert (1 / Cloud(10, 1)).en == pytest.approx(0.01)
    with pytest.raises(TypeError):
        cloud + "1"


def test_textbook_rules():
    a, b = Cloud(10, 3, 0.3), Cloud(-5, 2, 0.2)
    spread = math.hypot(3 / 10, 2 / 5)
    for sign, expected in {
        "-": (15, math.hypot(3, 2), math.hypot(0.3, 0.2)),
        "*": (-50, 50 * spread, 5 * spread),
        "/": (-2, 2 * spread, 0.2 * spread),
    }.items():
        assert numbers(textbook_arithmetic(a, sign, b)) == pytest.approx(expected)


@settings(max_examples=30)
@given(wide_clouds, wide_clouds)
def test_overlap_and_synthesis_match_the_areas_under_the_curves(a, b):
    first, second = a.expectation_curve(PLACES), b.expectation_curve(PLACES)
    overlap = 2 * np.minimum(first, second).sum() / (first + second).sum()
    assert a.similarity(b) == b.similarity(a) == pytest.approx(overlap, abs=1e-4)
    joined = synthesize(a, b)
    area = np.trapezoid(np.maximum(first, second), PLACES)
    assert joined.en == pytest.approx(area / math.sqrt(2 * math.pi), rel=1e-4)
    share = second[second > first].sum() / np.maximum(first, second).sum()
    assert joined.ex == pytest.approx(a.ex + share * (b.ex - a.ex), abs=0.02)


@given(clouds, clouds, st.sampled_from(["overlap", "boundary", "wasserstein", "kl"]))
def test_similarity_is_symmetric_bounded_and_reflexive(a, b, method):
    assert 0 <= a.similarity(b, method) == pytest.approx(b.similarity(a, method))
    assert a.similarity(b, method) <= a.similarity(a, method) == 1
    assert synthesize(a, a) == a


def test_known_similarities_and_distances():
    a, b = Cloud(1.5, 0.62666, 0.339), Cloud(4.6, 0.60159, 0.30862)
    assert (a.similarity(b), a.similarity(b, "boundary")) == pytest.approx((0.0116, 0.3283), 4e-3)
    a, b = Cloud(0, 1, 0.1), Cloud(1, 2, 0.5)
    assert a.distance(b) == pytest.approx(1.4548, abs=1e-4)
    square = integrate.quad(lambda p: (a.quantile(p) - b.quantile(p)) ** 2, 0, 1, epsabs=1e-6)[0]
    assert a.distance(b, "exact_wasserstein") == pytest.approx(math.sqrt(square), abs=1e-6)
    p, q = stats.norm(0, 1.3).logpdf(PLACES), stats.norm(1, 3.5).logpdf(PLACES)
    divergence = np.trapezoid((np.exp(p) - np.exp(q)) * (p - q), PLACES)
    assert a.distance(b, "kl") == pytest.approx(divergence)


def test_floating_clouds_intervals_and_scales():
    assert numbers(floating_cloud(Cloud(4, 3, 0.5), Cloud(0, 1, 0.1), 1)) == pytest.approx(
        (1, 1.5, 0.2)
    )
    assert Cloud.from_interval(2, 14, he=0.1) == Cloud(8, 2, 0.1)
    scale = np.array([numbers(cloud) for cloud in golden_section(0, 1, he=0.005)])
    expected = [[0, 0.103, 0.013], [0.309, 0.064, 0.008], [0.5, 0.039, 0.005]]
    assert scale[:3] == pytest.approx(np.array(expected), abs=5e-4)
    assert scale[:, 0] == pytest.approx(1 - scale[::-1, 0])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda c: c / c, "cannot divide"),
        (lambda c: c / 0, "cannot divide"),
        (lambda c: c.similarity(c, "overlaps"), "did you mean 'overlap'"),
        (lambda c: c.distance(HalfCloud(0, 1, 0, "rising")), "whole cloud"),
        (lambda c: floating_cloud(c, c + 1, 5), "between 1 and 2"),
        (lambda c: golden_section(0, 1, 4), "odd number"),
        (lambda c: Cloud.from_interval(1, 0), "backward"),
    ],
)
def test_faults_are_named(call, words):
    with pytest.raises(CloudFISError, match=words):
        call(Cloud(1, 1, 0.1))
