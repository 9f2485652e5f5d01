"""The longitudinal controller: its three maps, its states, and its handovers."""

import numpy as np
import pytest
from control_helpers import at, driven, following, line, ticks
from drawing import drawn

from spline_follower import Follower, Parameters
from spline_follower.control.longitudinal.outputs import acceleration_of, coasts, pedal_for, trimmed_speed
from spline_follower.sim.world import Conditions, World
from spline_follower.values.longitudinal import PedalModel

VEHICLE = Parameters().vehicle
STATED = PedalModel(throttle_gain=1, brake_gain=1, brake_delay=0.3, drag=0)


def test_planned_acceleration_is_fed_forward():
    assert (pedal_for(1.5, STATED, VEHICLE), pedal_for(-4.0, STATED, VEHICLE)) == (0.5, -0.5)


@pytest.mark.parametrize("acceleration", [-3, -0.5, 0, 1])
def test_the_pedal_is_the_inverse_of_the_learned_model(acceleration):
    model = PedalModel(throttle_gain=0.5, brake_gain=2, brake_delay=0.3, drag=0.7)
    assert acceleration_of(pedal_for(acceleration, model, VEHICLE), model, VEHICLE) == pytest.approx(acceleration)


def test_a_speed_error_of_1_gives_pedal_0_2():
    follower = following(**{"speed.max_speed": 10, "vehicle.brake_delay": 0, "control.rate": 20})
    follower.step(0.0, at(speed=10))
    assert follower.step(0.05, at(0.05, x=0.475, speed=9)).throttle == pytest.approx(0.2, abs=0.01)


def test_a_pedal_under_0_05_coasts():
    assert [coasts(pedal, 0.0, 0.05) for pedal in (0.049, -0.049, 0.05, -0.3)] == [True, True, False, False]


def test_a_pedal_that_is_down_eases_off_through_the_dead_zone():
    assert [coasts(pedal, 0.06, 0.05) for pedal in (0.04, 0.02, -0.04)] == [False, False, True]


def test_the_commanded_speed_is_never_over_the_limit_nor_negative():
    assert trimmed_speed(9.9, trim=0.5, limit=10.0, vehicle=VEHICLE) == 10
    assert trimmed_speed(0.2, trim=-0.5, limit=10.0, vehicle=VEHICLE) == 0


def disabled_at_speed(road, interface, seconds):
    world = World([road], [], Parameters(), Conditions(interface, start_speed=20, chassis={"friction": 0.8}))
    follower = following(road, **{"speed.max_speed": 20})
    ticks(follower, world, seconds)
    follower.set_enabled(False)
    offsets, commands = [], []
    for _ in range(500):
        commands += ticks(follower, world, 0.02)
        offsets.append(abs(world.place.offset))
    return world, commands, max(offsets)


@pytest.mark.parametrize("interface", ["ackermann", "pedals", "speed", "acceleration"])
def test_a_stop_in_a_bend_shares_the_grip_on_every_interface(interface):
    world, commands, worst = disabled_at_speed(drawn(40, (270, 90)), interface, 5)
    assert commands[0].speed > 15
    assert world.vehicle.speed == 0 and worst < 0.3


def test_a_stop_on_a_straight_commands_speed_0_at_once_and_a_comfortable_ramp():
    world, commands, _ = disabled_at_speed(line(), "pedals", 1)
    assert {command.speed for command in commands} == {0}
    assert min(c.acceleration for c in commands if c.status.target_speed > 0) == pytest.approx(-3, abs=0.3)
    assert world.vehicle.speed == 0 and commands[-1].brake > 0.3


@pytest.mark.parametrize("interface", ["ackermann", "pedals", "speed", "acceleration"])
@pytest.mark.parametrize("chassis", [{"brake_delay": 0.02}, {"brake_delay": 0.7, "brake_gain": 0.5}])
def test_it_lands_within_the_threshold_of_a_roads_end(interface, chassis):
    run = driven(line(0, 80), duration=25, interface=interface, chassis=chassis)
    assert run.completed and 79 < run.stations.max() < 80


@pytest.mark.parametrize("limit", [0.5, 1, 2])
def test_a_vehicle_that_was_held_back_does_not_lunge(limit):
    parameters = Parameters.from_mapping({"speed.max_speed": limit})
    world, follower, speeds = World([line()], [], parameters, Conditions("pedals")), Follower(parameters), []
    follower.set_roads([line()])
    for _ in range(700):
        ticks(follower, world, 0.02)
        if world.time < 8:
            world.vehicle.speed = world.vehicle.x = 0.0
        speeds.append(world.vehicle.speed)
    assert np.max(speeds) == pytest.approx(limit, abs=0.1)


def test_a_strong_brake_that_is_barely_needed_downhill_does_not_chatter():
    run = driven(
        line(),
        settings={"speed.max_speed": 15},
        start_speed=15,
        interface="pedals",
        grade=-0.04,
        chassis={"brake_gain": 2},
    )
    assert run.trace["brake"][-500:].all()
    assert run.trace["speed"][-500:] == pytest.approx(15, abs=0.05)


@pytest.mark.parametrize("friction", [0.3, 0.8])
def test_a_stop_never_commands_more_speed_however_long_odometry_stays_away(friction):
    road = drawn(10, (350, 60))
    settings = {"curvature.lateral_friction": friction, "vehicle.drag": -0.8, "control.rate": 10}
    follower, last = following(road, **settings), at(0.0, *road.pose(50)[:3], speed=8)
    speeds = [follower.step(time, last).speed for time in np.r_[0, np.arange(10, 150, 0.1)].tolist()]
    assert np.diff(speeds).max() <= 0 and speeds[-1] == 0


@pytest.mark.parametrize(("brake_gain", "grade"), [(0.34, -0.15), (1, -0.15)])
def test_a_vehicle_that_is_disabled_before_anything_is_learned_stops_downhill(brake_gain, grade):
    conditions = Conditions("pedals", start_speed=10, grade=grade, chassis={"brake_gain": brake_gain})
    world, follower = World([line()], [], Parameters(), conditions), following()
    follower.set_enabled(False)
    ticks(follower, world, 20)
    assert world.vehicle.speed == 0


@pytest.mark.parametrize(
    "settings", [{"speed.max_jerk": 0.3}, {"speed.decel_rate": 1}, {"path.end_of_path_threshold": 0.1}]
)
def test_it_arrives_however_softly_or_exactly_it_is_to_land(settings):
    run = driven(line(0, 20), settings=settings, duration=30)
    assert run.completed and not run.problems
