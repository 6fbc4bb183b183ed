"""Multi-dimensional and p-order clouds."""

import numpy as np
import pytest

import cloudfis as cf
from cloudfis import Cloud, CloudFISError
from cloudfis.clouds import MultiCloud, POrderCloud

pytestmark = pytest.mark.filterwarnings("error")

PLANE = MultiCloud([Cloud(21, 2, 0.2), Cloud(45, 10, 0.5)])


def table(cloud):
    return np.array([(axis.ex, axis.en, axis.he) for axis in cloud.axes])


def test_conditional_generators_agree_with_the_mean_certainty():
    drawn = PLANE.certainty(np.tile([23, 38], (50_000, 1)), rng=0)
    assert drawn.mean() == pytest.approx(PLANE.membership([23, 38]), abs=0.001)
    crisp = MultiCloud(axis.classical() for axis in PLANE.axes)
    points, mu = crisp.drops(50, rng=0)
    assert crisp.membership(points) == pytest.approx(mu)
    assert crisp.membership(crisp.values(mu, rng=1)) == pytest.approx(mu)


def test_a_rule_uses_the_axes_as_terms():
    inputs = [
        cf.Variable(name, (0, 100), {"mild": axis})
        for name, axis in zip("th", PLANE.axes, strict=True)
    ]
    comfort = cf.Variable("comfort", (0, 1), {"yes": 1, "no": 0})
    rules = "if (t, h) is mild then comfort is yes\nif not ((t, h) is mild) then comfort is no"
    assert cf.sugeno(inputs, [comfort], rules)(23, 38) == pytest.approx(PLANE.membership([23, 38]))


@pytest.mark.parametrize("ratios", [(0, 0), (0.1, 0.03), (0.2, 0.1, 0.05), (0.3, 0.7)])
def test_the_backward_generator_recovers_each_axis(ratios):
    cloud = MultiCloud(Cloud(1e3 * i, 10.0**i, 10.0**i * k) for i, k in enumerate(ratios))
    fitted = MultiCloud.fit(*cloud.drops(30_000, rng=1))
    assert np.abs((table(fitted) - table(cloud)) / table(cloud)[:, 1:2]).max() < 0.02


def test_without_certainties_each_axis_is_fitted_alone():
    points = PLANE.drops(100, rng=2)[0]
    fitted = MultiCloud.fit(points, method="first_moment")
    assert fitted.axes[1] == Cloud.fit(points[:, 1], method="first_moment")


def test_p_order_moments_match_the_drops():
    cloud = POrderCloud(3, (1, 0.4), 0.2)
    x, mu = cloud.drops(2_000_000, rng=3)
    assert cloud.variance == pytest.approx(1.2)
    assert cloud.moment(4) == pytest.approx(3 * (1 + 6 * 0.2 + 3 * (0.0256 + 0.0384 + 0.0048)))
    assert [np.mean((x - 3) ** n) for n in (2, 4)] == pytest.approx([1.2, cloud.moment(4)], 0.03)
    assert mu.mean() == pytest.approx(2**-0.5, abs=0.002)


@pytest.mark.parametrize(
    "numbers", [(1, 0.3), (1, 0.1, 0.03), (1, 0.6, 0.3), (1, 0.3, 0.1, 0.05), (1, 0, 0)]
)
def test_the_p_order_fit_is_consistent(numbers):
    x, mu = POrderCloud(1e6, numbers[:-1], numbers[-1]).drops(200_000, rng=4)
    fit = POrderCloud.fit(x, mu, order=len(numbers))
    assert (fit.ex, *fit.entropies, fit.he) == pytest.approx((1e6, *numbers), abs=0.012)


def test_p_order_fit_from_values_alone():
    fit = POrderCloud.fit(POrderCloud(0, (1, 0.6), 0.4).drops(1_000_000, rng=5)[0])
    assert (*fit.entropies, fit.he) == pytest.approx((1, 0.6, 0.4), abs=0.04)
    assert POrderCloud.fit([2, 2, 2]) == POrderCloud(2, (0, 0), 0)


def test_p_order_resampling_finds_structure_in_plain_normal_data():
    fit = POrderCloud.fit(Cloud(0, 1).drops(100_000, rng=6)[0], method="resampled", rng=0)
    assert (*fit.entropies, fit.he) == pytest.approx((0.97, 0.23, 0.065), abs=0.01)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: MultiCloud([]), "list of clouds"),
        (lambda: MultiCloud([(0, 1, 0)]), "whole cloud"),
        (lambda: PLANE.membership([1, 2, 3]), "2 coordinates"),
        (lambda: MultiCloud.fit([[1, 2], [3, np.nan]]), "column 1 is nan at position 1"),
        (lambda: POrderCloud(0, 1, 0.1), "list of numbers"),
        (lambda: POrderCloud.fit([1, 2, 3]), "30 usable drops"),
        (lambda: POrderCloud.fit([1, 2, 3], order=50), "limit is 8"),
    ],
)
def test_faults_are_named(call, words):
    with pytest.raises(CloudFISError, match=words):
        call()
