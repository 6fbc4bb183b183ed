"""Runs the tuned studies and prints the manual's two tables.

Run it from the project's root: python -m simulations.when_clouds_help [STUDY ...]
"""

import importlib
import sys

from cloudfis.control import compare

STUDIES = (
    *("dead_time", "dc_motor", "tclab", "networked_loop"),
    *("cart_pole", "ball_and_beam", "quadruple_tank", "reactor"),
)


def percent(comparison, law, baseline=None, metric="cost"):
    found = comparison.difference(law, baseline, metric)
    if found.percent != found.percent:
        failures = comparison.summary().failures
        return f"{failures[law]} failures against {failures[baseline or comparison.baseline]}"
    return f"{found.percent:+.1f} ± {found.percent_high - found.percent:.1f}"


def rows(name, **size):
    """A study's row of each table."""
    module = importlib.import_module(f"simulations.{name}")
    tuned = module.study(**size)
    first = [
        f"{tuned.summary().cost['PID']:.4g}",
        percent(tuned, "classical"),
        percent(tuned, "cloud"),
        percent(tuned, "cloud", "classical"),
    ]
    # The same tuned cloud law, with its He taken away or drawn from.
    cloud = tuned.laws["cloud"]
    laws = {"plain": cloud, "twin": cloud.classical()}
    laws |= {drops: cloud.with_drops(drops) for drops in ("run", "step")}
    twins = compare(module.loop, laws, module.duration, tuned.runs, seed=1, cost=module.cost)
    low, _, high = twins.doubt().get("run", [float("nan")] * 3)
    second = [
        percent(twins, "twin"),
        f"{low:+.1f} to {high:+.1f}",
        percent(twins, "step"),
        percent(twins, "step", metric="travel"),
    ]
    return [f"| {' | '.join([name, *cells])} |" for cells in (first, second)]


def main(names, **size):
    rule, later = "|---" * 5 + "|", []
    print("| Study | PID's cost | Classical vs PID | Cloud vs PID | Cloud vs classical |")
    print(rule)
    for name in names:
        first, second = rows(name, **size)
        print(first, flush=True)
        later.append(second)
    print("\n| Study | He set to 0 | A drop a run | A drop a tick | Its travel |")
    print(rule, *later, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:] or STUDIES)
