"""The end of a road."""

from drawing import drawn

from spline_follower import Parameters
from spline_follower.sim.run import drive


def test_a_road_that_ends_in_a_turn_beyond_full_lock_is_not_left_before_it():
    run = drive([drawn(30, (-45, 2.4))], [], Parameters())
    assert run.problems == []
    assert run.max_error < 0.4
