"""The tracking stage, with the flaws of real detectors."""

import math
import random

import numpy as np
import pytest
from drawing import drawn
from tracking_rig import HARD, STRAIGHT, counted, post, risks, thing, watch

from spline_follower import Detections
from spline_follower.control.tracking import imm, noise


def test_a_filter_that_is_sure_of_its_mode_corrects_as_the_textbook_one():
    root = np.random.default_rng(0).normal(size=(3, 3))
    state, covariance = np.array([3 + 2j, 9 - 1j, 0.5 + 1j]), root @ root.T
    tracks = np.zeros(1, imm.FILTER)
    tracks["modes"][:, imm.STEADY], tracks["states"], tracks["covariances"] = 1.0, state, covariance
    imm.correct(tracks, imm.POSITION, np.array([3.2 + 1.9j]), np.array([0.2]))
    imm.correct(tracks, imm.VELOCITY, np.array([8 + 0j]), np.array([0.5]))

    gain = covariance[:, :2] @ np.linalg.inv(covariance[:2, :2] + np.diag([0.2, 0.5]))
    state, covariance = state + gain @ ([3.2 + 1.9j, 8] - state[:2]), covariance - gain @ covariance[:2]
    motion = imm.merged(tracks)
    assert np.r_[motion.position, motion.velocity, motion.acceleration] == pytest.approx(state)
    assert motion.deviations[0] ** 2 == pytest.approx(covariance.diagonal())


@pytest.mark.parametrize(("along", "across"), [(0.3, 0.3), (0.0, 0.3), (0.3, 0.05)])
def test_noise_is_measured_in_its_worst_direction_whatever_the_motion(along, across):
    gauss, deviations, zero = random.Random(0).gauss, [], np.zeros(1, complex)
    tracks, tenth = np.zeros(1, [*noise.NOISE, ("hits", int)]), np.array([0.1])
    noise.start(tracks, zero, zero, np.zeros(1), 1.0)
    for frame in range(1, 600):
        time, tracks["hits"] = frame / 10, frame
        place = complex(gauss(20 * time - time**2, along), gauss(0, across))
        noise.measure(tracks, zero + place, zero, tenth, tenth, 1.0)
        deviations.append(math.sqrt(tracks["noise"][0, 0]))
    assert np.mean(deviations[20:]) == pytest.approx(0.3, rel=0.2)


def test_the_tracker_returns_every_object_wherever_it_is():
    places = [(-50, 0), (20, 30), (60, 0), (900, -400)]
    (seen,) = watch(lambda t, s: [thing(x, y) for x, y in places], 0.1)
    assert seen.tracks.objects["box"]["position"].tolist() == [complex(*place) for place in places]


@pytest.mark.parametrize("period", [0.02, 0.1, 0.3])
@pytest.mark.parametrize("reported", [0.0, 20.0, 10.0, -20.0, 35.0])
def test_speed_comes_from_the_positions_whatever_is_reported(reported, period):
    gauss = random.Random(1).gauss
    results = watch(lambda t, s: [thing(gauss(50 + 20 * t, 0.05), gauss(0, 0.05), vx=reported)], 4, period=period)
    for seen in results[round(2 / period) :]:
        assert [conflict.speed for conflict in seen.ahead] == [pytest.approx(20, abs=0.6)]


def test_a_reported_velocity_that_agrees_shows_braking_within_two_frames():
    def lead(time, station):
        braking = max(time - 2, 0)
        return [thing(50 + 15 * time - 3 * braking**2, vx=15 - 6 * braking)]

    decelerations = [seen.ahead[0].deceleration for seen in watch(lead, 3)]
    assert max(decelerations[:21]) < 1e-6 and all(5 < value < 6.5 for value in decelerations[22:])


@pytest.mark.parametrize(
    ("tag", "tree_x", "tree_height", "moves"),
    [("", 15, 2.0, False), ("", -15, 2.0, True), ("", 15, 1.4, True), ("Pedestrian", 15, 2.0, True)],
)
def test_a_cluster_that_slides_in_a_shadow_does_not_move(tag, tree_x, tree_height, moves):
    def see(time, station):
        return [thing(tree_x, 4, "", 4, 4, height=tree_height), post(30, 12 - 3 * time, tag, height=1.8)]

    boxes = watch(see, 1.5, speed=0.0)[-1].tracks.objects["box"]
    assert abs(boxes["velocity"]).max() == pytest.approx(3 * moves, abs=0.3)


def test_a_cluster_that_has_moved_in_the_open_is_followed_into_a_shadow():
    def see(time, station):
        way = 3 * time - max(time - 2.2, 0)
        return [thing(15, 4, "", 4, 4, height=2.0), post(30, 19 - way, "", height=1.8)]

    boxes = watch(see, 4, speed=0.0)[-1].tracks.objects["box"]
    assert abs(boxes["velocity"]).max() == pytest.approx(2, abs=0.3)


def test_a_noisy_standing_object_has_no_speed():
    gauss = random.Random(2).gauss
    results = watch(lambda t, s: [thing(gauss(30, 0.2), gauss(0, 0.2), vx=gauss(0, 0.3))], 30, speed=0.0)
    assert np.mean([seen.ahead[0].speed == 0 for seen in results]) > 0.97


@pytest.mark.parametrize("beside", [[], [thing(80, 50)]], ids=["alone", "beside a steady object"])
@pytest.mark.parametrize("tag", ["unknown", "SpeedBump"])
def test_a_ghost_counts_at_once_draws_no_hard_braking_and_is_soon_deleted(tag, beside):
    results = watch(lambda t, s: beside + [post(60, 0, tag)] * (round(10 * t) == 10), 2)
    assert counted(results)[10] and max(risks(results)) == 0
    assert len(results[14].tracks.objects) == len(beside)


@pytest.mark.parametrize(("period", "frames"), [(0.04, 2), (0.1, 2), (0.5, 1)])
def test_an_object_is_confirmed_by_its_second_frame_or_the_first_of_a_slow_sensor(period, frames):
    results = watch(lambda t, s: [thing(80)] * (t > 0), 4 * period, period=period)
    assert [risk > HARD for risk in risks(results)].index(True) == frames


def test_the_lower_a_score_the_more_frames_confirm_it():
    def frames(score):
        return np.count_nonzero(np.array(risks(watch(lambda t, s: [thing(80, score=score)], 1))) < HARD)

    assert frames(0.95) <= frames(None) < frames(0.1) < 10


def test_two_standing_things_that_are_seen_in_turn_are_not_one_fast_one():
    results = watch(lambda t, s: [thing(45, 8.0 - 2.2 * round(10 * t))] * (t < 0.15), 0.6)
    assert max(risks(results)) < 0.5


def test_a_lead_that_is_lost_just_as_it_brakes_is_taken_to_brake_hard():
    def see(time, _):
        braking = max(time - 1.94, 0)
        return [thing(30 + 15 * time - 4 * braking**2, vx=15 - 8 * braking)] * (time < 2.05)

    before, seen, missed = (each.ahead[0].deceleration for each in watch(see, 2.2)[-3:])
    assert before < 1e-6 and 3 < seen < missed < 9


def test_an_established_object_is_carried_through_a_gap_until_the_timeout():
    results = watch(lambda t, s: [thing(50 + 10 * t, vx=10)] * (t < 1.05), 3)
    assert min(risks(results)[1:20]) > HARD and results[21].ahead == ()
    assert results[19].ahead[0].station == pytest.approx(50 + 19 - 2.25, abs=0.05)


def test_lasting_ids_tell_apart_two_objects_whose_paths_meet():
    def pair(time, station):
        slow, fast = 70 + 5 * time, 56.1 + 12 * time
        if time > 1.95:  # noise puts each where the other was expected
            slow, fast = fast, slow
        return [thing(slow, vx=5)._replace(id=1), thing(fast, vx=12)._replace(id=2)]

    boxes = watch(pair, 2.1, speed=10)[-1].tracks.objects["box"]
    assert dict(zip(boxes["id"], boxes["velocity"].real, strict=True)) == pytest.approx({1: 5, 2: 12}, abs=0.5)


def test_a_car_that_drives_over_a_bump_is_not_taken_for_it():
    results = watch(
        lambda t, s: [thing(30 + 8 * t, vx=8), thing(45, 0, "SpeedBump", 0.6, 3.5)][:: (-1) ** round(10 * t)], 3, 8
    )
    assert {(round(seen.ahead[0].speed, 1), round(seen.conflicts.bumps[0].station, 2)) for seen in results} == {
        (8, 44.7)
    }


def test_a_wall_counts_while_something_else_moves():
    results = watch(lambda t, s: [thing(20 + 20 * t, 3.5, vx=20), thing(70, 0, "Wall", 0.1, 4.0)], 2)
    assert min(risks(results)) > HARD


def test_a_box_whose_sides_change_places_is_the_same_box():
    boxes = thing(60, 2.4), thing(60, 2.4, length=1.8, width=4.5, yaw=math.pi / 2), thing(60, 2.4, yaw=math.pi)
    results = watch(lambda t, s: [boxes[round(10 * t) % 3]], 3)
    assert not any(counted(results)) and len(results[-1].tracks.objects) == 1


def posts_within(reach, road=STRAIGHT, every=40, side=-5.0, stated=150.0):
    def see(time, station):
        poses = [road.pose(at) for at in range(80, 900, every) if 0 < at - station - 3.6 < reach(station)]
        posts = [post(x - side * math.sin(heading), y + side * math.cos(heading)) for x, y, heading, _ in poses]
        return Detections(time, posts, range=stated)

    return see


def ranges(results):
    return [seen.tracks.range for seen in results]


@pytest.mark.parametrize(
    ("parameter", "sensor", "expected"),
    [(0, None, 40), (0, 30.0, 30), (50, None, 50), (50, 30.0, 30), (20, 30.0, 20), (0, math.inf, math.inf)],
)
def test_the_range_is_the_least_that_is_stated_or_else_40_m(parameter, sensor, expected):
    assert ranges(watch(lambda t, s: Detections(t, [], range=sensor), 0.1, **{"objects.range": parameter})) == [
        expected
    ]


def test_a_range_that_is_not_stated_grows_to_the_farthest_shown_but_not_by_a_ghost():
    assert ranges(watch(posts_within(lambda station: 100, stated=None), 8))[-1] == pytest.approx(90, abs=5)
    assert set(ranges(watch(lambda t, s: [post(200, 3)] * (round(10 * t) == 5), 2))) == {40}


def test_the_range_falls_in_fog_and_rises_when_it_lifts():
    found = ranges(watch(posts_within(lambda station: 40 if station < 300 else 100), 24))
    assert found[85] == 150 and found[190] == pytest.approx(40, abs=2) and found[-1] > 90


def test_what_comes_out_of_cover_and_ghosts_do_not_lower_the_range():
    bend, stated = drawn(40, (300, 60), 100), {"objects.range": 150}
    in_a_bend = watch(posts_within(lambda station: 40, bend, every=25), 19, road=bend)
    row = watch(lambda t, s: [thing(x, -2.8) for x in range(50, 400, 7) if 0 < x - s < 30], 16, **stated)
    ghosts = watch(lambda t, s: [post(round(s / 15) * 15 + 30, 3)] * (round(10 * t) % 10 < 2), 16, **stated)
    assert set(ranges(in_a_bend + row + ghosts)) == {150}


@pytest.mark.parametrize("objects", [None, [None], [(1, "a", 0, 0)], [thing(10**400)], [thing(math.inf)], [thing("3")]])
def test_what_is_no_list_of_sound_objects_is_a_fault_until_a_sound_frame(objects):
    broken, sound = watch(lambda t, s: Detections(t, [] if t else objects), 0.2)
    assert "NaN or an impossible value" in broken.fault and sound.fault == ""
