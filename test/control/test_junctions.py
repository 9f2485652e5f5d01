"""Traffic at junctions that looks like a danger for a moment, beside its twin that is one."""

import cmath
import math

import pytest
from drawing import drawn
from tracking_rig import likelihoods, thing, watch

HARD = 0.9  # the probability from which a track may draw an emergency
RIGHT_TURN = drawn(20, (-90, 8), 40)


def car(place, velocity):
    return thing(place.real, place.imag, yaw=cmath.phase(velocity), vx=velocity.real, vy=velocity.imag)


@pytest.mark.parametrize(("start", "hard"), [(85, False), (35, True)])
def test_an_oncoming_car_that_cuts_across_our_lane_draws_hard_braking_only_nearby(start, hard):
    velocity = -9 - 7j
    results = watch(lambda time, _: [car(start + 9j + velocity * time, velocity)], 1.5, speed=11)
    assert (max(likelihoods(results)) >= HARD) == hard


@pytest.mark.parametrize(("side", "hard"), [(4.0, False), (-3.0, True)])
def test_a_car_on_the_street_that_we_turn_off_counts_only_if_its_path_meets_ours(side, hard):
    results = watch(lambda time, _: [car(complex(62 - 12 * time, side), -12 + 0j)], 3.2, speed=5, road=RIGHT_TURN)
    assert (max(likelihoods(results)) >= HARD) == hard


def test_a_car_that_speeds_up_toward_our_lane_is_not_counted_on_to_yield_for_as_long():
    def first_hard(acceleration):
        """How far aside it then is. Both pass 6 m aside at 3 m/s."""

        def side(time):
            return -6 + 3 * (time - 1) + acceleration * (time - 1) ** 2 / 2

        def see(time, _):
            return [car(complex(16, side(time)), 1j * (3 + acceleration * (time - 1)))]

        frame = next(n for n, each in enumerate(likelihoods(watch(see, 2, speed=5, period=0.05))) if each >= HARD)
        return -side(frame * 0.05)

    assert first_hard(2.0) > first_hard(0.0) + 1.0


@pytest.mark.parametrize("near", range(0, 70, 4))
def test_a_point_far_outside_a_sharp_bend_has_one_foot_wherever_the_search_begins(near):
    place = RIGHT_TURN.project(20 + 27 * math.sin(0.6), -8 + 27 * math.cos(0.6), near)
    assert (place.station, place.offset) == pytest.approx((20 + 8 * 0.6, 19), abs=0.05)


@pytest.mark.parametrize(("radius", "hard"), [(8.3, False), (6.0, True)])
def test_an_oncoming_car_in_a_tight_bend_draws_hard_braking_only_on_our_side(radius, hard):
    def see(time, _):
        outward = cmath.rect(1.0, 4 * time / radius)
        return [car(20 - 5j + radius * outward, 4j * outward)._replace(width=2.2)]

    likeliest = max(likelihoods(watch(see, 2.0, speed=4, road=drawn(20, (-90, 5), 40))))
    assert likeliest > 0
    assert (likeliest >= HARD) == hard
