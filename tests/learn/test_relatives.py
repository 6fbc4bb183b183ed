import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import datasets

import cloudfis as cf
from cloudfis import learn


def test_wang_mendel_reproduces_the_sine_fixture():
    x = np.linspace(0, 2 * np.pi, 201)
    model = learn.WangMendelRegressor(13, output_terms=9).fit(x[:, None], np.sin(x))
    assert len(model.system_.rules) == 13
    assert np.sqrt(np.mean((model.system_(x) - np.sin(x)) ** 2)) == pytest.approx(0.0689, abs=5e-5)


def test_wang_mendel_keeps_the_rule_of_highest_degree_and_fills_gaps():
    X, y = [[0], [0.02], [0.1], [0.9], [1]], [0.6, 0, 1, 0.2, 1]
    model = learn.WangMendelRegressor(5, output_terms=2).fit(X, y)
    assert [*map(str, model.system_.rules)] == [
        "if x0 is NB then y is low",
        "if x0 is PB then y is high",
    ]
    assert model.predict([[-50], [0.5], [50]]) == pytest.approx([0, np.mean(y), 1])


@pytest.mark.parametrize(
    ("model", "least"),
    [
        (learn.WangMendelRegressor(7, output_terms=9, shape="cloud"), 0.9),
        (learn.WangBackpropRegressor(random_state=0), 0.99),
        (learn.FALCONRegressor(4, random_state=0), 0.96),
        (learn.FHRCNNRegressor(random_state=0), 0.93),
    ],
    ids=str,
)
def test_regressors_learn_two_surfaces(model, least, tmp_path):
    X = np.random.default_rng(0).uniform(-1, 1, (800, 2))
    Y = np.column_stack([X[:, 0] ** 2 + X[:, 1], 50 * X[:, 0] * X[:, 1]])
    assert model.fit(X[:400], Y[:400]).score(X[400:], Y[400:]) > least
    if hasattr(model, "history_"):
        assert model.history_.training[-1] < 0.9 * model.history_.training[0]
    if hasattr(model, "system_"):
        cf.save(model.system_, tmp_path / "model.toml")
        np.testing.assert_array_equal(
            cf.load(tmp_path / "model.toml").evaluate(X), model.predict(X)
        )


def test_falcon_gives_a_mamdani_system_without_the_idle_input():
    X = np.random.default_rng(0).uniform(0, 1, (900, 2))
    system = learn.FALCONRegressor(output_terms=3, epochs=0).fit(X, -X[:, 0]).system_
    assert system.outputs[0].kind == "mamdani"
    assert [*map(str, system.rules)] == [
        "if x0 is low then y is high",
        "if x0 is medium then y is medium",
        "if x0 is high then y is low",
    ]


def holds(box, row):
    return all(low <= x <= high for x, (low, high) in zip(row, box.bounds.values(), strict=True))


@given(
    st.dictionaries(
        st.tuples(*[st.integers(0, 5)] * 3), st.sampled_from("abc"), min_size=2, max_size=40
    )
)
def test_boxes_hold_their_own_rows_and_no_others(labels):
    X, y = np.array([*labels]) * 0.1, [*labels.values()]
    model = learn.HRCNNClassifier().fit(X, y)
    assert model.predict(X).tolist() == y
    for row, label in zip(X, y, strict=True):
        assert {box.conclusion for box in model.boxes_ if holds(box, row)} == {f"y is {label}"}


def test_conflicting_duplicates_take_the_commonest_label():
    X = pd.DataFrame({"oil level": [1, 1, 1, 2.5, 4]})
    model = learn.HRCNNClassifier().fit(
        X, pd.Series(["ok", "low", "low", "ok", "ok"], name="state")
    )
    assert [*map(str, model.boxes_)] == [
        'if 1 <= "oil level" <= 1 then state is low',
        'if 2.5 <= "oil level" <= 4 then state is ok',
    ]


@pytest.mark.parametrize(
    "model", [learn.HRCNNClassifier(), learn.FHRCNNClassifier(random_state=0)], ids=str
)
def test_classifiers_tell_wines_apart(model):
    X, y = datasets.load_wine(return_X_y=True)
    assert model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.88
