"""The pedal estimator, against a vehicle that is written here."""

import math
import random

import pytest
from control_helpers import at

from spline_follower import Parameters
from spline_follower.control.estimation.pedals import PedalEstimator
from spline_follower.values.estimate import Sent
from spline_follower.values.lateral import SteeringCommand
from spline_follower.values.longitudinal import DriveState, Effort, PedalModel, Reference

DT = 0.02


def throttle_and_brake(time):
    return 0.6 * math.sin(time) * (1 if math.sin(time) > 0 else 0.4)


def estimates(true, pedal=throttle_and_brake, state=DriveState.DRIVE, noise=0.0, estimator=None):
    """Each estimate of 30 s, with the true speeds."""
    estimator, rng = estimator or PedalEstimator(Parameters()), random.Random(0)
    speeds, found, sent = [60.0], [], None
    for tick in range(1500):
        now = tick * DT
        found.append(estimator.update(now, at(now, speed=rng.gauss(speeds[-1], noise)), sent))
        asked = pedal(now) * (3 if pedal(now) > 0 else 8)
        sent = Sent(now, SteeringCommand(), 0.0, Effort(state, Reference(0, 0), 0, 0, pedal(now)), asked, "driving")
        acting = pedal(now - true.brake_delay) if now >= true.brake_delay else 0.0
        force = acting * (3 * true.throttle_gain if acting > 0 else 8 * true.brake_gain)
        speeds.append(speeds[-1] + (force - true.drag) * DT)
    return found, speeds


@pytest.mark.parametrize(
    "true", [PedalModel(1 / 3, 3, 0.1, -0.5), PedalModel(3, 1 / 3, 0.9, 0.8), PedalModel(1, 1, 0.3, 0.2)]
)
@pytest.mark.parametrize("noise", [0, 0.02])
def test_it_learns_from_a_start_that_is_three_times_wrong(true, noise):
    found, speeds = estimates(true, noise=noise)
    model = found[-1].model
    assert model[:2] == pytest.approx(true[:2], rel=0.15, abs=0.08)
    assert model[2:] == pytest.approx(true[2:], abs=0.1)
    assert found[-1].least_brake_gain < true.brake_gain
    misses = [each.predicted_speed - speeds[round(each.time / DT)] for each in found[750:-100]]
    assert math.hypot(*misses) / math.sqrt(len(misses)) < 0.1


def test_the_brakes_may_be_a_third_as_strong_until_they_have_been_felt():
    true = PedalModel(1, 1, 0.3, 0.1)
    assert estimates(true, pedal=lambda time: 0.1)[0][-1].least_brake_gain == pytest.approx(1 / 3, rel=0.01)
    assert estimates(true)[0][-1].least_brake_gain > 0.7


def test_nothing_is_learned_while_the_vehicle_need_not_obey():
    found, _ = estimates(PedalModel(0, 0, 0.3, 0.5), state=DriveState.STOPPING)
    assert found[-1].model == (1, 1, 0.3, 0)


def test_a_changed_starting_value_replaces_only_its_own_learned_one():
    estimator = PedalEstimator(Parameters())
    learned = estimates(PedalModel(2, 0.5, 0.3, 0), estimator=estimator)[0][-1].model
    estimator.configure(Parameters.from_mapping({"vehicle.brake_gain": 0.8}))
    assert estimator.update(30.0, None, None).model == learned._replace(brake_gain=0.8)
