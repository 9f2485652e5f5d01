"""Each kind of advice, in closed loop: a badly tuned run gets it, following it helps, and a good run gets none."""

import random
import shlex
from dataclasses import replace

import numpy as np
import pytest
from tool_helpers import cli, needs_rosbags

from spline_follower import Follower, Parameters, Road, load_roads
from spline_follower.io.actors import Actor, Move
from spline_follower.io.parameter_files import load_parameters, parse_setting
from spline_follower.io.road_files import Scene
from spline_follower.io.trace import Trace
from spline_follower.sim.run import drive
from spline_follower.sim.world import Conditions
from spline_follower.tools.advice import Advice, advise, symptoms_of
from spline_follower.tools.drive import outcome_of
from spline_follower.tools.outcome import Outcome

UNTAUGHT = {"steering.learning": False}
SLACK = {**UNTAUGHT, "steering.crosstrack_gain": 0, "steering.max_yaw_delta": 3}


def corner(radius, straight):
    """A straight, a quarter turn to the left, and half as much straight again."""
    angles = np.linspace(0, np.pi / 2, round(1.6 * radius), endpoint=False)
    bend = np.c_[straight + radius * np.sin(angles), radius * (1 - np.cos(angles))]
    return Road(
        [*((x, 0) for x in range(straight)), *bend, *((straight + radius, radius + y) for y in range(straight // 2))]
    )


TOWN, COUNTRY = corner(8, 60), corner(25, 200)


class NoisySpeedometer(Follower):
    def __init__(self, parameters, noise):
        super().__init__(parameters)
        self.noise, self.rng = noise, random.Random(0)

    def step(self, now, state, detections):
        return super().step(now, state._replace(speed=self.rng.gauss(state.speed, self.noise)), detections)


def driven(road, settings, preset="car", actors=(), speed_noise=0, **conditions):
    parameters = load_parameters(preset, None, settings)
    driver = NoisySpeedometer(parameters, speed_noise) if speed_noise else None
    run = drive([road], actors, parameters, driver, Conditions(**conditions), duration=45)
    outcome = outcome_of(run, "", Scene([road], actors, []))
    if speed_noise:
        return outcome.with_rerun(lambda more: driven(road, settings | more, preset, actors, speed_noise, **conditions))
    return outcome


def error(outcome):
    return np.abs(outcome.error).max()


def steering_travel(outcome):
    return np.abs(np.diff(outcome.trace["steering_angle"])).sum()


def pedal_travel(outcome):
    return np.abs(np.diff(outcome.trace["throttle"] - outcome.trace["brake"])).sum()


def hardest_braking(outcome):
    return -np.diff(outcome.trace["speed"][::25]).min() / 0.5


CASES = [
    ("weaving", COUNTRY, {"steering.crosstrack_gain": 12}, {}, steering_travel),
    ("weaving", COUNTRY, {**UNTAUGHT, "vehicle.side_slip": 0.03}, {}, steering_travel),
    ("corner cutting", TOWN, SLACK, {"chassis": {"steering_gain": 1.7}}, error),
    ("running wide", COUNTRY, {"curvature.grip_usage": 1, "curvature.lateral_friction": 1.3}, {}, error),
    ("running wide", COUNTRY, {}, {"chassis": {"friction": 0.35}}, error),
    ("running wide", TOWN, {"curvature.sample_span": 40}, {}, error),
    ("late braking", COUNTRY, {"speed.decel_rate": 2}, {}, hardest_braking),
    ("pedal chatter", COUNTRY, {"speed.throttle_gain": 4}, {"interface": "pedals", "speed_noise": 0.1}, pedal_travel),
]


@pytest.mark.parametrize(("symptom", "road", "settings", "conditions", "measure"), CASES)
def test_a_badly_tuned_run_gets_advice_that_cures_it(symptom, road, settings, conditions, measure):
    before = driven(road, settings, **conditions)
    advice = advise(before)
    assert [item.symptom for item in advice] == [symptom]
    typed = [shlex.split(line) for line in advice[0].commands(before.node)]
    assert all(words[:4] == ["ros2", "param", "set", "/spline_follower"] for words in typed)
    after = driven(road, {**settings, **dict(parse_setting("=".join(words[4:])) for words in typed)}, **conditions)
    assert measure(after) < 0.8 * measure(before)
    assert (after.problems, symptoms_of(after)) == ([], {})


def test_advice_for_a_small_car_is_at_its_scale():
    road = Road(COUNTRY.points[::4] / 8)
    before = driven(road, {"speed.throttle_gain": 4}, "f1tenth", speed_noise=0.05, interface="pedals")
    usual = Parameters.from_mapping({"vehicle.wheelbase": 0.33}).speed.throttle_gain
    assert usual > 2 * Parameters().speed.throttle_gain
    assert [item.settings for item in advise(before)] == [{"speed.throttle_gain": round(usual, 2)}]


def test_a_slow_robot_that_runs_wide_is_not_told_to_lower_a_friction_that_it_never_uses():
    before = driven(TOWN, {"speed.max_speed": 3, "steering.learning": False}, chassis={"steering_gain": 0.55})
    # As for a vehicle that learning does not help either.
    unteachable = before.with_rerun(lambda settings: before.rerun(settings | UNTAUGHT))
    (item,) = advise(unteachable)
    assert "curvature.lateral_friction" not in item.settings
    assert error(unteachable.rerun(item.settings)) < 0.8 * error(before)


def test_a_change_that_does_not_help_is_not_offered():
    before = driven(COUNTRY, {"speed.decel_rate": 2})
    for replayed in (False, True):
        stubborn = replace(before, replayed=replayed, rerun=lambda settings: before)
        assert "late braking" in symptoms_of(stubborn) and advise(stubborn) == []


STOP_AND_GO = [Actor(40, script=tuple(Move(at=4 * step, speed=8 * (step % 2)) for step in range(10)))]


@pytest.mark.parametrize(
    "conditions",
    [
        {},
        {"interface": "pedals", "grade": -0.1},
        {"pose_noise": 0.1, "chassis": {"steering_gain": 1.25, "steering_offset": 0.03, "steering_delay": 0.3}},
        {"interface": "pedals", "chassis": {"brake_delay": 0.9}},
        {"start_offset": 5},
        {"actors": STOP_AND_GO, "detection_noise": 0.2, "dropped_in_ten": 3},
        {"actors": [Actor(120, seen_within=35)]},
    ],
    ids=["plain", "downhill", "odd vehicle", "late brakes", "joining", "stop and go", "sudden obstacle"],
)
def test_a_good_run_gets_none(conditions):
    assert symptoms_of(driven(COUNTRY, {}, **conditions)) == {}


def test_late_odometry_and_missed_ticks_are_no_symptom():
    """As over DDS on a busy machine."""
    chance, follower, held = random.Random(0), Follower(), {}

    class Hurried:
        set_roads = follower.set_roads

        def step(self, now, state, detections):
            heard, held["state"] = held.get("state") if chance.random() < 0.4 else state, state
            if not now or chance.random() < 0.7:
                held["command"] = follower.step(now, heard, detections)
                ticked.add(now, heard, held["command"])
            return held["command"]

    ticked = Trace()
    run = drive([COUNTRY], [], follower.parameters, Hurried())
    assert (run.problems, symptoms_of(Outcome("", ticked, [COUNTRY], follower.parameters))) == ([], {})


def test_a_slalom_is_not_weaving():
    assert symptoms_of(driven(Road([(x, 1.5 * np.sin(x / 6)) for x in range(250)]), {})) == {}


@pytest.mark.parametrize("file", ["f1tenth_tracks/YasMarina_centerline.csv", "f1tenth_waterloo/e7_floor5.csv"])
def test_real_winding_tracks_get_none(shared_data, file):
    assert symptoms_of(driven(load_roads(shared_data / file)[0], {}, "f1tenth")) == {}


@needs_rosbags
def test_advice_reaches_the_report_of_a_bag_and_the_terminal(tmp_path):
    np.savetxt(road := tmp_path / "road.csv", COUNTRY.points, delimiter=",")
    line = "ros2 param set /spline_follower speed.decel_rate 0.5"
    assert line in cli("drive", road, "--set", "speed.decel_rate=2", "--record", tmp_path / "bag").out
    result = cli("replay", tmp_path / "bag", "--report", tmp_path / "report.html", "--json")
    assert [item["symptom"] for item in result.json["advice"]] == ["late braking"]
    assert line in (tmp_path / "report.html").read_text()
    assert cli("replay", tmp_path / "bag", "--set", "speed.decel_rate=0.3", "--json").json["advice"] == []


def test_a_node_name_from_a_bag_stays_one_word_in_the_shell():
    (line,) = Advice("", "", {"steering.learning": True}).commands("/a b; $(c)")
    assert shlex.split(line) == ["ros2", "param", "set", "/a b; $(c)", "steering.learning", "true"]
