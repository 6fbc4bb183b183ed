"""Regression problems that the tests and the benchmark share."""

import itertools

import numpy as np
import pandas as pd

from cloudfis.learn import ANFISRegressor
from simulations.mackey_glass import prediction_task


def mackey_glass():
    X, y = prediction_task()
    return X[:500], y[:500], X[500:], y[500:]


def sinc():
    X = np.array([*itertools.product(np.linspace(-10, 10, 11), repeat=2)])
    return X, np.sinc(X / np.pi).prod(axis=1)


def three_inputs(levels):
    X = np.array([*itertools.product(levels, repeat=3)], dtype=float)
    return X, (1 + X[:, 0] ** 0.5 + 1 / X[:, 1] + X[:, 2] ** -1.5) ** 2


def lagged(frame, target, lags):
    inputs = {f"{name}(t-{lag})": frame[name].shift(lag) for name in lags for lag in lags[name]}
    table = pd.DataFrame({**inputs, target: frame[target]}).dropna()
    return table.drop(columns=target), table[target]


def logged_runs(shared):
    """One-step predictions of the logged runs in the shared folder, by name."""
    furnace = pd.read_csv(shared / "data/gas_furnace.csv", header=0, names=["u", "y"])
    step = pd.read_csv(shared / "data/tclab_step.csv", names=["time", "u", "y"])
    problems = {
        "gas furnace": lagged(furnace, "y", {"y": [1], "u": [4]}),
        "heater step": lagged(step, "y", {"y": [1, 2], "u": [1, 10]}),
    }
    for name in ("two_heaters", "two_heaters_long"):
        log = pd.read_csv(shared / f"data/tclab_{name}.csv").iloc[:, 1:5]
        log.columns = ["q1", "q2", "t1", "t2"]
        lags = {"t1": [1, 2], "t2": [1, 2], "q1": [1], "q2": [1]}
        for target in ("t1", "t2"):
            problems[f"{name.replace('_', ' ')} {target}"] = lagged(log, target, lags)
    return problems


def jang_benchmarks():
    """What the hybrid rule reaches on the problems of Jang's paper, and the reference figure."""

    def trained(X, y, terms, epochs, step):
        settings = {"shape": "bell", "method": "hybrid", "epochs": epochs, "learning_rate": step}
        return ANFISRegressor(terms, folds=0, **settings).fit(X, y)

    def rmse(model, X, y):
        return np.sqrt(np.mean((model.predict(X) - y) ** 2))

    def percent(model, X, y):
        return 100 * np.mean(abs(model.predict(X) / y - 1))

    surface = trained(*sinc(), 4, 250, 0.1)
    grid, between = three_inputs(range(1, 7)), three_inputs(np.arange(1.5, 6))
    powers = trained(*grid, 2, 200, 0.1)
    X, y, X_test, y_test = mackey_glass()
    series = trained(X, y, 2, 500, 0.01)
    return {
        "sinc: first error": (surface.history_.training[0], 0.105),
        "sinc: last error": (rmse(surface, *sinc()), 0.0090),
        "three inputs: training error, %": (percent(powers, *grid), 0.043),
        "three inputs: checking error, %": (percent(powers, *between), 1.066),
        "Mackey-Glass: training error": (rmse(series, X, y), 0.0016),
        "Mackey-Glass: test error": (rmse(series, X_test, y_test), 0.0015),
    }
