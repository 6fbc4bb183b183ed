"""Our own exports, damaged at random: a reader gives a working system, or a `CloudFISError`."""

import contextlib
import os
import random
import re
import time

import numpy as np
import pytest

import cloudfis as cf
from cloudfis.formats import dumps, loads
from cloudfis.formats.tables import numeric_columns, read_table
from tests.formats.samples import SHAPES, everything
from tests.workloads import grid_system, random_rows, tipper

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 400))
ODD_WORDS = [
    *("", "0", "-1", "1e308", "1e-320", "1e999", "nan", "inf", "-inf", "9" * 30, "0.5", "²", "٣"),
    *("'", '"', "[", "]", "(", ")", "{", "}", ",", ";", ":", "=", "\n", "\0", "#", "[]", "{}"),
    *("true", '""', "[[1]]", "1979-05-27", "not", "any", "none", "NC", "é"),
]


def damaged(text, rng):
    words = re.findall(
        r"[\w.+-]+|\"[^\"\n]*\"|\[[^\[\]\n]*\]|\s+|." if rng.random() < 0.3 else r"[\w.+-]+|\s+|.",
        text,
    )
    solid = [at for at, word in enumerate(words) if word.strip()]
    for at in rng.sample(solid, rng.choice([1, 1, 2, 3])):
        words[at] = rng.choice(ODD_WORDS) if rng.random() < 0.6 else words[rng.choice(solid)]
    lines = "".join(words if rng.random() < 0.8 else text).splitlines(keepends=True) or [""]
    at, action = rng.randrange(len(lines)), rng.random()
    if action < 0.3:
        lines[at : at + 1] = [] if action < 0.15 else [lines[at], rng.choice(lines)]
    return "".join(lines[:at] if action > 0.97 else lines)


def exports(format):
    shapes = {
        k: v for k, v in SHAPES.items() if format != "fis" or k in ("points", "ramp", "cosine")
    }
    rich = tipper(default=1, hold=True).with_terms({"quality": shapes})
    rich = rich.replace(rules=[*rich.rules, "if quality is very ramp then tip is low with 0.5"])
    sugeno = grid_system(2, 2, "bell", order=1).with_terms({"y": {"p0": "sin(x0)", "p1": 2}})
    return [
        dumps(s, format) for s in (tipper(), sugeno, everything() if format == "toml" else rich)
    ]


@pytest.mark.parametrize("format", ["toml", "fis", "fll", "fcl"])
def test_damaged_controllers(format):
    rng, texts, loaded = random.Random(0), exports(format), 0
    for _ in range(ROUNDS):
        try:
            system = loads(damaged(rng.choice(texts), rng), format)
        except cf.CloudFISError:
            continue
        assert system.evaluate(random_rows(system, 3), default=np.nan).shape[0] == 3
        assert loads(dumps(system)) == system
        with contextlib.suppress(cf.CloudFISError):
            dumps(system, format)
        loaded += 1
    assert ROUNDS / 50 < loaded < ROUNDS


def test_damaged_tables(tmp_path):
    rng, path, loaded = random.Random(0), tmp_path / "t.csv", 0
    texts = ["a,b,note\n1.5,2,x\n3,4e2,y\n5,6,z\n", "Title\n\na;b\n1,5;2\n3;4,25\n", "1 2\n3 4\n"]
    for _ in range(ROUNDS):
        path.write_bytes(damaged(rng.choice(texts), rng).encode(rng.choice(["utf-8", "utf-16"])))
        with contextlib.suppress(cf.CloudFISError):
            assert np.isfinite(numeric_columns(read_table(path), ["a", "b"], path)).all()
            loaded += 1
    assert ROUNDS / 50 < loaded < ROUNDS


@pytest.mark.parametrize("format", ["toml", "fis", "fll", "fcl"])
def test_long_runs_of_one_thing_do_not_hang(format):
    """Quadratic time would take minutes here."""
    lines, started = dumps(tipper(), format).splitlines(), time.process_time()
    rng = random.Random(0)
    for filler in (" ", "(", "'", "1", "a", "a,", "a ", ":", "[", "\n") * 4:
        at = rng.randrange(len(lines))
        cut = rng.randrange(len(lines[at]) + 1)
        line = lines[at][:cut] + filler * 30_000 + lines[at][cut:]
        with contextlib.suppress(cf.CloudFISError):
            loads("\n".join([*lines[:at], line, *lines[at + 1 :]]), format)
    assert time.process_time() - started < 30
