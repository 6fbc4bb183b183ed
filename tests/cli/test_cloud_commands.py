import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cloudfis import Cloud


def printed_cloud(text):
    return [float(re.search(rf"{name} = (\S+)", text)[1]) for name in ("Ex", "En", "He")]


def test_drawn_drops_fit_back(cli):
    assert cli("cloud", "draw", -20, 3, 0.3, "--csv", "drops.csv").code == 0
    fitted = cli("cloud", "fit", "drops.csv")
    assert printed_cloud(fitted.out) == pytest.approx([-20, 3, 0.3], abs=0.02)
    assert "certainties from 'mu'" in fitted.out
    for name in ("cloud.png", "drops_cloud.png"):
        assert Path(name).read_bytes().startswith(b"\x89PNG")


def test_the_only_numeric_column_is_fitted_without_its_empty_cells(cli):
    x = Cloud(5, 1, 0.4).drops(300, rng=0)[0]
    frame = pd.DataFrame({"part": "bolt", "länge": np.append(x, [np.nan] * 2)})
    frame.to_csv("parts.csv", sep=";", decimal=",", index=False)
    fitted, expected = cli("cloud", "fit", "parts.csv", "-o", "fit.svg"), Cloud.fit(x)
    assert printed_cloud(fitted.out) == pytest.approx([expected.ex, expected.en, expected.he], 1e-3)
    assert "Left out 2 of 302 rows" in fitted.out


def test_groups(cli):
    rng = np.random.default_rng(0)
    x = rng.normal(1, 0.3, (30, 1)) * rng.normal(size=(30, 6))
    pd.DataFrame({"Rater": np.repeat(range(30), 6), "x": x.ravel()}).to_csv("r.csv", index=False)
    fitted = cli("cloud", "fit", "r.csv", "--group", "rater")
    assert printed_cloud(fitted.out)[2] == pytest.approx(Cloud.fit(x, groups="rows").he, 1e-3)


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("a,b\n1,2\n3,5\n", [], "--column, from ['a', 'b']"),
        ("id,size\n1,2\n2,3o\n3,4\n", [], "--column"),
        ("a,size\n1,2\n3,5\n", ["--column", "sise"], "did you mean 'size'"),
        ("n,size\na,\nb,2\nc,oops\nd,4\n", [], "data row 3 holds 'oops'"),
        ("size\n1\n", [], "needs 2 rows that fill ['size'], not 1"),
        ("a\n0.1\n0.2\n", ["--column", "a", "--certainty", "A"], "'a' holds the values"),
        ("size\n1\n2\n", ["-o", "data.csv"], "is an input"),
    ],
)
def test_faults_are_one_message(cli, text, options, words):
    Path("data.csv").write_text(text)
    finished = cli("cloud", "fit", "data.csv", *options)
    assert (finished.code, Path("data.csv").read_text()) == (1, text)
    assert words in finished.err
