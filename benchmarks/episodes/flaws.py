"""Gives an episode the flaws of real vehicles, localisers and detectors. Each is drawn by itself, most are absent."""

import random
from dataclasses import replace

from spline_follower.sim.conditions import Conditions
from spline_follower.sim.session import Event

from .invention import DURATION, Episode


def _sometimes(rng: random.Random, share: float, low: float, high: float, otherwise: float = 0.0) -> float:
    return rng.uniform(low, high) if rng.random() < share else otherwise


def _vehicle(rng: random.Random, conditions: Conditions) -> Conditions:
    chassis = {
        "throttle_gain": 3 ** _sometimes(rng, 0.5, -1, 1),
        "brake_gain": 3 ** _sometimes(rng, 0.5, -1, 1),
        "pedal_lag": _sometimes(rng, 0.5, 0, 0.2),
        "rolling_resistance": _sometimes(rng, 0.3, 0, 0.5, otherwise=0.12),
        "min_speed": _sometimes(rng, 0.1, 0.1, 0.5),
        "steering_gain": 1 + _sometimes(rng, 0.5, -0.1, 0.1),
        "steering_offset": _sometimes(rng, 0.5, -0.005, 0.005),
        "steering_play": _sometimes(rng, 0.3, 0, 0.01),
        "steering_dead_zone": _sometimes(rng, 0.2, 0, 0.003),
        "steering_step": _sometimes(rng, 0.2, 0, 0.003),
    }
    return replace(conditions, chassis={**conditions.chassis, **chassis}, grade=_sometimes(rng, 0.3, -0.06, 0.06))


def _odometry(rng: random.Random, conditions: Conditions) -> Conditions:
    return replace(
        conditions,
        odometry_period=rng.choice((0.0, 0.04, 0.1)),
        odometry_age=_sometimes(rng, 0.5, 0, 0.15),
        stamped_on_arrival=rng.random() < 0.2,
        pose_noise=_sometimes(rng, 0.5, 0, 0.02),
        pose_drift=_sometimes(rng, 0.3, 0, 0.05),
        pose_jump=_sometimes(rng, 0.3, 0, 0.15),
        heading_bias=_sometimes(rng, 0.3, -0.5, 0.5),
        speed_error=_sometimes(rng, 0.3, -0.03, 0.03),
        wheelspin=_sometimes(rng, 0.2, 0, 0.15),
    )


def _detector(rng: random.Random, conditions: Conditions) -> Conditions:
    return replace(
        conditions,
        detection_noise=_sometimes(rng, 0.8, 0, 0.2),
        size_noise=_sometimes(rng, 0.5, 0, 0.1),
        heading_noise=_sometimes(rng, 0.5, 0, 3),
        velocity_noise=_sometimes(rng, 0.4, 0, 0.6),
        velocity_gain=rng.choice((1.0, 1.0, 1.0, 0.0, 0.0, 0.5)),
        dropped_in_ten=0,
        missed_share=_sometimes(rng, 0.5, 0, 0.25),
        ghost_period=_sometimes(rng, 0.3, DURATION / 2, DURATION) or None,
        ghost_tag=rng.choice(("unknown", "NPCVehicle", "SpeedBump")),
        new_ids=rng.random() < 0.3,
        gantries=(rng.uniform(80, 300),) * (rng.random() < 0.2),
    )


def _disturbances(rng: random.Random) -> tuple[Event, ...]:
    gust = Event(at=rng.uniform(2, DURATION), lasting=4.0, wind=_sometimes(rng, 0.4, -1, 1))
    return gust, Event(at=rng.uniform(2, DURATION), lasting=0.4, nudge=_sometimes(rng, 0.2, -1, 1))


def with_flaws(episode: Episode) -> Episode:
    """The same road and traffic."""
    rng = random.Random(f"{episode.conditions.seed} flaws")
    conditions = _detector(rng, _odometry(rng, _vehicle(rng, episode.conditions)))
    return episode._replace(conditions=conditions, events=_disturbances(rng), flawed=True)
