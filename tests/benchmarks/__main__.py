"""Run benchmarks as `python -m tests.benchmarks [NAME ...]`, and print Markdown tables.

Each `bench_NAME.py` here has a `run()` that yields `Result`s.
"""

import importlib
import os
import platform
import sys
from pathlib import Path

names = sys.argv[1:] or sorted(path.stem[6:] for path in Path(__file__).parent.glob("bench_*.py"))
print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
for name in names:
    print(f"\n## {name}\n\n| Measure | Result | Target | Detail |\n|---|---|---|---|")
    for result in importlib.import_module(f"tests.benchmarks.bench_{name}").run():
        print(result, flush=True)
