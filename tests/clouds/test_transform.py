import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.mixture import GaussianMixture

from cloudfis import Cloud, CloudFISError, Variable
from cloudfis.clouds import MultiCloud, classify, cloud_transform, merge_concepts, synthesize

pytestmark = pytest.mark.filterwarnings("error")


def mixture(means, count=3000, sigma=1.0):
    rng = np.random.default_rng(0)
    return rng.normal(rng.choice(means, count), sigma)


def table(clouds):
    return np.array([(cloud.ex, cloud.en, cloud.he) for cloud in clouds])


def test_the_clouds_follow_scikit_learns_mixture():
    x = mixture([0, 4, 4, 15])
    peer = GaussianMixture(3, tol=1e-7, max_iter=500, means_init=[[0], [4], [15]], random_state=0)
    peer.fit(x[:, None])
    means, sigmas = peer.means_.ravel(), np.sqrt(peer.covariances_.ravel())
    alpha = np.array([*[(means[1] - means[0]) / 3 / (sigmas[0] + sigmas[1])] * 2, 1])
    expected = np.column_stack([means, (1 + alpha) * sigmas / 2, (1 - alpha) * sigmas / 6])
    assert table(cloud_transform(x)) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("x", "centres"),
    [
        (mixture([3]), [3]),
        (mixture([0, 1]), [0.5]),
        (Cloud(0, 1, 0.5).drops(5000, rng=0)[0], [0]),
        (mixture([0, 9], count=60), [0, 9]),
        (mixture([0, 12], sigma=2).round(), [0, 12]),
        (mixture([0] * 49 + [10]), [0, 10]),
        (mixture(range(0, 42, 6)), range(0, 42, 6)),
        (np.append(mixture([0, 8, 1000], count=30_000), 1e6), [0, 8, 1000]),
        (np.repeat([0, 128, 255], 50), [0, 128, 255]),
        ([7, 7, 7], [7]),
        ([1, 2], [1.5]),
    ],
)
def test_the_number_of_concepts_is_found(x, centres):
    assert table(cloud_transform(x))[:, 0] == pytest.approx(list(centres), abs=0.4)


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_units_and_offset_do_not_matter(scale, offset):
    x = mixture([0, 4, 9])
    moved = table(cloud_transform(scale * x + offset))
    assert (moved - [offset, 0, 0]) / scale == pytest.approx(table(cloud_transform(x)), abs=1e-3)


def test_merging_joins_the_nearest_first():
    a, b, c = Cloud(0, 1, 0.1), Cloud(9, 1, 0.1), Cloud(11, 2, 0.1)
    assert merge_concepts([a, b, c], 2) == [a, synthesize(b, c)]
    assert merge_concepts([a, b], 5) == [a, b]
    planes = [MultiCloud([a, a]), MultiCloud([a, b]), MultiCloud([a, c])]
    assert merge_concepts(planes, 2) == [planes[0], MultiCloud([a, synthesize(b, c)])]


def test_classify_picks_the_highest_certainty_even_far_out():
    concepts, x = [Cloud(0, 1, 0.1), Cloud(4, 2, 0.5)], np.linspace(-9, 9, 100)
    assert (classify(concepts, x) == np.argmax([c.membership(x) for c in concepts], axis=0)).all()
    assert classify([Cloud(0, 1), Cloud(5, 1)], [-1e4, 1e4]).tolist() == [0, 1]
    assert classify([Cloud(0, 0), Cloud(5, 0)], [2, 3]).tolist() == [0, 1]
    planes = [MultiCloud(concepts), MultiCloud(concepts[::-1])]
    assert classify(planes, [[[0, 4], [4, 0]]]).tolist() == [[0, 1]]


def test_a_variable_from_data_peaks_at_its_concepts():
    x = mixture([10, 20, 60])
    variable = Variable.from_data("load", x)
    assert (list(variable.terms), variable.range) == (["low", "medium", "high"], (x.min(), x.max()))
    peaks = [term.membership([10, 20, 60]) for term in variable.terms.values()]
    assert np.diag(peaks) == pytest.approx(1, abs=0.001)
    assert len(Variable.from_data("one peak", mixture([0])).terms) == 3
    assert list(Variable.from_data("named", x, ["idle", "busy"]).terms) == ["idle", "busy"]


@settings(max_examples=40)
@given(
    st.lists(st.floats(-1e6, 1e6).map(lambda x: round(x, 3)), min_size=5, max_size=60, unique=True),
    st.sampled_from([None, 2, 5]),
    st.sampled_from([1, 10]),
)
def test_a_variable_from_any_data_covers_its_range(values, terms, repeats):
    variable = Variable.from_data("x", values * repeats, terms)
    places = np.append(np.linspace(*variable.range, 500), values)
    assert (
        np.max([term.membership(places) for term in variable.terms.values()], axis=0).min() > 0.45
    )
    assert terms in (None, len(variable.terms))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: cloud_transform([]), "at least 2"),
        (lambda: cloud_transform([1, 1, 2], 3), "there are 2"),
        (lambda: merge_concepts([], 1), "one or more"),
        (lambda: Variable.from_data("t", [3, 3]), "spans no range"),
        (lambda: Variable.from_data("t", [3, np.nan]), "data of 't' is nan"),
        (lambda: Variable.from_data("t", [3, 4], 1), "two or more"),
    ],
)
def test_faults_are_named(call, words):
    with pytest.raises(CloudFISError, match=words):
        call()
