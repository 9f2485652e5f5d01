"""Laser scans, from a lidar that is traced against walls and boxes."""

import math

import numpy as np
import pytest
from drawing import drawn
from scanner import ANGLES, outline, traced, walls
from scipy.spatial.transform import Rotation

from spline_follower import Follower, Road, VehicleState
from spline_follower.io.actors import Actor
from spline_follower.io.parameter_files import load_parameters
from spline_follower.runtime.scans import read_scan
from spline_follower.sim.conditions import Conditions
from spline_follower.sim.world import World

PARAMETERS = load_parameters("f1tenth", settings={"speed.max_speed": 4})
TRACK = drawn(6, (90, 2), 2, (-120, 2.5), 12)


def read(ranges, time=0.0, origin=0j, yaw=0.0, roll=0.0, angles=ANGLES, **changes):
    fields = {"angle_min": angles[0], "angle_increment": angles[1] - angles[0], "range_min": 0.06, "range_max": 10.0}
    pose = {"origin": (origin.real, origin.imag, 0.1), "rotation": Rotation.from_euler("xz", (roll, yaw)).as_matrix()}
    return read_scan(time, ranges, **(fields | pose | {"parameters": PARAMETERS} | changes))


def driven(actors, seconds, lidar=True, drops=0):
    """Between walls 0.2 m from each side, with a scan of 1 cm noise on every other tick."""
    world, follower = World([TRACK], actors, PARAMETERS, Conditions(start_station=0.5)), Follower(PARAMETERS)
    follower.set_roads([TRACK])
    rng, fixed, detections, modes = (
        np.random.default_rng(0),
        walls(TRACK, np.arange(0, TRACK.length, 0.3), 0.35),
        None,
        set(),
    )
    for tick in range(round(seconds * 50)):
        if lidar and tick % 2 == 0:
            car, boxes = world.truth(), [actor.box for actor in world.actors]
            origin = complex(car.x, car.y) + 0.27 * np.exp(1j * car.yaw)
            sides = np.hstack([fixed, *(outline(box.x, box.y, box.yaw, box.length, box.width) for box in boxes)])
            ranges = traced(sides, origin, car.yaw + ANGLES) + rng.normal(0, 0.01, len(ANGLES))
            ranges[rng.integers(0, len(ANGLES), drops)] = rng.uniform(0.2, 1.5, drops)
            detections = read(ranges, world.time, origin, car.yaw)
        command = follower.step(world.time, world.odometry(), detections)
        modes.add(command.status.mode)
        world.obey(command)
        world.advance(0.02)
    return world, modes


def test_the_walls_of_a_narrow_track_do_not_slow_it():
    (seeing, modes), (blind, _) = driven([], 5), driven([], 5, lidar=False)
    assert modes == {"driving"} and seeing.distance > 0.995 * blind.distance > 12


@pytest.mark.parametrize(("station", "offset"), [(5.0, 0.0), (5.0, 0.18), (13.5, -0.1)])
def test_it_stops_for_a_cone_in_the_open_by_the_wall_or_round_a_bend(station, offset):
    world, _ = driven([Actor(station, "Cone", offset, length=0.12, width=0.12)], 3 + station / 4)
    gap = station - 0.06 - world.place.station - PARAMETERS.vehicle.nose
    assert world.contact is None and world.vehicle.speed < 0.1 and 0.2 < gap < 0.7


def test_it_follows_a_moving_car():
    world, modes = driven([Actor(3, speed=1.5, length=0.55, width=0.3)], 7)
    assert world.contact is None and modes == {"driving"}
    assert world.vehicle.speed == pytest.approx(1.5, abs=0.3) and world.gap == pytest.approx(1.75, abs=0.4)


def test_a_car_seen_from_its_corner_gets_its_own_box():
    (car,) = read(traced(outline(2, 1, 0, 0.55, 0.3))).objects
    assert car.tag == "" and (car.x, car.y, math.sin(car.yaw), car.length, car.width) == pytest.approx(
        (2, 1, 0, 0.55, 0.3), abs=0.03
    )


def test_the_sensors_pose_places_the_objects_also_upside_down():
    ranges = traced(outline(2, 1, 0, 0.1, 0.1))
    (upright,), (inverted,) = (read(ranges, origin=5 + 5j, yaw=math.pi / 2, roll=roll).objects for roll in (0, math.pi))
    assert (upright.x, upright.y, inverted.x, inverted.y) == pytest.approx((4, 7, 6, 7), abs=0.03)


def test_an_object_across_the_seam_of_a_full_turn_is_one_object():
    angles = np.linspace(0, math.tau, 720, endpoint=False) + 0.001
    (cone,) = read(traced(outline(1, 0, 0, 0.2, 0.2), angles=angles), angles=angles).objects
    assert (cone.x, cone.y) == pytest.approx((0.9, 0), abs=0.02)


def test_beams_that_hit_nothing_are_a_clear_road_as_far_as_the_scanner_looks():
    scan = read(np.resize([np.inf, np.nan, 0.0, 9.99, 10.0, 11.0], 1080))
    assert (scan.objects, scan.range, scan.rear_range) == ([], pytest.approx(9.55), 0)


def test_a_raindrop_gets_a_low_score_and_leaves_what_is_behind_it_whole():
    ranges = traced(outline(2, 0, 0, 0.55, 0.3))
    ranges[540] = 1.0
    car, drop = read(ranges).objects
    assert (car.score, max(car.length, car.width)) == (None, pytest.approx(0.3, abs=0.02)) and drop.score < 0.05


def test_rain_does_not_slow_it():
    (wet, modes), (dry, _) = driven([], 4, drops=5), driven([], 4, lidar=False)
    assert modes == {"driving"} and wet.distance > 0.97 * dry.distance


def test_nan_is_a_clear_road_only_if_a_parameter_says_so():
    scan = read(np.full(1080, np.nan), parameters=PARAMETERS.updated({"objects.nan_is_clear": True}))
    assert (scan.time, scan.objects) == (0.0, [])


def test_a_sweep_is_corrected_for_our_own_motion():
    post, period, velocity = outline(1, 2, 0, 0.1, 0.1), 0.1 / 1080, 5.0
    ranges = [traced(post, velocity * period * beam + 0j, ANGLES[beam : beam + 1])[0] for beam in range(1080)]
    (smeared,), (corrected,) = (
        read(ranges, time_increment=each, velocity=(velocity, 0)).objects for each in (0, period)
    )
    assert corrected.x == pytest.approx(1, abs=0.04) and smeared.x < 0.7


def test_what_is_too_close_to_measure_is_an_object():
    (item,) = read(np.where(np.abs(ANGLES) < 0.2, -np.inf, np.inf)).objects
    assert item.x == pytest.approx(0.06, abs=0.01)


@pytest.mark.parametrize(
    "broken",
    [
        read([]),
        read(np.full(1080, np.nan)),
        read(np.zeros(1080)),
        read(np.zeros(1080), range_min=0.0),
        read(np.ones(1080), angle_increment=0.0),
        read(np.ones(1080), range_max=0.0),
        read(np.ones(1080), origin=complex(math.nan, 0)),
    ],
)
def test_a_scan_that_measures_nothing_is_a_fault(broken):
    follower = Follower(PARAMETERS)
    follower.set_roads([Road([(0, 0), (20, 0)])])
    status = follower.step(0.0, VehicleState(0.0, 0.0, 0.0, 0.0, 0.0), broken).status
    assert status.mode == "fault" and "a scan is empty" in status.reason
