import math

import numpy as np
import pytest
from scipy import signal
from scipy.integrate import solve_ivp
from scipy.special import gammainc

import cloudfis as cf
from cloudfis.control import Custom, Fault, Loop, plants


def drive(plant, dt, inputs, runs=1, **settings):
    """The open-loop result for a `(ticks, inputs)` table."""
    inputs = np.reshape(inputs, (len(inputs), -1))
    law = Custom(lambda setpoint, measured, time: list(inputs[round(time / dt)]))
    loop = Loop(plant, dt, **{"limits": (None, None), "bounds": (None, None)} | settings)
    return loop.run(law, len(inputs) * dt, runs)


def held(f, start, dt, inputs):
    states = [np.array(start, float)]
    for u in inputs[:-1]:
        solved = solve_ivp(
            lambda t, x, u=u: f(x, u), (0, dt), states[-1], "LSODA", rtol=1e-11, atol=1e-13
        )
        states.append(solved.y[:, -1])
    return np.array(states)


def cart_pole(x, u):
    angle, spin, _, speed = x
    q = (u[0] + 0.1 * 0.5 * spin**2 * math.sin(angle)) / 1.1
    turn = (9.8 * math.sin(angle) - q * math.cos(angle)) / (
        0.5 * (4 / 3 - 0.1 * math.cos(angle) ** 2 / 1.1)
    )
    return [spin, turn, speed, q - 0.05 * turn * math.cos(angle) / 1.1]


def motor(x, u):
    return [(0.01 * x[1] - 0.1 * x[0]) / 0.01, (u[0] - x[1] - 0.01 * x[0]) / 0.5]


def ball(x, u):
    turn = (u[0] - x[2]) / 0.05
    force = 0.11 * x[0] * (0.03 * turn) ** 2 + 0.11 * 9.8 * math.sin(0.03 * x[2])
    return [x[1], force / (9.99e-6 / 0.015**2 + 0.11), turn]


def tanks(k1, k2, g1, g2):
    def slopes(h, v):
        q = np.array([0.071, 0.057, 0.071, 0.057]) * np.sqrt(2 * 981 * h)
        return [
            (q[2] - q[0] + g1 * k1 * v[0]) / 28,
            (q[3] - q[1] + g2 * k2 * v[1]) / 32,
            ((1 - g2) * k2 * v[1] - q[2]) / 28,
            ((1 - g1) * k1 * v[0] - q[3]) / 32,
        ]

    return slopes


def reactor(x, u):
    t, c = x
    k = 7.2e10 * math.exp(-72750 / (8.314 * t))
    return [350 - t + 50_000 * k * c / 239 + 50_000 * (u[0] - t) / 23_900, 1 - c - k * c]


def tclab(x, q):
    t1, t2, h1, h2 = x
    return [
        (h1 - t1) / 140,
        (h2 - t2) / 140,
        200 * q[0] / 5720 + (21 - h1) / 20 - (h1 - h2) / 100,
        100 * q[1] / 5720 + (21 - h2) / 20 - (h2 - h1) / 100,
    ]


@pytest.mark.parametrize(
    ("plant", "f", "start", "dt", "inputs"),
    [
        (plants.CartPole(angle=0.1, angle_limit=None), cart_pole, [0.1, 0, 0, 0], 0.05, (-10, 10)),
        (plants.DCMotor(), motor, [0, 0], 0.3, (-5, 12)),
        (plants.BallAndBeam(position=0.2), ball, [0.2, 0, 0], 0.1, (-1, 1)),
        (plants.QuadrupleTank(), tanks(3.33, 3.35, 0.7, 0.6), [12.4, 12.7, 1.8, 1.4], 10, (1, 5)),
        (
            plants.QuadrupleTank.non_minimum_phase(),
            *(tanks(3.14, 3.29, 0.43, 0.34), [12.6, 13, 4.8, 4.9], 10, (1, 5)),
        ),
        (plants.Reactor(), reactor, [350, 0.5], 0.1, (305, 315)),
        (
            plants.ODE(lambda t, x, u: reactor(x, u), [350, 0.5]),
            reactor,
            [350, 0.5],
            0.1,
            (305, 315),
        ),
        (plants.TCLab(), tclab, [21] * 4, 20, (0, 100)),
    ],
)
def test_integration_matches_solve_ivp(plant, f, start, dt, inputs):
    u = np.random.default_rng(0).uniform(*inputs, (25, len(plant.inputs)))
    expected = held(f, start, dt, u)
    found = drive(plant, dt, u).output[0, :, : len(start)]
    assert (np.abs(found - expected) <= 1e-5 * np.abs(expected).max(axis=0)).all()
    if f is reactor:
        assert expected[:, 0].max() > 420  # It ignited, which is where it is stiff.


def test_tank_sensors_are_in_volts_and_the_published_point_is_nearly_at_rest():
    result = drive(plants.QuadrupleTank(), 10, np.full((60, 2), 3.0))
    assert result["sensor2"] == pytest.approx(result["level2"] / 2)
    assert result.output[0, -1, :4] == pytest.approx([12.4, 12.7, 1.8, 1.4], abs=0.2)


def test_the_truck_follows_its_equations_and_stops_at_the_wall():
    result = drive(plants.Truck(x=40, y=95, heading=60), 1, [20.0, 10, 0, 5, 5])
    assert result["heading"][0] == pytest.approx([60, 80, 90, 90, 90])
    first = 40 + 2 * math.cos(math.radians(80)), 95 + 2 * math.sin(math.radians(80))
    assert result.output[0, 1, [0, 2]] == pytest.approx(first)
    assert result["y"][0, -1] == pytest.approx(first[1] + 4)


@pytest.mark.parametrize("delay", [0, 0.2, 0.5, 1.3, 3, 0.1 * 15])
def test_any_dead_time_is_exact(delay):
    result = drive(plants.TransferFunction([2], [10, 1], delay=delay), 0.5, np.ones(30))
    expected = 2 - 2 * np.exp(-np.maximum(result.time - delay, 0) / 10)
    assert result["y"][0] == pytest.approx(expected, abs=1e-12)


def test_zeros_and_feedthrough_match_scipy():
    model, u = signal.lti([2, 1, 3], [1, 0.4, 2]), np.random.default_rng(1).normal(size=40)
    late = np.r_[0, 0, u[:-2]]
    expected = signal.lsim(model, late, np.arange(40) * 0.1, interp=False)[1]
    found = drive(plants.TransferFunction(model, delay=0.2), 0.1, u)["y"][0]
    assert found == pytest.approx(expected, abs=1e-10)


def test_other_libraries_models_are_plants():
    control = pytest.importorskip("control")
    u, ours = np.sin(np.arange(30)), plants.TransferFunction([1, 2], [1, 3, 1])
    theirs, peer = signal.lti([1, 2], [1, 3, 1]), control.tf([1, 2], [1, 3, 1])
    expected = drive(ours, 0.2, u).output
    for model in (theirs, theirs.to_ss(), theirs.to_zpk(), peer, control.ss(peer)):
        assert drive(model, 0.2, u).output == pytest.approx(expected, abs=1e-10)
    for model in (theirs.to_ss().to_discrete(0.2), control.c2d(peer, 0.2)):
        assert drive(model, 0.2, u).output == pytest.approx(expected, abs=1e-10)
        with pytest.raises(cf.CloudFISError, match=r"sample time is 0\.2"):
            drive(model, 0.1, u)


def test_each_entry_of_a_matrix_has_its_own_dead_time_around_an_operating_point():
    gains, lags = np.array([[12.8, -18.9], [6.6, -19.4]]), np.array([[16.7, 21], [10.9, 14.4]])
    delays = np.array([[1, 3.3], [7, 3]])
    column = plants.TransferFunction(
        gains[..., None].tolist(),
        [[[lag, 1] for lag in row] for row in lags],
        delay=delays,
        operating_input=[1, 2],
        operating_output=[90, 5],
    )
    result = drive(column, 1, np.tile([2.0, 2.5], (20, 1)))
    steps = gains * (1 - np.exp(-np.maximum(result.time[:, None, None] - delays, 0) / lags))
    assert result.output[0] == pytest.approx(steps @ [1, 0.5] + [90, 5])


def test_a_state_space_model_starts_at_its_initial_state():
    result = drive(
        plants.StateSpace([[0, 1], [-1, 0]], [0, 1], [1, 0], initial=[1, 0]), 0.3, np.zeros(20)
    )
    assert result["y"][0] == pytest.approx(np.cos(result.time))


def test_linear_parameters_vary_between_runs():
    vary = {"gain": (0.5, 2), "delay": (0, 4), "time_scale": cf.Cloud(1, 0.1, 0.01)}
    result = drive(plants.TransferFunction(2, [10, 1]), 0.5, np.ones(30), 5, vary=vary)
    gain, delay, scale = (result.parameters[name][:, None] for name in vary)
    assert np.ptp(delay) > 1
    expected = 2 * gain * (1 - np.exp(-np.maximum(result.time - delay, 0) / (10 * scale)))
    assert result["y"] == pytest.approx(expected)


def test_a_dead_time_may_grow_in_a_fault():
    plant, u = plants.TransferFunction(1, 1, delay=1), np.arange(1.0, 13)
    found = drive(plant, 1, u, faults=[Fault(4, "parameter", "delay", 5)])["y"][0]
    assert found.tolist() == [0, 1, 2, 3, 4, 1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_users_functions_get_time_and_parameters(vectorized):
    settings = {"parameters": {"a": 1}, "observe": lambda x: [2 * x[0]], "vectorized": vectorized}
    ode = plants.ODE(lambda t, x, u, a: [a * np.cos(t) + u[0]], [0], **settings)
    result = drive(ode, 0.5, np.ones(10), 3, vary={"a": (1, 2)})
    a, t = result.parameters["a"][:, None], result.time
    assert result["y"] == pytest.approx(2 * (a * np.sin(t) + t), abs=1e-6)
    steps = plants.Discrete(lambda t, x, u, a: x + a * u + t, [0], **settings)
    result = drive(steps, 0.5, np.ones(10), 3, vary={"a": (1, 2)})
    assert result["y"] == pytest.approx(2 * (a * 2 * t + np.cumsum(t) - t))


def test_a_state_that_escapes_in_finite_time_fails_the_run():
    result = drive(plants.ODE(lambda t, x, u: x * x, [1], most_steps=200), 0.3, np.zeros(6))
    assert result.failures[0].time == pytest.approx(1.2)


def test_a_narx_plant_follows_its_difference_equation():
    inputs = [cf.Variable.uniform(name, (-50, 50), 2) for name in ("y1", "y2", "u2")]
    y = cf.Variable("y", (-5, 5), {"next": cf.Linear([0.9, -0.2, 0.5])})
    model = cf.sugeno(inputs, [y], "if y1 is low or y1 is high then y is next")
    plant = plants.NARX(model, {"u2": ("u", 2), "y1": ("y", 1), "y2": ("y", 2)})
    u = np.random.default_rng(0).normal(size=30)
    expected = signal.lfilter([0, 0, 0.5], [1, -0.9, 0.2], u)
    assert drive(plant, 1, u)["y"][0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: plants.TransferFunction([1, 0, 0], [1, 1]), "lower order"),
        (lambda: plants.TransferFunction([1], [0]), "must not be zero"),
        (lambda: plants.TransferFunction([1], [1, 1], delay=-1), "delay must be at least 0"),
        (lambda: plants.StateSpace([[1, 2]], [1], [1]), "do not fit"),
        (lambda: plants.CartPole(pole_mass=-1), "pole_mass must be above zero"),
        (lambda: drive(plants.ODE(lambda t, x, u: [1], [0, 0]), 1, [0]), "must return 2"),
        (lambda: drive(plants.TransferFunction(1, [1, 1], delay=1e12), 1, [0]), "the limit is"),
        (lambda: Loop("oven", 1), "is not a plant"),
    ],
)
def test_faults_are_named(make, message):
    with pytest.raises(cf.CloudFISError, match=message):
        make()


@pytest.mark.parametrize(("order", "lag"), [(12, 1e-3), (6, 1e-6), (12, 1e3)])
def test_a_chain_of_lags_is_exact_in_any_unit_of_time(order, lag):
    plant = plants.TransferFunction([1], np.poly([-1 / lag] * order) * lag**order)
    result = Loop(plant, lag).run(lambda setpoint, measured: 1.0, 30 * lag)
    assert result["y"][0] == pytest.approx(gammainc(order, np.arange(30)), abs=1e-11)
