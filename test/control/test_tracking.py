"""The tracking stage, with the flaws of real detectors."""

import math
import random

import numpy as np
import pytest
from drawing import drawn
from spline_follower.control.tracking.channel import Channel
from spline_follower.control.tracking.kalman import Kalman
from tracking_rig import STRAIGHT, likelihoods, post, thing, through_bias, watch

from spline_follower import Detections, Road

HARD = 0.9  # the probability from which a track may draw an emergency


def test_the_filter_is_the_textbook_one():
    dt, jerk, upper = 0.3, 0.7, np.triu_indices(3)
    root = np.random.default_rng(0).normal(size=(3, 3))
    state, covariance = np.array([1 + 2j, 9 - 1j, 0.5 + 1j]), root @ root.T
    ours = Kalman(*state, *covariance[upper])
    ours.predict(dt, 0.0, jerk)
    ours.measure_position(4 + 1j, 0.2)
    ours.measure_velocity(8 + 0j, 0.5)

    transition, powers = np.array([[1, dt, dt**2 / 2], [0, 1, dt], [0, 0, 1]]), np.add.outer([2, 1, 0], [2, 1, 0]) + 1
    noise = jerk * dt**powers / powers / np.outer([2, 1, 1], [2, 1, 1])
    state, covariance = transition @ state, transition @ covariance @ transition.T + noise
    gain = covariance[:, :2] @ np.linalg.inv(covariance[:2, :2] + np.diag([0.2, 0.5]))
    state, covariance = state + gain @ ([4 + 1j, 8] - state[:2]), covariance - gain @ covariance[:2]
    assert [ours.position, ours.velocity, ours.acceleration] == pytest.approx(state)
    assert [ours.pp, ours.pv, ours.pa, ours.vv, ours.va, ours.aa] == pytest.approx(covariance[upper])


@pytest.mark.parametrize(("along", "across"), [(0.3, 0.3), (0.0, 0.3), (0.3, 0.05)])
def test_noise_is_measured_in_its_worst_direction_whatever_the_motion(along, across):
    gauss, channel, deviations = random.Random(0).gauss, Channel(0j, 0.05, 0.01), []
    for frame in range(1, 600):
        time = frame / 10
        channel.take(complex(gauss(20 * time - time**2, along), gauss(0, across)), 0.1)
        deviations.append(math.sqrt(channel.variance))
    assert np.mean(deviations[20:]) == pytest.approx(0.3, rel=0.2)


@pytest.mark.parametrize("period", [0.02, 0.1, 0.3])
@pytest.mark.parametrize("reported", [0.0, 20.0, 10.0, -20.0, 35.0])
def test_speed_comes_from_the_positions_whatever_is_reported(reported, period):
    gauss = random.Random(1).gauss
    results = watch(lambda t, s: [thing(gauss(50 + 20 * t, 0.05), gauss(0, 0.05), vx=reported)], 5, period=period)
    for tracks in results[round(2 / period) :]:
        assert [track.speed for track in tracks.ahead] == [pytest.approx(20, abs=0.6)]


def test_a_reported_velocity_that_agrees_shows_braking_within_two_frames():
    def lead(time, station):
        braking = max(time - 2, 0)
        return [thing(50 + 15 * time - 3 * braking**2, vx=15 - 6 * braking)]

    decelerations = [tracks.ahead[0].deceleration for tracks in watch(lead, 3)]
    assert max(decelerations[:21]) < 1e-6 and all(5 < value < 6.5 for value in decelerations[22:])


def test_a_noisy_standing_object_has_no_speed():
    gauss = random.Random(2).gauss
    results = watch(lambda t, s: [thing(gauss(30, 0.2), gauss(0, 0.2), vx=gauss(0, 0.3))], 30, speed=0.0)
    assert np.mean([tracks.ahead[0].speed == 0 for tracks in results]) > 0.97


@pytest.mark.parametrize("tag", ["unknown", "SpeedBump"])
@pytest.mark.parametrize("frames", [1, 2, 3])
def test_a_ghost_is_believed_at_once_and_for_no_longer_again_than_it_was_seen(tag, frames):
    believed = likelihoods(watch(lambda t, s: [post(60, 0, tag)] * (round(10 * t) < frames), 2))
    assert believed[0] > HARD and max(believed[2 * frames - 1 :]) < 0.3 and believed[-1] == 0


@pytest.mark.parametrize(("dropout", "believed"), [(True, True), (False, False)])
def test_frames_that_are_suddenly_empty_do_not_disprove_a_new_object(dropout, believed):
    def see(time, _):
        others = [] if dropout and time > 1.05 else [thing(80, 50)]
        return others + [thing(70)] * (0.95 < time < 1.05)

    assert (likelihoods(watch(see, 1.4))[-1] > 0.9) == believed


def test_a_lead_that_is_lost_just_as_it_brakes_is_taken_to_brake_hard():
    def see(time, _):
        braking = max(time - 1.94, 0)
        return [thing(30 + 15 * time - 4 * braking**2, vx=15 - 8 * braking)] * (time < 2.05)

    before, seen, missed = (tracks.ahead[0].deceleration for tracks in watch(see, 2.2)[-3:])
    assert before == 0 and 3 < seen < 4.8 < missed < 9


def test_an_established_object_is_carried_through_a_gap_until_the_timeout():
    results = watch(lambda t, s: [thing(50 + 10 * t, vx=10)] * (t < 1.05), 3)
    assert min(likelihoods(results)[:20]) > HARD and results[21].ahead == ()
    assert results[19].ahead[0].station == pytest.approx(50 + 19 - 2.25)


def test_lasting_ids_tell_apart_two_objects_whose_paths_meet():
    def pair(time, station):
        slow, fast = 70 + 5 * time, 56.1 + 12 * time
        if time > 1.95:  # noise puts each where the other was expected
            slow, fast = fast, slow
        return [thing(slow, vx=5)._replace(id=1), thing(fast, vx=12)._replace(id=2)]

    nearest = watch(pair, 2.1, speed=10)[-1].ahead[0]
    assert (nearest.id, nearest.speed) == (1, pytest.approx(5, abs=0.5))


def test_a_car_that_drives_over_a_bump_is_not_taken_for_it():
    results = watch(
        lambda t, s: [thing(30 + 8 * t, vx=8), thing(45, 0, "SpeedBump", 0.6, 3.5)][:: (-1) ** round(10 * t)], 3, 8
    )
    assert {(round(tracks.ahead[0].speed, 3), round(tracks.bumps[0].station, 3)) for tracks in results} == {(8, 44.7)}


@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_parked_row_draws_no_hard_braking(seed):
    gauss = random.Random(seed).gauss

    def row(time, station):
        near = [x for x in range(70, 400, 7) if -5 < x - station < 60]
        return [thing(x, gauss(-2.45, 0.1), yaw=gauss(0, 0.05), width=gauss(1.8, 0.1)) for x in near]

    believed = np.array(likelihoods(watch(row, 15)))
    assert believed.max() < HARD and np.mean(believed > 0) < 0.1


def test_a_box_whose_sides_change_places_is_the_same_box():
    boxes = thing(60, 2.4), thing(60, 2.4, length=1.8, width=4.5, yaw=math.pi / 2), thing(60, 2.4, yaw=math.pi)
    assert max(likelihoods(watch(lambda t, s: [boxes[round(10 * t) % 3]], 3))) == 0


@pytest.mark.parametrize(("speed", "hard"), [(6, False), (25, True)])
def test_a_walker_with_no_velocity_earns_hard_braking_only_where_gentle_braking_will_not_do(speed, hard):
    gauss, meeting = random.Random(3).gauss, 3.6 + 4.7 * speed
    believed = likelihoods(watch(lambda t, s: [post(gauss(meeting, 0.2), gauss(6.6 - 1.4 * t, 0.2))], 4.6, speed))
    assert min(believed[16:]) > 0.5 and min(believed[41:]) > HARD
    assert (max(believed[:28]) > HARD) == hard  # while they are still 1.4 m from the lane


@pytest.mark.parametrize(("braking", "hard"), [(3.0, False), (0.0, True)])
def test_a_car_from_a_side_street_draws_hard_braking_only_if_it_cannot_yield(braking, hard):
    def car(time, station):
        moving = min(time, 12 / braking) if braking else time
        return [thing(45, -30 + 12 * moving - braking * moving**2 / 2, yaw=math.pi / 2, vy=12 - braking * moving)]

    assert (max(likelihoods(watch(car, 2.2, speed=15))) > HARD) == hard


@pytest.mark.parametrize("sensed", [True, False], ids=["placed by our heading", "ground truth"])
@pytest.mark.parametrize("yaw_bias", [0.02, -0.02])
def test_our_headings_bias_neither_moves_parked_cars_into_the_lane_nor_a_stopped_one_out(sensed, yaw_bias):
    def scene(time, station):
        items = [thing(x, y) for x in range(40, 300, 30) for y in (-2.8, 2.8)] + [thing(300)]
        return [through_bias(item, station, yaw_bias * sensed) for item in items if 0 < item.x - station < 130]

    results = watch(scene, 14, yaw_bias=yaw_bias)
    assert max(likelihoods(results[40:110])) == 0 and min(likelihoods(results[116:])) > HARD


def test_a_road_that_is_replaced_with_every_frame_keeps_the_speed_and_moves_the_station():
    results = watch(lambda t, s: [thing(40 + 12 * t)], 3, road=lambda t: Road([(15 * t - 5, 0), (15 * t + 80, 0)]))
    (lead,) = results[-1].ahead
    assert (lead.station, lead.speed) == pytest.approx((40 - 3 * 2.9 + 5 - 2.25, 12), abs=0.01)


def test_oncoming_traffic_with_no_velocity_does_not_seem_to_cut_in_at_a_bend():
    road, gauss = drawn(150, (60, 120), (-60, 120), 300), random.Random(4).gauss

    def oncoming(time, station):
        poses = [road.pose(at) for start in range(150, 700, 70) if 0 < (at := start - 18 * time) - station < 100]
        return [
            thing(gauss(x - 3.5 * math.sin(h), 0.15), gauss(y + 3.5 * math.cos(h), 0.15), yaw=h) for x, y, h, _ in poses
        ]

    assert max(likelihoods(watch(oncoming, 20, road=road))) == 0


@pytest.mark.parametrize("crowd", ["standing", "driving", "ignored"])
def test_a_crowd_does_not_hide_an_obstacle_beyond_it(crowd):
    others = {
        "standing": [post(x, y) for x in range(10, 90) for y in (-6, -3, 3, 6)],
        "driving": [thing(x, y, vx=15) for x in range(12, 90, 6) for y in (-7, -3.5, 0, 3.5, 7)],
        "ignored": [post(x, 0, "Leaf") for x in range(10, 90)],
    }[crowd]
    (tracks,) = watch(lambda t, s: [*others, thing(95)], 0.1, **{"objects.ignored_tags": ["leaf"]})
    assert (tracks.ahead[-1].station, tracks.ahead[-1].speed) == (pytest.approx(92.75), 0)


@pytest.mark.parametrize(
    ("item", "grade", "counts"),
    [
        (post(70, 0, "Sign", z=5.5, height=1.0), 0.0, False),
        (post(70, 0, "Barrier", z=1.5, height=0.2), 0.0, True),
        (post(70, 0, "Pole", z=5.5, height=11.0), 0.0, True),
        (post(70, 0, "Sign", z=5.5), 0.0, True),  # its height is not known
        (post(70, 0, "Sign", z=5.5, height=1.0), None, True),  # nor is the ground's
        (post(70, 0, "Pallet", z=7.5, height=1.0), 0.1, True),  # up the hill that we are on
        (thing(70, z=5.5, height=1.5), 0.0, True),  # up a hill that we have not come to
    ],
)
def test_only_what_is_known_to_be_above_us_is_no_obstacle(item, grade, counts):
    assert bool(watch(lambda t, s: [item], 1.2, grade=grade)[-1].ahead) == counts


def test_on_a_road_with_heights_a_vehicle_on_a_bridge_is_no_obstacle():
    road = Road([(0, 0, 100), (1000, 0, 120)])
    on_it, above = (watch(lambda t, s, z=z: [thing(50, z=z, height=1.5)], 0.1, road=road)[0] for z in (101.75, 107.5))
    assert on_it.ahead and not above.ahead


def posts_within(reach, road=STRAIGHT, every=40, side=-5.0):
    def see(time, station):
        poses = [road.pose(at) for at in range(80, 900, every) if 0 < at - station - 3.6 < reach(station)]
        return [post(x - side * math.sin(heading), y + side * math.cos(heading)) for x, y, heading, _ in poses]

    return see


def test_the_range_is_the_parameter_or_else_the_sensors():
    def see(time, station):
        return Detections(time, [], range=30.0)

    assert [watch(see, 0.1, **{"objects.range": stated})[0].range for stated in (0, 50)] == [30, 50]
    assert watch(lambda t, s: [], 0.1)[0].range == math.inf


def test_the_range_falls_in_fog_and_rises_when_it_lifts():
    ranges = [tracks.range for tracks in watch(posts_within(lambda station: 40 if station < 300 else 100), 24)]
    assert ranges[85] == math.inf and ranges[190] == pytest.approx(40, abs=2) and ranges[-1] > 90


def test_what_comes_out_of_cover_and_ghosts_do_not_lower_the_range():
    bend = drawn(40, (300, 60), 100)
    in_a_bend = watch(posts_within(lambda station: 40, bend, every=25), 19, road=bend)
    row = watch(lambda t, s: [thing(x, -2.8) for x in range(50, 400, 7) if 0 < x - s < 30], 16)
    ghosts = watch(lambda t, s: [post(round(s / 15) * 15 + 30, 3)] * (round(10 * t) % 10 < 2), 16)
    assert {tracks.range for tracks in in_a_bend + row + ghosts} == {math.inf}


@pytest.mark.parametrize("objects", [None, [None], [(1, "a", 0, 0)], [thing(10**400)], [thing(math.inf)], [thing("3")]])
def test_what_is_no_list_of_sound_objects_is_a_fault_until_a_sound_frame(objects):
    broken, sound = watch(lambda t, s: Detections(t, [] if t else objects), 0.2)
    assert "NaN or an impossible value" in broken.fault and sound.fault == ""
