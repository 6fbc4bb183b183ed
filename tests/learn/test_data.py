import copy

import numpy as np
import pandas as pd
import pytest

import cloudfis as cf
from cloudfis.learn import ANFISRegressor, HRCNNClassifier

X = pd.DataFrame(np.random.default_rng(0).uniform(-2, 2, (60, 2)), columns=["a", "b"])
Y = pd.DataFrame({"p": X["a"] * X["b"], "q": 10 + X["a"]})
ROW_3 = np.arange(60) == 3


def quick(**settings):
    return ANFISRegressor(epochs=1, folds=0, random_state=0, **settings)


def test_partial_fit_matches_targets_by_name():
    model = quick(terms=2).fit(X, Y)
    swapped = copy.deepcopy(model).partial_fit(X, Y[["q", "p"]])
    assert (swapped.predict(X) == model.partial_fit(X, Y).predict(X)).all()
    with pytest.raises(cf.CloudFISError, match="unknown column 'q'"):
        model.partial_fit(X, Y.rename(columns={"q": "r"}))


def test_changing_a_setting_leaves_a_fitted_model_alone():
    reordered = X[["b", "a"]]
    model = quick(system=quick(terms=2).fit(X, Y).system_).fit(reordered, Y[["q", "p"]])
    before = model.predict(reordered)
    assert (model.set_params(system=None).predict(reordered) == before).all()


@pytest.mark.parametrize(
    ("inputs", "target", "message"),
    [
        (np.ma.array(X, mask=np.c_[ROW_3, ROW_3]), Y["p"], "'x0' has a missing value .* row 3"),
        (X, np.ma.array(Y["p"].to_numpy(), mask=ROW_3), "'y' has a missing value .* row 3"),
        (X.assign(c=[True, 1, 2, pd.NA] * 15), Y["p"], "'c' has a missing value .* row 3"),
        (np.arange(60).astype("datetime64[s]")[:, None], Y["p"], "dates"),
        (X.rename(columns={"a": 0}), Y["p"], "string names"),
    ],
)
def test_data_that_holds_no_plain_numbers_is_refused(inputs, target, message):
    with pytest.raises(cf.CloudFISError, match=message):
        quick(terms=2).fit(inputs, target)


@pytest.mark.parametrize(
    "labels", [pd.Series(["a", 1] * 30), np.ma.array(np.arange(60) % 2, mask=ROW_3)]
)
def test_mixed_or_masked_labels_are_refused(labels):
    with pytest.raises(cf.CloudFISError, match="column 'y'"):
        HRCNNClassifier().fit(X, labels)


def test_control_characters_in_a_heading_become_spaces():
    model = quick(terms=2).fit(X.rename(columns={"a": "a\0b"}), Y)
    assert model.system_.input_names == ("a b", "b")
