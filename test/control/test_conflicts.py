"""What looks like a danger for a moment, beside its twin that is one."""

import cmath
import math
import random

import numpy as np
import pytest
from drawing import drawn
from tracking_rig import HARD, counted, post, risks, thing, through_bias, watch

from spline_follower import Road

RIGHT_TURN = drawn(20, (-90, 8), 40)


def car(place, velocity):
    return thing(place.real, place.imag, yaw=cmath.phase(velocity), vx=velocity.real, vy=velocity.imag)


@pytest.mark.parametrize(("start", "dangerous"), [(130, False), (35, True)])
def test_an_oncoming_car_that_cuts_across_our_lane_is_a_danger_only_nearby(start, dangerous):
    velocity = -9 - 7j
    results = watch(lambda time, _: [car(start + 9j + velocity * time, velocity)], 1.5, speed=11)
    assert (max(risks(results)) > 0.5) == dangerous


@pytest.mark.parametrize(("side", "dangerous"), [(4.0, False), (-3.0, True)])
def test_a_car_on_the_street_that_we_turn_off_counts_only_if_its_path_meets_ours(side, dangerous):
    results = watch(lambda time, _: [car(complex(62 - 12 * time, side), -12 + 0j)], 3.2, speed=5, road=RIGHT_TURN)
    assert (max(risks(results)) > 0.5) == dangerous


def test_a_car_that_speeds_up_toward_our_lane_is_not_counted_on_to_yield_for_as_long():
    def first_hard(acceleration):
        """How far aside it then is. Both pass 6 m aside at 3 m/s."""

        def side(time):
            return -6 + 3 * (time - 1) + acceleration * (time - 1) ** 2 / 2

        def see(time, _):
            return [car(complex(19, side(time)), 1j * (3 + acceleration * (time - 1)))]

        frame = next(n for n, each in enumerate(risks(watch(see, 2.2, speed=5, period=0.05))) if each >= HARD)
        return -side(frame * 0.05)

    assert first_hard(2.0) > first_hard(0.0) + 1.0


@pytest.mark.parametrize(("radius", "dangerous"), [(8.3, False), (6.0, True)])
def test_an_oncoming_car_in_a_tight_bend_is_a_danger_only_on_our_side(radius, dangerous):
    def see(time, _):
        outward = cmath.rect(1.0, 4 * time / radius)
        return [car(20 - 5j + radius * outward, 4j * outward)._replace(width=2.2)]

    results = watch(see, 2.0, speed=4, road=drawn(20, (-90, 5), 40))
    assert any(counted(results))
    assert (max(risks(results)) > 0.5) == dangerous


@pytest.mark.parametrize(("braking", "hard"), [(3.0, False), (0.0, True)])
def test_a_car_from_a_side_street_draws_hard_braking_only_if_it_cannot_yield(braking, hard):
    def see(time, station):
        moving = min(time, 12 / braking) if braking else time
        return [thing(45, -30 + 12 * moving - braking * moving**2 / 2, yaw=math.pi / 2, vy=12 - braking * moving)]

    assert (max(risks(watch(see, 2.2, speed=15))) > HARD) == hard


@pytest.mark.parametrize("speed", [6, 25])
def test_a_walker_with_no_velocity_counts_from_afar_and_in_full_once_they_cannot_stop(speed):
    gauss, meeting = random.Random(3).gauss, 3.6 + 4.7 * speed
    results = watch(lambda t, s: [post(gauss(meeting, 0.2), gauss(6.6 - 1.4 * t, 0.2))], 4.6, speed)
    assert all(counted(results)[20:]) and max(risks(results)[:28]) < HARD < min(risks(results)[42:])


@pytest.mark.parametrize(("gap", "counts"), [(40.0, True), (-1.0, False)])
def test_a_slower_car_that_cuts_in_counts_unless_we_are_past_it_by_then(gap, counts):
    results = watch(lambda t, s: [thing(5.85 + gap + 8 * t, 3.4 - 0.8 * t, vx=8, vy=-0.8)], 0.8, speed=25)
    assert any(counted(results)) == counts


def test_a_lane_change_that_ends_in_the_next_lane_is_no_conflict():
    def see(time, _):
        phase = math.pi * min(time / 3, 1)
        return [thing(70 + 10 * time, 5.25 + 1.75 * math.cos(phase), vx=10, vy=-1.83 * math.sin(phase))]

    assert not any(counted(watch(see, 5, speed=20)))


def test_the_nearer_something_stands_to_the_lane_the_slower_it_is_passed():
    narrows = [watch(lambda t, s, y=y: [post(50, y)], 2.5)[-1].conflicts.narrows for y in (1.45, 1.6, 2.5)]
    assert narrows[0][0].speed < narrows[1][0].speed < 15 and narrows[2] == ()


@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_parked_row_draws_no_hard_braking(seed):
    gauss = random.Random(seed).gauss

    def row(time, station):
        near = [x for x in range(70, 400, 7) if -5 < x - station < 60]
        return [thing(x, gauss(-2.45, 0.1), yaw=gauss(0, 0.05), width=gauss(1.8, 0.1)) for x in near]

    results = watch(row, 15)
    assert max(risks(results)) < HARD and np.mean(counted(results)) < 0.1


@pytest.mark.parametrize("sensed", [True, False], ids=["placed by our heading", "ground truth"])
@pytest.mark.parametrize("yaw_bias", [0.02, -0.02])
def test_our_headings_bias_neither_moves_parked_cars_into_the_lane_nor_a_stopped_one_out(sensed, yaw_bias):
    def scene(time, station):
        items = [thing(x, y) for x in range(40, 300, 30) for y in (-2.8, 2.8)] + [thing(300)]
        return [through_bias(item, station, yaw_bias * sensed) for item in items if 0 < item.x - station < 130]

    results = watch(scene, 14, yaw_bias=yaw_bias)
    assert not any(counted(results[40:110])) and min(risks(results[117:])) > HARD


def test_oncoming_traffic_with_no_velocity_does_not_seem_to_cut_in_at_a_bend():
    road, gauss = drawn(150, (60, 120), (-60, 120), 300), random.Random(4).gauss

    def oncoming(time, station):
        poses = [road.pose(at) for start in range(150, 700, 70) if 0 < (at := start - 18 * time) - station < 100]
        return [
            thing(gauss(x - 3.5 * math.sin(h), 0.15), gauss(y + 3.5 * math.cos(h), 0.15), yaw=h) for x, y, h, _ in poses
        ]

    assert not any(counted(watch(oncoming, 20, road=road)))


@pytest.mark.parametrize("crowd", ["standing", "driving", "ignored"])
def test_a_crowd_does_not_hide_an_obstacle_beyond_it(crowd):
    others = {
        "standing": [post(x, y) for x in range(10, 90) for y in (-6, -3, 3, 6)],
        "driving": [thing(x, y, vx=15) for x in range(12, 90, 6) for y in (-7, -3.5, 0, 3.5, 7)],
        "ignored": [post(x, 0, "Leaf") for x in range(10, 90)],
    }[crowd]
    (seen,) = watch(lambda t, s: [*others, thing(95)], 0.1, **{"objects.ignored_tags": ["leaf"]})
    assert (seen.ahead[-1].station, seen.ahead[-1].speed) == (pytest.approx(92.75), 0)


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
