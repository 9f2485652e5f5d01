"""Seeded properties: what else is in view, in whatever order and from whatever sensor, never delays braking."""

import math
import random

import pytest
from control_helpers import at, following

from spline_follower import DetectedObject, Detections

SEEDS = range(12)
FRAMES = 25
FLAT = "SpeedBump", "GreenLight"


def scene(seed):
    """Our speed, and the hazard and the harmless objects at each time."""
    rng = random.Random(seed)
    speed = rng.uniform(6, 22)
    place = 6 + speed * rng.uniform(2.8, 4)
    start, velocity, tag, size = rng.choice(
        (
            (complex(place, rng.uniform(-1, 1)), 0j, "Pedestrian", (0.5, 0.5)),
            (complex(place, 7), -7j * speed / place, "Pedestrian", (0.5, 0.5)),
            (complex(place / 2, 3.4), speed / 2 - 1j, "NPCVehicle", (4.5, 1.8)),
            (complex(place, 0.3), 0j, "", (0.1, 1.8)),
        )
    )
    reported, others = rng.random() < 0.5, []
    for _ in range(rng.choice((5, 50, 300))):
        beside = complex(rng.uniform(-10, 2 * place), rng.choice((-1, 1)) * rng.uniform(4.5, 30))
        moving = rng.uniform(-20, 20) + 0j, "NPCVehicle", (4.5, 1.8)
        others.append((beside, *rng.choice(((0j, "Post", (0.2, 0.2)), (0j, "Wall", (3.0, 0.1)), moving))))
    others += [(complex(place, 0), 0j, flat, (0.6, 3.5)) for flat in FLAT if rng.random() < 0.5]

    def box(time, start, velocity, tag, size):
        there, shown = start + velocity * time, velocity * reported
        return DetectedObject(0, tag, there.real, there.imag, 0.0, shown.real, shown.imag, *size)

    return speed, lambda time: [box(time, start, velocity, tag, size)], lambda time: [box(time, *o) for o in others]


def allowed(speed, sensed):
    """At each frame, the speed that solid objects allow a vehicle that drives straight on."""
    follower, limits = following(**{"speed.max_speed": speed, "objects.range": 200}), []
    for time in (frame / 10 for frame in range(FRAMES)):
        status = follower.step(time, at(time, speed * time, speed=speed), sensed(time)).status
        limits.append(min(status.limits.obstacle, status.limits.following))
    return limits


def first_slower(limits, speed):
    return next((frame for frame, limit in enumerate(limits) if limit < speed), math.inf)


@pytest.mark.parametrize("seed", SEEDS)
def test_harmless_objects_never_delay_braking(seed):
    speed, hazard, harmless = scene(seed)
    alone = allowed(speed, lambda time: Detections(time, hazard(time)))
    among = allowed(speed, lambda time: Detections(time, harmless(time) + hazard(time)))
    assert first_slower(among, speed) <= first_slower(alone, speed) < FRAMES


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_objects_does_not_matter(seed):
    (speed, hazard, harmless), rng = scene(seed), random.Random(seed)

    def shuffled(time):
        objects = hazard(time) + harmless(time)
        return Detections(time, rng.sample(objects, len(objects)))

    assert allowed(speed, shuffled) == pytest.approx(allowed(speed, shuffled))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_second_sensor_never_hides_what_the_first_sees(seed):
    """The second misses the hazard. It reports harmless things instead, and something flat just where that is."""
    speed, hazard, harmless = scene(seed)

    def second(time):
        underfoot = [item._replace(tag=FLAT[seed % 2], length=1.0, width=3.5) for item in hazard(time)]
        return Detections(time, harmless(time) + underfoot)

    alone = allowed(speed, lambda time: [Detections(time, hazard(time))])
    both = allowed(speed, lambda time: [Detections(time, hazard(time)), second(time)][:: (-1) ** (seed // 2)])
    assert first_slower(both, speed) <= first_slower(alone, speed) < FRAMES


def test_a_lead_that_two_sensors_show_at_different_times_is_where_it_is_now():
    follower = following()

    def lead(time):
        return Detections(time, [DetectedObject(0, "NPCVehicle", 45.85 + 20 * time, 0, length=4.5, width=1.8)])

    for time in (frame / 10 for frame in range(5, 30)):
        status = follower.step(time, at(time, 20 * time, speed=20), [lead(time), lead(time - 0.4)]).status
    assert status.gap == pytest.approx(40, abs=0.3)
