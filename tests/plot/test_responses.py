import numpy as np
import pytest

import cloudfis as cf
from cloudfis import plot
from cloudfis.control import PID, Loop, compare, plants

LOOP = Loop(plants.TransferFunction([2], [10, 1], delay=3), 1, setpoint=1, noise=0.1)


def test_a_response_is_the_median_with_the_setpoint():
    result = LOOP.run(PID(0.6, 0.06), 50, 9)
    setpoint, median = plot.response(result).lines
    assert set(setpoint.get_ydata()) == {1}
    assert median.get_ydata() == pytest.approx(np.median(result["y"], axis=0))
    assert plot.response(result, "u").get_ylabel() == "u"
    with pytest.raises(cf.CloudFISError, match="unknown signal"):
        plot.response(result, "z")


def test_a_comparison_shows_every_law_and_its_failures():
    found = compare(LOOP, {"a": PID(0.6, 0.06), "b": PID(0.3, 0.03), "wild": PID(50)}, 80, 8)
    labels = [text.get_text() for text in plot.response(found).get_legend().get_texts()]
    assert labels == ["setpoint", "a", "b", "wild (8 of 8 failed)"]
    ax, difference = plot.differences(found), found.difference("b")
    assert ax.lines[0].get_xdata() == pytest.approx(
        [difference.percent_low, difference.percent_high]
    )
    assert "worse" in ax.texts[0].get_text()
