import matplotlib.pyplot as plt
import numpy as np
import pytest

from cloudfis import plot
from cloudfis.errors import InputError
from cloudfis.learn import ANFISRegressor
from simulations import clone_controller, identify_plant, mackey_glass


def test_mackey_glass():
    errors = mackey_glass.main(epochs=10)
    assert errors["Gauss-Newton"] < errors["Jang's hybrid rule"] < errors["one plane"] / 20


def test_an_identified_plant_behaves_as_the_real_one_in_a_loop():
    gaps = identify_plant.main(ticks=800)
    assert gaps["learned rules"] < min(0.01, gaps["linear model"] / 5)


def test_a_cloned_controller_behaves_as_the_original():
    gaps = clone_controller.main(runs=6)
    assert gaps["learned rules"] < gaps["linear copy"] / 3


def test_the_learning_curve_shows_the_history():
    X = np.random.default_rng(0).uniform(-2, 2, (80, 1))
    model = ANFISRegressor(terms=2).fit(X, np.sin(X[:, 0]))
    ax = plt.subplots()[1]
    assert plot.learning_curve(model, ax=ax) is ax
    for line, errors in zip(ax.lines, model.history_[:2], strict=False):
        np.testing.assert_array_equal(line.get_ydata(), errors)
    with pytest.raises(InputError, match="no learning curve"):
        plot.learning_curve(ANFISRegressor())
