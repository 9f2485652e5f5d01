"""A servo that moves only in steps, as f1tenth_gym's does."""

import numpy as np
from drawing import drawn

from spline_follower.io.parameter_files import load_parameters
from spline_follower.sim.conditions import Conditions
from spline_follower.sim.run import drive

STEP = 0.032


def rms_error(stated_step):
    parameters = load_parameters("f1tenth", settings={"vehicle.steering_step": stated_step, "speed.max_speed": 6})
    road, conditions = drawn(8, (60, 25), (-60, 40), 8), Conditions(chassis={"steering_step": STEP})
    run = drive([road], [], parameters, conditions=conditions, duration=12)
    return np.sqrt(np.mean(run.trace["cross_track_error"] ** 2))


def test_stating_the_step_at_least_halves_the_error():
    assert rms_error(STEP) < rms_error(0.0) / 2
