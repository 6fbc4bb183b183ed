import numpy as np
import pytest
from matplotlib import pyplot

from cloudfis import Cloud, CloudFISError, HalfCloud, TrapezoidCloud, plot
from cloudfis.clouds import MultiCloud, POrderCloud
from cloudfis.hesitant import HesitantTable

pytestmark = pytest.mark.filterwarnings("error")

CLOUD = Cloud(20, 3, 0.3)


@pytest.mark.parametrize(
    "cloud",
    [CLOUD, Cloud(0, 0, 1), HalfCloud(0, 1, 0.5, "rising"), TrapezoidCloud(0, 1, 1, 2, 0.1, 0)],
)
def test_drops_with_their_curves(cloud):
    ax = plot.cloud(cloud, 50, rng=1)
    assert np.array_equal(ax.collections[0].get_offsets().T, cloud.drops(50, rng=1))
    x = ax.lines[0].get_xdata()
    curves = [cloud.expectation_curve(x), *cloud.envelopes(x)]
    assert np.array_equal([line.get_ydata() for line in ax.lines], curves)


def test_other_kinds_of_cloud():
    plane = MultiCloud([CLOUD, Cloud(0, 1)])
    assert sorted(plot.cloud(plane, 9).collections[0].get_array()) == sorted(plane.drops(9, 0)[1])
    space = pyplot.figure().add_subplot(projection="3d")
    assert plot.cloud(plane, ax=space).get_zlabel() == "certainty"
    assert len(plot.cloud(POrderCloud(0, (1, 0.1), 0.01)).lines) == 3
    assert len(plot.cloud(Cloud(1, 0)).lines) == 1
    low, high = plot.cloud_widths(CLOUD).get_ylim()
    assert 1.5 < low < 2.3 < 3.7 < high < 4.5
    with pytest.raises(CloudFISError, match="pick two"):
        plot.cloud(MultiCloud([CLOUD] * 3))


@pytest.mark.parametrize("decimals", [0, 9])
def test_the_fitted_density_lies_over_the_histogram(decimals):
    x = CLOUD.drops(50_000, rng=0)[0].round(decimals)
    ax = plot.cloud_fit(CLOUD, x, name="$price$")
    heights, edges, _ = ax.patches[0].get_data()
    assert edges[0] <= x.min() < x.max() <= edges[-1]
    drawn = np.interp((edges[1:] + edges[:-1]) / 2, *ax.lines[0].get_data())
    assert heights == pytest.approx(drawn, abs=0.01)
    assert ax.get_xlabel() == r"\$price\$"


def test_the_dendrogram_names_its_leaves_and_reads_in_similarity():
    tree = HesitantTable({"a": [0.1], "b": [0.9], "c": [0.2]}).cluster(by="distance")
    ax = plot.dendrogram(tree, 0.8)
    assert [label.get_text() for label in ax.get_xticklabels()] == ["b", "a", "c"]
    assert ax.yaxis.get_major_formatter()(ax.lines[0].get_ydata()[0]) == "0.8"
    many = HesitantTable(np.random.default_rng(0).random((300, 3))).cluster()
    assert len(plot.dendrogram(many).get_xticklabels()) == 40
