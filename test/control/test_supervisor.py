"""Broken inputs end in a stop with a reason, and every stop clears."""

import logging
import math
import pickle

import pytest
from control_helpers import at, driven, following, line, ticks
from drawing import drawn
from hypothesis import given, settings
from hypothesis import strategies as st

from spline_follower import DetectedObject, Detections, Follower, Parameters, VehicleState
from spline_follower.control.estimation import Estimator
from spline_follower.control.planning import Planner, Router
from spline_follower.control.supervisor import Supervisor
from spline_follower.io.actors import Actor, Move
from spline_follower.parameters import DECLARATIONS, ParameterError
from spline_follower.sim.world import Conditions, World
from spline_follower.values.estimate import OdometryHealth, Sent
from spline_follower.values.frames import Frames
from spline_follower.values.lateral import SteeringCommand
from spline_follower.values.longitudinal import DriveState, Effort, Reference
from spline_follower.values.plan import Emergency
from spline_follower.values.route import Progress, Route
from spline_follower.values.tracks import Tracks

ROAD = drawn(30, (120, 20), 60)
plausible = st.floats(-40, 40)
anything = st.one_of(plausible, st.floats(), st.sampled_from([None, "fast", 10**400, 1e7, -1e7, 0]))


def inputs(number):
    tags = st.sampled_from(["NPCVehicle", "SpeedBump", "other"] + [None] * (number is anything))
    objects = st.lists(st.builds(DetectedObject, st.integers(0, 2), tags, *[number] * 7), max_size=3)
    pose = st.tuples(number, number, number, number, st.none() | number)
    return st.tuples(st.sampled_from([0.02, 0.02, 0, 1e-9, 0.7, 5, -3]), st.none() | pose, st.none() | objects, number)


def assert_in_range(command, parameters):
    vehicle, status = parameters.vehicle, command.status
    assert abs(command.steering_angle) <= vehicle.max_steering_angle
    assert 0 <= command.speed <= 200
    assert -vehicle.max_deceleration - 1e-9 <= command.acceleration <= vehicle.max_acceleration + 1e-9
    assert 0 <= command.throttle <= 1 and 0 <= command.brake <= 1 and not (command.throttle and command.brake)
    numbers = [value for value in (*status, *status.learned, *status.bump_stations) if isinstance(value, float)]
    assert all(abs(value) < 1e30 for value in numbers) and all(limit >= 0 for limit in status.limits.values())
    assert status.reason.endswith(".") and "a bug" not in status.reason
    assert status.mode in ("driving", "emergency") or (command.throttle == 0 and command.acceleration < 0)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(inputs(plausible) | inputs(anything), max_size=12))
def test_no_input_raises_or_gives_a_value_out_of_range_and_sound_input_drives_again(steps):
    follower, now = following(ROAD), 100.0
    for dt, pose, objects, stamp in steps:
        now += dt
        stamp = now if isinstance(stamp, float) and abs(stamp) < 30 else stamp
        state, detections = pose and VehicleState(stamp, *pose), None if objects is None else Detections(stamp, objects)
        assert_in_range(follower.step(now, state, detections), follower.parameters)
    follower.set_enabled(True)
    assert ticks(follower, World([ROAD], [], follower.parameters), 2)[-1].speed > 0.5


NUMBERS = [item for item in DECLARATIONS.values() if isinstance(item.default, float)]


@pytest.mark.parametrize("declared", NUMBERS, ids=lambda item: item.name)
def test_each_end_of_every_range_gives_commands_in_range(declared):
    accepted = 0
    for value in (declared.low, declared.high):
        try:
            parameters = Parameters.from_mapping({declared.name: value})
        except ParameterError:
            continue
        accepted += 1
        follower = Follower(parameters)
        follower.set_roads([ROAD])
        world = World([ROAD], [Actor(25, speed=3), Actor(15, "SpeedBump")], Parameters(), Conditions(start_speed=5))
        for command in ticks(follower, world, 0.8):
            assert_in_range(command, parameters)
    assert accepted


@pytest.mark.parametrize("now", [math.nan, math.inf, None, "soon"])
def test_a_broken_time_is_a_stop(now):
    command = following().step(now, at())
    assert (command.status.mode, command.speed, command.brake > 0) == ("fault", 0, True)


def test_a_plain_tuple_for_a_sample_is_a_stop_that_the_next_sample_clears():
    follower, samples = following(), [at(0.0), tuple(at(0.02)), at(0.04)]
    modes = [follower.step(tick / 50, sample).status.mode for tick, sample in enumerate(samples)]
    assert modes == ["driving", "fault", "driving"]


@pytest.mark.parametrize("broken", [{"vx": math.nan}, {"vx": None}, {"length": "long"}, {"tag": None}])
def test_one_broken_object_does_not_hide_the_others(broken):
    objects = [DetectedObject(1, "Sign", 50, 20)._replace(**broken), DetectedObject(2, "NPCVehicle", 50, 0)]
    follower = following()
    for time in (0.0, 0.1):  # hard braking waits for an object's second frame
        command = follower.step(time, at(time, x=25 * time, speed=25.0), Detections(time, objects))
    assert (command.status.mode, command.status.lead_id, command.brake) == ("fault", 2, 1)


def test_a_copy_of_a_follower_goes_on_as_the_original_does():
    follower = following(ROAD)
    world = World([ROAD], [Actor(25, speed=6)], follower.parameters)
    ticks(follower, world, 6)
    twin, twins_world = pickle.loads(pickle.dumps((follower, world)))
    assert ticks(twin, twins_world, 3) == ticks(follower, world, 3)


@pytest.mark.parametrize("stamp", [0.0, 2e9])
def test_stamps_on_another_clock_are_named(stamp):
    follower = following()
    for now in (1.7e9, 1.7e9 + 0.02):
        assert "another clock" in follower.step(now, at(stamp)).status.reason


def test_a_detector_that_never_spoke_is_no_fault_but_one_that_falls_silent_is():
    for first, mode in ((None, "driving"), (Detections(0.0, []), "fault")):
        follower = following()
        modes = [follower.step(tick / 10, at(tick / 10), None if tick else first).status.mode for tick in range(15)]
        assert (modes[9], modes[-1]) == ("driving", mode)


def test_disabling_stops_comfortably_and_enabling_drives_on():
    follower = following(**{"speed.max_speed": 10})
    world = World([line()], [], follower.parameters, Conditions(start_speed=10))
    ticks(follower, world, 1)
    follower.set_enabled(False)
    commands = ticks(follower, world, 6)
    assert {(command.status.mode, command.speed) for command in commands} == {("disabled", 0)}
    assert world.vehicle.speed == 0 and min(command.acceleration for command in commands) > -3.5
    follower.set_enabled(True)
    assert ticks(follower, world, 4)[-1].speed > 7


def test_a_fault_from_outside_stops_the_vehicle_while_it_is_given():
    follower = following()
    assert follower.step(0.0, at(), fault="No transform.").status[:2] == ("fault", "No transform.")
    assert follower.step(0.02, at(0.02)).status.mode == "driving"


def test_commanded_but_not_moving_is_named_and_stores_up_no_lunge():
    follower = following(**{"speed.max_speed": 5})
    commands = [follower.step(tick / 50, at(tick / 50)) for tick in range(1000)]
    assert "odometry shows none" in commands[149].status.reason
    world = World([line()], [], follower.parameters, Conditions(interface="pedals"))
    world.time, speeds = 20.0, []
    for _ in range(100):
        ticks(follower, world, 0.1)
        speeds.append(world.vehicle.speed)
    assert 4.8 < max(speeds) < 5.5


def test_a_stuck_vehicle_is_named_however_low_the_limit():
    follower = following(**{"speed.max_speed": 0.3})
    assert "odometry shows none" in [follower.step(tick / 50, at(tick / 50)) for tick in range(150)][-1].status.reason


def test_it_moves_off_against_heavy_drag_however_low_the_limit():
    run = driven(line(0, 3), settings={"speed.max_speed": 0.5}, interface="pedals", chassis={"rolling_resistance": 1})
    assert run.completed and run.trace["speed"].max() < 0.8


def test_pedals_weaker_than_we_were_told_do_not_creep_into_a_lead_that_has_stopped():
    lead = Actor(12, script=(Move(at=0, speed=30, acceleration=2), Move(at=10, speed=0, acceleration=3)))
    run = driven(
        line(), [lead], duration=30, interface="pedals", chassis={"max_acceleration": 1.8, "max_deceleration": 5.6}
    )
    assert run.gaps.min() > 2
    assert not run.trace["throttle"][run.gaps < 3.8].any()


def test_a_vehicle_that_is_slow_to_obey_the_speed_is_kept_on_the_brake():
    lead = Actor(17.85, speed=13.9, script=(Move(at=0.2, speed=0, acceleration=6),))
    run = driven(line(), [lead], duration=8, start_speed=13.9, interface="speed", chassis={"speed_lag": 0.6})
    assert run.gaps.min() > 1


def test_a_vehicle_that_will_not_steer_is_stopped_and_then_waits_for_a_person():
    run = driven(drawn(10, (90, 30)), settings={"speed.max_speed": 5}, duration=60, chassis={"steering_gain": 0})
    assert run.world.vehicle.speed == 0
    assert "path.max_deviation" in run.trace.events[-1].reason and "~/enable" in run.trace.events[-1].reason


@pytest.mark.parametrize("offset", [-0.035, 0.035])
@pytest.mark.parametrize("lag", [0.05, 1.0])
def test_an_offset_and_a_lag_are_not_taken_for_a_reversed_sign(offset, lag):
    chassis = {"steering_offset": offset, "steering_lag": lag, "steering_delay": 0.3}
    run = driven(line(), duration=15, chassis=chassis)
    assert "fault" not in run.trace.labels("mode")


def test_a_position_that_repeats_is_no_fault():
    follower = following()
    for tick in range(500):
        status = follower.step(tick / 100, at(tick / 100, x=2.0 * (tick // 10), speed=20.0)).status
        assert status.mode == "driving"


def test_log_commands_logs_every_tick(caplog):
    with caplog.at_level(logging.INFO, "spline_follower"):
        for logged in (False, True):
            follower = following(**{"debug.log_commands": logged})
            for tick in range(3):
                follower.step(tick / 50, at(tick / 50))
            assert len(caplog.records) == 3 * logged


def decisions(*steps):
    """The supervisor alone. Each step is some seconds, and what differs in them from a calm cruise."""
    supervisor, estimator, now, decided = Supervisor(Parameters()), Estimator(Parameters()), 0.0, []
    calm, router = estimator.update(now, at(speed=10.0), None, Route()), Router(Parameters())
    router.set_roads([line()])
    route = router.update(calm)
    plan = Planner(Parameters()).plan(calm, route, Tracks(), Frames()).speeds
    holding = Effort(DriveState.HOLD, Reference(0, 0), speed=0, acceleration=-1.6, pedal=-0.2)
    held = Sent(now, SteeringCommand(), applied_angle=0, applied_acceleration=-1.6, effort=holding, mode="fault")
    for seconds, changes in steps:
        now += seconds
        health = OdometryHealth(**{name: changes[name] for name in OdometryHealth._fields if name in changes})
        progress = route.progress._replace(**{name: changes[name] for name in Progress._fields if name in changes})
        estimate = calm._replace(time=now, dt=seconds, health=health)
        estimate = estimate._replace(state=at(now), sent=held) if changes.get("at_rest") else estimate
        speeds = plan._replace(emergency=changes.get("emergency"))
        decided.append(supervisor.decide(estimate, route._replace(progress=progress), Frames(), speeds))
    return decided


STRAY_AND_STOP = (1, {"strayed": True}), (1, {}), (1, {"at_rest": True})


def test_straying_is_retried_at_rest_twice_and_forgiven_after_a_long_calm():
    modes = [decision.mode for decision in decisions(*STRAY_AND_STOP * 3)]
    assert modes == ["fault", "fault", "driving"] * 2 + ["fault"] * 3
    assert decisions(*STRAY_AND_STOP * 2, (31, {}), *STRAY_AND_STOP)[-1].mode == "driving"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"beside": True}, "gets no closer"),
        ({"strayed": True, "interval": 0.8}, "too seldom to steer by (every 0.8 s"),
        ({"too_seldom": True}, "control.odometry_timeout"),
        ({"twist_contradicted": True, "wrong_heading": True}, "heading"),
        ({"wrong_heading": True}, "max_speed"),
    ],
)
def test_the_reason_names_the_cause(changes, words):
    assert words in decisions((1, changes))[0].reason


def test_a_wrong_heading_is_not_tried_again():
    assert "~/enable" in decisions((1, {"beside": True, "wrong_heading": True}), (1, {"at_rest": True}))[-1].reason


def test_an_emergency_of_one_tick_is_shown_for_long_enough_to_read():
    shown = decisions((1, {"emergency": Emergency("curve", "Braking hard.", 5.0)}), (0.4, {}), (0.2, {}))
    assert [decision.reason == "Braking hard." for decision in shown] == [True, True, False]


def test_a_stated_covariance_slows_the_vehicle_and_then_stops_it():
    def status(variance):
        return following().step(0.0, at()._replace(position_variance=variance)).status

    assert all("localisation" not in status(variance).limits for variance in (None, 0.0, -1.0, math.nan, "x", 0.5))
    assert 30 > status(0.7).limits.localisation > status(1.5).limits.localisation > status(2.2).limits.localisation
    for variance in (4.0, math.inf):
        assert status(variance).mode == "fault" and "control.use_pose_covariance" in status(variance).reason
