"""Each parameter of the speed side moves what it should, the way it should. Steering's are in its own tests."""

import math

import numpy as np
import pytest
from control_helpers import at, driven, following, line
from drawing import drawn

from spline_follower import DetectedObject, Detections, Road
from spline_follower.io.actors import Actor
from spline_follower.parameters import DECLARATIONS
from spline_follower.values.lateral import SteeringValues

BEND, STRAIGHT = drawn(100, (90, 15), 50), line()
CRUISE = {"speed.max_speed": 10}


def from_rest(settings):
    return driven(STRAIGHT, (), CRUISE | settings, 4).distance


def top_speed_in_bend(settings):
    return following(BEND, **settings).step(0.0, at(*[0.0, *BEND.pose(110)[:3]])).status.limits.curve


def speed_at_entry(settings):
    return following(BEND, **settings).step(0.0, at(0.0, 100.0)).status.limits.curve


def approach(road, actors, limit):
    def where_slowing_begins(settings):
        run = driven(road, actors, CRUISE | settings, 11, start_speed=10)
        return run.stations[np.argmax(run.trace.labels("limit") == limit)]

    return where_slowing_begins


def final_gap(lead):
    return lambda settings: driven(STRAIGHT, [lead], CRUISE | settings, 20, start_speed=5).gaps[-1]


def on_a_hill(measure):
    return lambda settings: measure(
        driven(STRAIGHT, (), CRUISE | settings, 6, start_speed=10, interface="pedals", grade=0.03)
    )


def throttle_after_losing_speed(settings):
    follower = following(**CRUISE | settings)
    return [follower.step(tick / 50, at(tick / 50, tick / 5.5, speed=9 if tick else 10)) for tick in range(4)][
        -1
    ].throttle


def sees(field, tag="NPCVehicle", x=20.0, y=0.0, speed=10.0, length=4.5, **more):
    def measure(settings):
        objects = [DetectedObject(1, tag, x, y, length=length, width=1.8, **more)]
        follower = following(**settings)
        for time in (0.0, 0.02):  # the second frame confirms it
            state = at(time, speed * (time - 0.02), speed=speed)._replace(z=0.0)
            command = follower.step(time, state, Detections(time, objects, range=math.inf))
        return field(command)

    return measure


def after_silence(field):
    def measure(settings):
        follower = following(**settings)
        follower.step(0.0, at(), Detections(0.0, []))
        return follower.step(0.45, *field).status.mode == "driving"

    return measure


def farthest_astray(settings):
    run = driven(drawn(10, (90, 30)), (), {"speed.max_speed": 5} | settings, 12, chassis={"steering_gain": 0})
    return abs(run.errors[np.argmax(run.trace.labels("mode") == "fault")])


def reversing_limit(settings):
    follower = following(Road([(0, 0), (-100, 0)], yaws=[0.001, 0.001]), **settings)
    return [follower.step(time, at(time), Detections(time)) for time in (0.0, 0.1)][-1].status.limits.detector_range


def sight_limit(settings):
    return following(BEND, **settings).step(0.0, at(0.0, *BEND.pose(105)[:3]), Detections(0.0)).status.limits.sight


to_bend, to_bump = approach(BEND, (), "curve"), approach(STRAIGHT, [Actor(100, "SpeedBump", length=0.6)], "speed_bump")
to_lead = approach(STRAIGHT, [Actor(80, speed=5)], "following")
gap, counts = sees(lambda c: c.status.gap), sees(lambda c: c.status.gap is not None, y=2.3)

# The name, two values, and a measure that is larger for the second.
EFFECTS = [
    ("speed.max_speed", 3, 10, from_rest),
    ("speed.min_speed", 4, 9.5, top_speed_in_bend),
    ("speed.accel_rate", 0.2, 1, from_rest),
    ("speed.decel_rate", 0.2, 0.5, approach(line(0, 120), (), "road_end")),
    ("speed.max_jerk", 0.5, 2, from_rest),
    ("speed.throttle_gain", 0.05, 0.4, throttle_after_losing_speed),
    ("speed.coast_deadzone", 0.05, 0.3, on_a_hill(lambda run: np.mean(run.trace["throttle"] == 0))),
    ("curvature.lateral_friction", 0.4, 0.8, top_speed_in_bend),
    ("curvature.grip_usage", 0.3, 0.6, top_speed_in_bend),
    ("curvature.sample_span", 0.5, 40, top_speed_in_bend),
    ("curvature.brake_preview_distance", 70, 20, to_bend),
    ("path.search_radius", 5, 50, lambda s: following(**s).step(0.0, at(y=10)).status.road is not None),
    ("path.end_of_path_threshold", 5, 1, lambda s: driven(line(0, 20), (), s).distance),
    ("path.max_deviation", 1, 3, farthest_astray),
    ("speed_bump.tag", "SpeedBump", "Hump", sees(lambda c: c.status.limit == "speed_bump", "hump")),
    ("speed_bump.slow_speed", 3, 8, sees(lambda c: c.status.limits.speed_bump, "SpeedBump")),
    ("speed_bump.scan_base", 60, 15, to_bump),
    ("speed_bump.scan_speed_factor", 6, 1.5, to_bump),
    ("following.tag", "NPCVehicle", "Car", sees(lambda c: c.status.limits.following < 30, "car")),
    ("following.stop_gap", 2, 6, final_gap(Actor(40))),
    ("following.min_follow_gap", 6, 12, final_gap(Actor(25, speed=5))),
    ("following.time_gap", 0.5, 2, final_gap(Actor(25, speed=5))),
    ("following.scan_base", 40, 20, to_lead),
    ("following.scan_speed_factor", 4.5, 2.5, to_lead),
    ("objects.lateral_margin", 0.3, 0.8, counts),
    ("objects.ignored_tags", ["Leaf"], [], sees(lambda c: c.status.gap is not None, "leaf")),
    ("objects.timeout", 0.3, 1, after_silence([at(0.45)])),
    ("objects.range", 30, 60, lambda s: following(**s).step(0.0, at(), Detections(0.0)).status.limits.detector_range),
    ("objects.rear_range", 10, 40, reversing_limit),
    ("objects.sight_clearance", 2, 6, sight_limit),
    ("objects.required", True, False, lambda s: following(**s).step(0.0, at()).status.mode == "driving"),
    (
        "objects.pass_unreported_lights",
        False,
        True,
        sees(lambda c: c.status.limit != "stop_line", "UnknownLight", speed=0, x=6),
    ),
    ("vehicle.height", 2, 6, sees(lambda c: c.status.gap is not None, "Sign", z=5.5, height=1.0)),
    ("vehicle.throttle_gain", 2, 0.5, lambda s: following(**s | {"control.rate": 5}).step(0.0, at()).throttle),
    ("vehicle.brake_gain", 2, 1, sees(lambda c: c.brake, x=22)),
    ("vehicle.drag", 0, 1, lambda s: following(**CRUISE | s).step(0.0, at(speed=10)).throttle),
    ("vehicle.wheelbase", 4, 2.7, gap),
    ("vehicle.front_overhang", 2, 0.9, gap),
    ("vehicle.rear_overhang", 8, 0.9, sees(lambda c: c.status.gap is not None, x=-7.5, length=24, speed=0)),
    ("vehicle.width", 1.8, 2.6, counts),
    ("vehicle.odometry_offset", 0, 1.35, gap),
    ("vehicle.max_steering_angle", 0.1, 0.6, top_speed_in_bend),
    ("vehicle.max_steering_rate", 0.1, 0.6, speed_at_entry),
    ("vehicle.max_acceleration", 1, 3, from_rest),
    ("vehicle.max_deceleration", 4, 8, sees(lambda c: -c.acceleration, x=10)),
    ("vehicle.brake_delay", 0.8, 0.1, sees(lambda c: c.status.limits.following, x=40)),
    ("control.rate", 50, 10, lambda s: following(**s).step(0.0, at()).acceleration),
    ("control.start_enabled", False, True, lambda s: following(**s).step(0.0, at()).status.mode == "driving"),
    (
        "control.use_pose_covariance",
        True,
        False,
        lambda s: following(**s).step(0.0, at()._replace(position_variance=4.0)).status.mode == "driving",
    ),
    ("control.odometry_timeout", 0.3, 0.5, after_silence([None])),
]


@pytest.mark.parametrize(("name", "one", "other", "measure"), EFFECTS, ids=[effect[0] for effect in EFFECTS])
def test_the_parameter_has_its_effect(name, one, other, measure):
    assert measure({name: other}) > measure({name: one}) + 0.1


def test_no_parameter_is_left_out():
    elsewhere = {"debug.log_commands", "vehicle.steering_step", *(f"vehicle.{name}" for name in SteeringValues._fields)}
    elsewhere |= {"speed.max_reverse_speed", "debug.view_frame", "speed.rules", "objects.nan_is_clear"}
    elsewhere |= {"control.learned_file"}
    ours = {name for name in DECLARATIONS if not name.startswith(("steering.", "follow_path."))} - elsewhere
    assert {effect[0] for effect in EFFECTS} == ours
