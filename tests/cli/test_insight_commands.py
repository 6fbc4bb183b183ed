import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib.image import imread

import cloudfis as cf
from tests.workloads import STANDARD, tipper


def test_explain_prints_the_working(cli):
    cf.save(tipper(), "tip.toml")
    finished = cli("explain", "tip.toml", "Service=9.8", "quality=6.5")
    assert finished.out.strip() == str(tipper().explain([6.5, 9.8]))


def test_check_fails_on_findings_only_if_strict(cli):
    cf.save(tipper(), "tip.toml")
    assert "quality   average" in cli("check", "tip.toml").out
    assert [cli("check", "tip.toml", *flag).code for flag in ([], ["--strict"])] == [0, 1]


@pytest.mark.parametrize("arguments", [[], ["x0=0.2"], ["x0=0.2", "x1=0"], ["--kind", "table"]])
def test_plot_writes_a_figure_named_after_the_file(cli, arguments):
    cf.save(STANDARD["tsk49"](), "pd.toml")
    assert str(Path("pd.png").resolve()) in cli("plot", "pd.toml", *arguments).out
    assert imread("pd.png")[..., :3].std() > 0.05


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["explain", "tip.toml", "quality=1"], "'service'"),
        (["check", "missing.toml"], "missing.toml"),
        (["plot", "tip.toml", "-o", "tip.doc"], "'.png'"),
        (["plot", "tip.toml", "--kind", "table"], "plain AND"),
    ],
)
def test_a_fault_is_one_message(cli, arguments, message):
    cf.save(tipper().replace(rules=tipper().rules[:1]), "tip.toml")
    finished = cli(*arguments)
    assert finished.code == 1
    assert message in finished.err
    assert finished.err.count("\n") == 1


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "cloudfis", "--help"]
    finished = subprocess.run(
        command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True
    )
    loaded = {line.split("|")[-1].strip() for line in finished.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "numba", "matplotlib", "pandas", "sklearn", "scipy"}
