"""Learn a plant from a logged run, then try a controller on the model before the real thing."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from cloudfis.control import PID, Loop, plants
from cloudfis.learn import ANFISRegressor

DT, LEVEL, FLOW = 2.0, 1.0, 0.5


def funnel(t, level, inflow):
    """A tank that widens upward, so it answers ever more slowly as it fills."""
    level = np.maximum(level, 0)
    return (inflow - 0.5 * np.sqrt(level)) / (2 + 4 * level**2)


TANK = plants.ODE(
    funnel, [LEVEL], inputs=["inflow"], outputs=["level"], operating_input=FLOW, vectorized=True
)


def logged_run(ticks):
    """Stands for your own log: the inflow steps at random, and the level is measured."""
    steps = np.random.default_rng(0).uniform(0.05, 0.95, ticks)
    loop = Loop(TANK, DT, noise=0.002)
    run = loop.run(lambda setpoint, measured, time: steps[int(time // 24)], ticks * DT)
    return pd.DataFrame({"inflow": run.command[0, :, 0], "level": run.measured[0, :, 0]})


def identified(log, **settings):
    before = log.shift(1).add_suffix("_before")[1:]
    model = ANFISRegressor(random_state=0, **settings).fit(before, log["level"][1:])
    lags = {"level_before": ("level", 1), "inflow_before": ("inflow", 1)}
    return plants.NARX(model.system_, lags, dt=DT, initial=LEVEL, operating_input=FLOW)


def main(ticks=2000):
    log = logged_run(ticks)
    candidates = {
        "real tank": TANK,
        "learned rules": identified(log),
        "linear model": identified(log, terms=1),
    }
    setpoint = [(0, 1.0), (20, 1.8), (220, 0.4)]
    _, ax = plt.subplots(figsize=(8, 4.5), layout="constrained")
    levels = {}
    for (name, plant), line in zip(candidates.items(), ["-", "--", ":"], strict=True):
        loop = Loop(plant, DT, setpoint=setpoint, limits=(0.05, 0.95))
        run = loop.run(PID(kp=0.5, ki=0.08), duration=400)
        levels[name] = run.output[0, :, 0]
        ax.plot(run.time, levels[name], line, label=name)
    ax.step(
        run.time, run.setpoint[0, :, 0], color="0.6", linewidth=1, where="post", label="setpoint"
    )
    ax.set(xlabel="time (s)", ylabel="level (m)", title="One PID on the tank and on two models")
    ax.legend(frameon=False)
    real = levels.pop("real tank")
    gaps = {name: np.sqrt(np.mean((level - real) ** 2)) for name, level in levels.items()}
    for name, gap in gaps.items():
        print(f"{name:<14} differs from the real loop by {gap:.4f} m (root mean square)")
    return gaps


if __name__ == "__main__":
    main()
    plt.show()
