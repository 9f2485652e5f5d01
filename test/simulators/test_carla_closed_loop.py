"""The follower and the CARLA adapter's logic, driving our vehicle behind the double of the bridge."""

import numpy as np
import pytest
from carla_double import AckermannDrive
from carla_loop import Loop
from drawing import drawn

from spline_follower import Road
from spline_follower.io.actors import Actor, Cycle, Move

both = pytest.mark.parametrize("interface", ["pedals", "ackermann"])
STRAIGHT = drawn(700)


@both
def test_a_town_route_is_driven_to_its_goal(interface):
    loop = Loop(interface, actors=[Actor(100, "SpeedBump", length=0.6, width=3.5)])
    run = loop.drive()
    assert run.completed
    assert run.problems == []
    assert run.max_error < 0.2
    assert run.trace["speed"].max() > 12
    assert 7 < run.bump_speeds[1] < 8.3
    assert 0 < loop.road.length - loop.world.place.station < 3


@both
@pytest.mark.parametrize("tag", ["NPCVehicle", "Truck", "Walker"])
def test_it_stops_short_of_what_stands_in_the_lane(interface, tag):
    size = {"NPCVehicle": (4.5, 1.8), "Truck": (9, 2.5), "Walker": (0.5, 0.5)}[tag]
    run = Loop(interface, STRAIGHT, [Actor(150, tag, length=size[0], width=size[1])]).drive(40)
    assert abs(run.trace["speed"][-1]) < 0.01
    assert run.gaps.min() == pytest.approx(4, abs=0.5)


@both
def test_it_stops_behind_a_hard_braking_lead_and_goes_on(interface):
    script = (Move(at=25, speed=0, acceleration=6), Move(at=36, speed=8))
    run = Loop(interface, STRAIGHT, [Actor(40, speed=12, script=script)]).drive(50)
    assert run.gaps.min() > 3
    assert run.trace["speed"][round(35 / 0.05)] < 0.01
    assert run.trace["speed"][-1] == pytest.approx(8, abs=1)


@both
def test_a_walker_who_steps_out_is_not_hit(interface):
    walker = Actor(200, "Walker", offset=-4, length=0.5, width=0.5, script=(Move(within=55, offset=0, duration=2.5),))
    run = Loop(interface, STRAIGHT, [walker]).drive(30)
    assert not run.contact
    assert abs(run.trace["speed"][-1]) < 0.01


@both
def test_a_change_of_lane_is_gentle_and_at_speed(interface):
    run = Loop(interface, drawn(400), change_at=200).drive()
    changing = (run.stations > 170) & (run.stations < 240)
    assert run.completed
    assert run.errors[-1] == pytest.approx(3.5, abs=0.05)
    assert run.errors.min() > -0.2
    assert run.errors.max() < 3.7
    assert run.trace["speed"][changing].min() > 11
    assert np.abs(run.lateral_accelerations).max() < 5.5


@both
def test_silence_stops_the_car_and_it_drives_on_afterwards(interface):
    loop = Loop(interface, STRAIGHT)
    loop.drive(15)
    assert loop.world.vehicle.speed > 13
    loop.drive(3.5, silent=True)
    assert abs(loop.world.vehicle.speed) < 0.01
    loop.drive(15)
    assert loop.world.vehicle.speed > 10


@both
def test_it_stops_at_a_red_light_and_leaves_on_green(interface):
    loop = Loop(interface, actors=[Actor(140, "RedLight", length=0.3, width=3.5, cycle=Cycle(red=25))])
    loop.drive(24.9)
    assert loop.world.vehicle.speed == 0 and 0 < loop.world.stop_lines[0].gap + 0.15 < 1
    loop.drive(3)
    assert loop.world.vehicle.speed > 1 and loop.run.offences == []


def test_a_red_light_for_the_lane_beside_us_is_passed():
    run = Loop("pedals", STRAIGHT, [Actor(140, "RedLight", offset=3.5, length=0.3, width=3.5)]).drive(20)
    assert run.distance > 200


@both
def test_it_reverses_into_a_bay(interface):
    turned = np.linspace(0, np.pi / 2, 30)
    points = np.r_[np.c_[np.arange(12), np.zeros(12)], np.c_[12 - 7 * np.sin(turned), 7 * np.cos(turned) - 7]]
    road = Road(points, yaws=np.r_[np.zeros(12), turned])
    loop = Loop(interface, road, settings={"path.end_of_path_threshold": 0.2})
    run = loop.drive(60)
    assert run.completed and run.max_error < 0.15 and run.trace["speed"].min() < -1
    assert np.hypot(loop.world.vehicle.x - 5, loop.world.vehicle.y + 7) < 0.3


def test_the_double_has_the_trap_that_a_conforming_braking_command_accelerates():
    bridge = Loop("ackermann", STRAIGHT, chassis={"start_speed": 10.0}).bridge
    for _ in range(80):
        bridge.on_ackermann(AckermannDrive(speed=5.0, acceleration=2.0))
        bridge.tick()
    assert bridge.world.vehicle.speed > 12
