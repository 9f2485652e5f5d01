"""The guard, with the tracker that it backs replaced by one that reports nothing."""

import math

import numpy as np
import pytest
from control_helpers import line
from drawing import drawn
from scanner import scan_of

from spline_follower import Follower, Parameters
from spline_follower.control.tracking import Tracker
from spline_follower.io.actors import Actor
from spline_follower.sim.world import Conditions, World
from spline_follower.values.tracks import Tracks


@pytest.fixture(autouse=True)
def _broken_tracker(monkeypatch):
    monkeypatch.setattr(Tracker, "update", lambda self, frames, estimate: Tracks())


def guarded(actors, speed, seconds, sensor="detector", road=None, **conditions):
    """The world at the end, and the limit of each tick."""
    parameters, road = Parameters.from_mapping({"speed.max_speed": speed}), road or line()
    conditions = Conditions("pedals", start_speed=speed, chassis={"brake_delay": 0.3}, **conditions)
    world, follower = World([road], actors, parameters, conditions), Follower(parameters)
    follower.set_roads([road])
    rng, limits = np.random.default_rng(0), []
    for tick in range(round(seconds * 50)):
        if tick % 5 == 0:
            frame = world.detections() if sensor == "detector" else scan_of(world, rng, reach=100.0)()
        command = follower.step(world.time, world.odometry(), frame)
        limits.append(command.status.limit)
        world.obey(command)
        world.advance(0.02)
    return world, limits


@pytest.mark.parametrize("sensor", ["detector", "scan"])
@pytest.mark.parametrize(("speed", "width"), [(4, 0.5), (8, 1.8), (14, 0.5), (20, 0.5), (25, 1.8)])
def test_it_alone_stops_for_a_standing_object_and_stays(speed, width, sensor):
    """A person is too narrow for this scanner to show in time at 25 m/s."""
    world, limits = guarded([Actor(15 + 3 * speed, length=0.5, width=width)], speed, 9, sensor, detection_noise=0.05)
    assert world.contact is None and world.vehicle.speed < 1 and 0 < world.gap < 8
    assert limits[25] == "max_speed" and "guard" in limits


def test_it_alone_stops_for_what_stands_round_a_bend():
    world, _ = guarded([Actor(70)], 12, 9, road=drawn(20, (120, 50), 50))
    assert world.contact is None and world.vehicle.speed < 1


def test_it_alone_keeps_off_a_slower_vehicle_without_stopping():
    world, limits = guarded([Actor(50, speed=10)], 22, 10)
    assert world.contact is None and world.vehicle.speed > 3 and "guard" in limits


@pytest.mark.parametrize(
    ("actors", "conditions"),
    [
        ([Actor(18, speed=20)], {"detection_noise": 0.1}),
        ([Actor(60, offset=2.2), Actor(90, offset=-2.2)], {"detection_noise": 0.1}),
        ([Actor(60, "SpeedBump", length=0.6, width=3.5), Actor(80, "GreenLight", length=0.3, width=3.5)], {}),
        ([], {"ghost_period": 0.7}),
        ([], {"gantries": (60.0,)}),
    ],
    ids=["a close lead", "parked cars", "a bump and a stop line", "ghosts", "a sign overhead"],
)
def test_it_does_not_act_for_what_is_harmless(actors, conditions):
    world, limits = guarded(actors, 20, 5, **conditions)
    assert set(limits) == {"max_speed"} and math.isclose(world.vehicle.speed, 20, abs_tol=0.5)
