"""Every row of docs/tuning.md, in closed loop: turning the parameter that way makes the symptom smaller."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from drawing import drawn
from steering_rig import STRAIGHT, Sensor, Trip, angles, busyness

from spline_follower import Road
from spline_follower.io.actors import Actor
from spline_follower.parameters import DECLARATIONS
from spline_follower.values.lateral import SteeringValues

GUIDE = (Path(__file__).parents[2] / "docs/tuning.md").read_text()
CORNER = drawn(150, (90, 20), 40)


def cruising(settings, speed=12, road=STRAIGHT, **conditions):
    return Trip(road, {"speed.max_speed": speed, "path.max_deviation": 10} | settings, start_speed=speed, **conditions)


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))


def weave(settings):
    trip = cruising(settings, start_offset=0.3)
    trip.go(3)
    return trip.go(7).rms_error


def twitch(settings):
    return busyness(cruising(settings, sensor=Sensor(noise=0.03)).go(10))


def slow_return(settings):
    return cruising(settings, speed=6, start_offset=0.4).go(4).rms_error


def slow_straightening(settings):
    return cruising(settings, speed=6, start_angle=6).go(4).max_error


def slow_return_in_a_bend(settings):
    trip = cruising(settings, speed=6, road=drawn((200, 45)), start_offset=0.6)
    trip.go(2)
    return trip.go(2).rms_error


def off_line(chassis, **given):
    def measure(settings):
        return cruising(given | settings, 15, drawn(40, (45, 60), (-45, 60), 40), chassis=chassis).go(10).rms_error

    return measure


def off_line_unlearned(**chassis):
    return off_line(chassis, **{"steering.learning": False})


def runs_wide_on_snow(settings):
    return cruising(settings, 15, CORNER, chassis={"friction": 0.3}).go(20).max_error


def through_the_corner(settings, road=CORNER):
    return cruising(settings, 15, road).go(20)


def corner_speed(settings, road=CORNER):
    run = through_the_corner(settings, road)
    return run.trace["speed"][np.argmax(np.abs(run.lateral_accelerations))]


def kink_speed(settings):
    return corner_speed(settings, drawn(150, (25, 20), 80))


def hardest_braking(settings):
    return -np.diff(through_the_corner(settings).trace["speed"][:550]).min()


def time_to_the_corner(settings):
    run = through_the_corner(settings)
    return np.argmax(run.trace["station"] > 150) - 500


def speed_lost_on_a_ragged_road(settings):
    along = np.arange(0.0, 400, 2)
    ragged = Road(np.c_[along, 0.1 * np.sin(along / 1.5)], noise=0)
    return 15 - cruising(settings, 15, ragged).go(10).trace["speed"][-1]


def time_to_speed(settings):
    return np.argmax(Trip(STRAIGHT, {"speed.max_speed": 4} | settings).go(15).trace["speed"] > 3.6)


def speed_error_on_a_hill(settings):
    return rms(cruising(settings, interface="pedals", grade=0.08).go(8).trace["speed"] - 12)


def pedal_travel(settings):
    trip = cruising(settings, interface="pedals", sensor=Sensor(noise=0.1), grade=-0.018)
    trip.go(10)
    return np.abs(np.diff([command.throttle - command.brake for command in trip.commands])).sum()


def speed_error_coasting(settings):
    return rms(cruising(settings, interface="pedals").go(15).trace["speed"] - 12)


def gap_at_rest(settings, **conditions):
    return cruising(settings, actors=[Actor(70)], **conditions).go(15).gaps[-1]


def gap_following(settings):
    return cruising(settings, actors=[Actor(30, speed=9)]).go(20).gaps[-1]


def hardest_braking_with_late_brakes(settings):
    trip = cruising(settings, actors=[Actor(70)], chassis={"brake_delay": 0.8})
    return -np.diff(trip.go(12).trace["speed"]).min()


def bump_speed(settings):
    return max(cruising(settings, actors=[Actor(50, "SpeedBump", length=0.6, width=3)]).go(8).bump_speeds.values())


def way_made_from_afar(settings):
    return Trip(STRAIGHT, settings, start_offset=70).go(5).trace["speed"][-1] + 0.01


def left_at_the_end(settings):
    return 40 - Trip(drawn(40), settings).go(30).distance


def less(measure):
    """The opposite symptom."""
    return lambda settings: 1 / measure(settings)


NERVOUS = {"steering.look_ahead_base": 0.2, "steering.look_ahead_speed_factor": 0}
LAZY = {"steering.crosstrack_gain": 0.03}
# The words that open the row; the parameter; its value before and after; the symptom's size; other settings.
ROWS = [
    ("Weaves", "steering.crosstrack_gain", 4, 0.15, weave, {}),
    ("Weaves", "steering.look_ahead_base", 0.2, 15, weave, NERVOUS),
    ("Weaves", "steering.look_ahead_speed_factor", 0, 0.3, weave, NERVOUS),
    ("Weaves", "steering.heading_weight", 0.3, 0.95, weave, NERVOUS),
    ("The steering twitches", "steering.max_yaw_delta", 0.25, 0.7, twitch, {}),
    ("The steering twitches", "steering.crosstrack_gain", 0.8, 0.15, twitch, {}),
    ("Comes back to the line slowly", "steering.crosstrack_gain", 0.15, 0.3, slow_return, {}),
    ("Comes back to the line slowly", "steering.max_yaw_delta", 0.25, 0.7, slow_return, {}),
    ("Comes back to the line slowly", "steering.look_ahead_base", 15, 3, slow_return, LAZY),
    ("Comes back to the line slowly", "steering.heading_weight", 0.9, 0.1, slow_return, LAZY),
    ("Answers a wrong heading late", "steering.max_yaw_delta", 1.5, 0.6, slow_straightening, {}),
    ("Stays inside or outside", "steering.heading_weight_on_sharp_curve", 0.7, 0.1, slow_return_in_a_bend, LAZY),
    ("Stays inside or outside", "steering.sharp_curve_look_ahead_scale", 0.8, 0.3, slow_return_in_a_bend, LAZY),
    ("Stays inside or outside", "steering.sharp_curve_sensitivity", 1, 3, slow_return_in_a_bend, LAZY),
    ("Cuts every corner", "steering.learning", False, True, off_line({"steering_gain": 1.7}), {}),
    ("Pulls to the left", "vehicle.steering_offset", 0, 0.02, off_line_unlearned(steering_offset=0.02), {}),
    (
        "Turns too sharply",
        "vehicle.steering_gain",
        1,
        1.6,
        off_line_unlearned(steering_gain=1.6, front_stiffness=200),
        {},
    ),
    ("Turns in late", "vehicle.steering_delay", 0.1, 0.25, off_line_unlearned(steering_delay=0.25), {}),
    ("Turns in late", "vehicle.steering_lag", 0.1, 0.3, off_line_unlearned(steering_lag=0.3), {}),
    ("Wanders, with the wheel", "vehicle.steering_play", 0, 0.03, off_line_unlearned(steering_play=0.03), {}),
    ("Runs wide at speed", "vehicle.understeer", 0, 0.005, off_line_unlearned(front_stiffness=100), {}),
    (
        "The tail runs wide",
        "vehicle.side_slip",
        0.004,
        0.012,
        off_line_unlearned(front_stiffness=83, rear_stiffness=83),
        {},
    ),
    ("Slides out", "curvature.lateral_friction", 0.8, 0.3, runs_wide_on_snow, {}),
    ("Takes bends too fast", "curvature.grip_usage", 0.6, 0.3, corner_speed, {}),
    ("Crawls through bends", "curvature.grip_usage", 0.2, 0.6, less(corner_speed), {}),
    ("Crawls through bends", "speed.min_speed", 4, 9, less(corner_speed), {"curvature.grip_usage": 0.2}),
    ("Brakes late and hard for bends", "curvature.brake_preview_distance", 10, 100, hardest_braking, {}),
    ("Slows long before", "curvature.brake_preview_distance", 120, 30, time_to_the_corner, {}),
    ("Slows for ripples", "curvature.sample_span", 0.5, 9, speed_lost_on_a_ragged_road, {}),
    ("Misses a short", "curvature.sample_span", 30, 0.5, kink_speed, {}),
    ("Picks up speed lazily", "speed.accel_rate", 0.3, 1, time_to_speed, {}),
    ("Pulls away too eagerly", "speed.accel_rate", 1, 0.3, less(time_to_speed), {}),
    ("Brakes harshly", "speed.decel_rate", 0.8, 0.25, hardest_braking, {"curvature.brake_preview_distance": 0}),
    (
        "Brakes early and slowly",
        "speed.decel_rate",
        0.08,
        0.6,
        time_to_the_corner,
        {"curvature.brake_preview_distance": 0},
    ),
    ("The pedals answer slowly", "speed.throttle_gain", 0.05, 0.3, speed_error_on_a_hill, {}),
    ("The pedals flutter", "speed.throttle_gain", 0.8, 0.2, pedal_travel, {}),
    ("The pedals flutter", "speed.coast_deadzone", 0, 0.1, pedal_travel, {}),
    ("The speed wanders", "speed.coast_deadzone", 0.3, 0.02, speed_error_coasting, {}),
    ("Stops too close", "following.stop_gap", 2, 5, less(gap_at_rest), {}),
    ("Follows too closely", "following.time_gap", 0.5, 1.5, less(gap_following), {}),
    ("Ends each stop", "vehicle.brake_delay", 0.3, 0.8, hardest_braking_with_late_brakes, {}),
    ("Hits bumps hard", "speed_bump.slow_speed", 8, 4, bump_speed, {}),
    ("Finds no road", "path.search_radius", 50, 100, less(way_made_from_afar), {}),
    ("Stops short", "path.end_of_path_threshold", 5, 0.5, left_at_the_end, {}),
    ("Stops too near the end", "path.end_of_path_threshold", 1, 5, less(left_at_the_end), {}),
]


@cache
def advice():
    """The guide's rows: symptom, parameter, and whether it is to go up."""
    rows = re.findall(r"^\| ([^|`]+) \| `([\w.]+)` \| (up|down|on) \|", GUIDE, re.MULTILINE)
    return [(symptom, name, direction != "down") for symptom, name, direction in rows]


@pytest.mark.parametrize(
    ("name", "before", "after", "measure", "others"), [row[1:] for row in ROWS], ids=[f"{r[0]}: {r[1]}" for r in ROWS]
)
def test_the_advice_helps(name, before, after, measure, others):
    assert abs(measure(others | {name: after})) < 0.9 * measure(others | {name: before})


def test_the_guide_holds_these_rows_and_no_others():
    assert len(advice()) == len(ROWS)
    for (symptom, *turn), (words, name, before, after, *_) in zip(advice(), ROWS, strict=True):
        assert symptom.startswith(words) and turn == [name, after > before]


def test_every_steering_parameter_and_learned_value_has_a_row_and_so_an_effect():
    ours = {name for name in DECLARATIONS if name.startswith("steering.")} | {
        f"vehicle.{n}" for n in SteeringValues._fields
    }
    assert ours <= {row[1] for row in ROWS}


def test_sharpness_never_changes_the_speed():
    fixed = {"steering.learning": False}  # or the steering's errors would move the learned grip
    dull, keen = (through_the_corner(fixed | {"steering.sharp_curve_sensitivity": value}) for value in (0, 20))
    assert dull.trace["speed"][:700] == pytest.approx(keen.trace["speed"][:700], abs=0.02)
    assert not np.array_equal(angles(dull)[:700], angles(keen)[:700])


def test_the_guide_translates_every_unreal_name():
    table = dict(re.findall(r"^\| `(\w+)` \| `([\w.]+)` \|", GUIDE, re.MULTILINE))
    assert table == {item.unreal: name for name, item in DECLARATIONS.items() if item.unreal}
