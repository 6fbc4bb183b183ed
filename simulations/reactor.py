"""An exothermic reactor, taken through its stable, unstable and ignited ranges."""

from cloudfis.control import PID, Fault, GainSchedule, Loop, compare, plants

loop = Loop(
    plants.Reactor(),
    dt=0.02,  # Minutes.
    setpoint={"temperature": [(0, 350), (1, 330), (3, 345), (5, 365), (7, 380), (9, 360)]},
    noise={"temperature": 0.2},
    limits=(250, 350),
    vary={"heat_transfer": (47_500, 52_500)},
    faults=[Fault(10.5, "parameter", "feed_temperature", 355)],
)
duration, cost = 12, {"iae": 1, "travel": 0.005}

pid = PID(kp=8, ki=15, kd=0.2, derivative_on="measurement")
cloud = GainSchedule.from_pid(pid, {"measured": (330, 380), "error": (-20, 20)})


def study(runs=200, budget=4000):
    laws = {"PID": pid, "classical": cloud.classical(), "cloud": cloud}
    return compare(loop, laws, duration, runs, seed=1, cost=cost, tune={"budget": budget})


if __name__ == "__main__":
    print(study())
