"""Oversized requests are refused before they cost anything: each is tried under caps."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import resource, sys, time
import cloudfis as cf
from cloudfis import control, learn
from tests.workloads import random_rows, tipper

fis, pid = tipper(), control.PID(kp=1, ki=1)
loop = control.Loop(control.plants.TransferFunction([1], [1, 1]), dt=0.1)
loop.run(control.FuzzyPID(fis, kp=1, ki=1), 1), cf.load, cf.plot  # Compile and import first.
with open(sys.argv[1], "wb") as huge:
    huge.truncate(2**34)
pages = int(open("/proc/self/statm").read().split()[0])
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 2**29,) * 2)
for request in sys.argv[2:]:
    start = time.process_time()
    try:
        eval(request)
    except cf.errors.LimitError:
        if time.process_time() - start < 10:
            print(request)
"""
REQUESTS = [
    "cf.load(sys.argv[1])",
    "fis.replace(rules='if service is poor then tip is low;' * 200_000)",
    "fis.replace(rules='if ' + 'not ' * 10**6 + 'service is poor then tip is low')",
    "cf.model.Formula('(' * 10**6 + '1' + ')' * 10**6)",
    "cf.Variable.uniform('x', (0, 1), 10**9)",
    "fis.with_options(resolution=10**10)",
    "cf.plot.surface(fis, points=10**6)",
    "fis.sample([1, 2], 10**11)",
    "cf.Cloud(0, 1, 0.1).drops(10**11)",
    "loop.run(pid, duration=1e12)",
    "loop.run(pid, duration=10, runs=10**9)",
    "learn.ANFISRegressor(terms=4).fit(random_rows(fis, 600).reshape(100, 12), range(100))",
]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's address-space limit")
def test_oversized_requests_are_refused_under_caps(tmp_path):
    command = [sys.executable, "-c", SCRIPT, tmp_path / "huge.toml", *REQUESTS]
    root = Path(__file__).parents[1]
    finished = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=300)
    assert finished.stdout.splitlines() == REQUESTS, finished.stderr
