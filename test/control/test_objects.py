"""What counts as being in the way."""

import math

import pytest
from control_helpers import at, driven, following, line, ticks
from drawing import drawn

from spline_follower import DetectedObject, Detections
from spline_follower.io.actors import Actor, Move
from spline_follower.sim.world import Conditions, World


def car(x, y=0.0, tag="NPCVehicle", number=1, **motion):
    return DetectedObject(id=number, tag=tag, x=x, y=y, length=4.5, width=1.8, **motion)


def seen(*objects, follower=None, age=0.0, **state):
    return (
        (follower or following())
        .step(10.0, at(10.0, **{"speed": 10.0} | state), Detections(10 - age, objects, math.inf))
        .status
    )


def test_the_gap_is_bumper_to_bumper_and_carried_forward_from_the_stamp():
    assert seen(car(40)).gap == pytest.approx(40 - 2.25 - 3.6)
    assert seen(car(40, vx=8), age=0.5).gap == pytest.approx(44 - 2.25 - 3.6)


def test_odometry_from_the_bodys_centre_gives_the_same_gap():
    assert seen(car(40), follower=following(**{"vehicle.odometry_offset": 1.35}), x=1.35).gap == pytest.approx(34.15)


@pytest.mark.parametrize(("tag", "limit"), [("npcVEHICLE", "following"), ("SPEEDBUMP", "speed_bump"), ("", "obstacle")])
def test_tags_match_in_any_case_and_anything_else_is_an_obstacle(tag, limit):
    assert seen(car(30, tag=tag)).limit == limit


def test_the_footprint_counts_and_not_just_the_centre():
    assert seen(car(30, 2.0)).limit == "following"
    assert seen(car(30, 2.2)).gap is None
    assert seen(car(30, 3.2, yaw=math.pi / 2)).limit == "following"


def test_what_is_about_to_enter_counts_and_what_moves_away_does_not():
    assert seen(car(30, 3.0, vx=8, vy=-1.6)).gap is not None
    assert seen(car(30, 3.0, vx=8, vy=1.6)).gap is None


def test_a_slower_drift_counts_once_it_has_lasted():
    follower = following()
    gaps = [
        follower.step(t, at(t), Detections(t, [car(30 + 8 * t, 2.9 - 0.9 * t, vx=8, vy=-0.9)])).status.gap
        for t in (0.0, 0.1, 0.2, 0.3)
    ]
    assert gaps[0] is None and gaps[-1] is not None


def test_noise_on_parked_cars_and_on_a_bump_in_the_next_lane_causes_no_braking():
    parked = [Actor(60 + 25 * number, offset=3.5) for number in range(6)]
    beside = Actor(100, "SpeedBump", offset=-3.5, length=0.6, width=3.5)
    for seed in range(4):
        run = driven(
            line(), [*parked, beside], {"speed.max_speed": 15}, 14, start_speed=15, detection_noise=0.2, seed=seed
        )
        assert run.trace["speed"].min() > 14.8


def test_braking_for_a_vehicle_goes_on_when_the_road_is_withdrawn():
    follower = following()
    world = World([line()], [Actor(45)], follower.parameters, Conditions("pedals", start_speed=20))
    ticks(follower, world, 0.2)
    follower.set_roads([])
    assert {command.status.mode for command in ticks(follower, world, 6)} == {"waiting"}
    assert world.contact is None and world.gap > 1 and follower.road is None


def test_a_frame_stamped_ahead_of_the_clock_does_not_hide_those_after_it():
    follower = following()
    follower.step(0.0, at(), Detections(0.9, []))
    assert follower.step(0.1, at(0.1), Detections(0.1, [car(20)])).status.gap is not None


def test_a_walker_on_a_collision_course_counts_unless_long_gone_by_then():
    walker = DetectedObject(1, "Walker", 30, 4, vy=-1.6, length=0.5, width=0.5)
    assert seen(walker).limit == "obstacle"
    assert seen(walker._replace(x=150)).gap is None


def test_a_farther_stopped_vehicle_is_not_hidden_by_nearer_moving_ones():
    moving = [car(20 + 6 * number, vx=20, number=number) for number in range(6)]
    status = seen(*moving, car(60, number=9), speed=20.0)
    assert (status.mode, status.lead_id) == ("emergency", 0)


def test_a_vehicle_across_a_level_crossing_of_our_own_road_counts():
    road = drawn(60, (270, 15), 60)
    assert seen(car(45, 0.5, yaw=-math.pi / 2), follower=following(road)).gap == pytest.approx(45 - 0.9 - 3.6, abs=0.1)


@pytest.mark.parametrize(("x", "counts"), [(1.35, False), (4.2, False), (5.5, True)])
def test_our_own_box_is_left_out_though_a_late_pose_shifts_it_but_a_car_at_the_bumper_is_not(x, counts):
    assert (seen(car(x)).gap is not None) == counts


def test_while_joining_what_lies_ahead_of_the_bonnet_counts():
    assert seen(car(10, 10), y=10.0, speed=2.0).limit == "following"


def test_an_object_is_still_held_after_the_road_is_republished():
    follower = following()
    follower.step(0.0, at(), Detections(0.0, [car(20)]))
    follower.set_roads([line(-50, 900)])
    assert follower.step(0.02, at(0.02), Detections(0.02, [])).status.gap == pytest.approx(14.15)


def test_ids_that_change_or_repeat_do_no_harm():
    for number_of in (lambda tick, index: 0, lambda tick, index: 2 * tick + index):
        follower = following()
        for tick in range(20):
            objects = [car(20, 3.5, number=number_of(tick, 0)), car(30, number=number_of(tick, 1))]
            status = follower.step(tick / 10, at(tick / 10), Detections(tick / 10, objects[: 2 - tick % 2])).status
            assert status.gap == pytest.approx(24.15)


def test_a_bump_that_the_detector_loses_still_holds_until_the_rear_axle_is_off():
    follower, bump, limits = following(), DetectedObject(1, "SpeedBump", 30, 0, length=0.6, width=3.5), {}
    for tick in range(220):
        time, x = tick / 50, 8 * tick / 50
        limits[round(x)] = follower.step(
            time, at(time, x, speed=8.0), Detections(time, [bump] * (x < 10))
        ).status.limits
    assert [limits[x].speed_bump for x in (27, 30, 33)] == [8, 8, math.inf]


def test_it_settles_at_the_follow_gap():
    run = driven(line(), [Actor(70, speed=15)], duration=40, start_speed=20)
    assert run.gaps[-1] == pytest.approx(8 + 1.2 * 15, abs=0.3)


def test_it_rolls_on_to_the_stop_gap_behind_a_lead_that_has_stopped():
    run = driven(line(), [Actor(40, speed=8, script=(Move(at=10, speed=0),))], duration=28, start_speed=8)
    assert run.gaps[-1] == pytest.approx(4, abs=0.5)
