"""The shipped suite, the rows that need real data, and the random episodes."""

import json

import episodes
import numpy as np
import pytest

from spline_follower import Follower, Parameters, Road, load_roads
from spline_follower.io.actors import Actor
from spline_follower.io.parameter_files import load_parameters
from spline_follower.sim.run import drive
from spline_follower.sim.scenarios import SUITE, Scenario, judge, load_scenarios
from spline_follower.sim.scenarios.description import Rule
from spline_follower.sim.world import Conditions
from spline_follower.tools.cli import main
from spline_follower.tools.workers import on_all_cores

ONCE_FAILED = {"sound": (3000822, 4003610, 4004877), "flawed": (49, 7000225)}


def scenarios(capsys, *words):
    code = main(["scenarios", "--json", *map(str, words)])
    return code, json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("preset", ["car", "f1tenth"])
def test_the_suite_passes_whole(capsys, preset):
    """For the largest and the smallest. `benchmarks/safety.py` runs it for every preset."""
    code, result = scenarios(capsys, "--preset", preset)
    assert [row for row in result["results"] if row["failures"]] == []
    assert (code, result["passed"]) == (0, sum(len(load_scenarios(path)) for path in SUITE))


@pytest.mark.parametrize(
    ("setting", "only"),
    [
        ("curvature.lateral_friction=2", "60 m bend after"),
        ("speed.max_speed=60", "own top speed"),
        ("following.stop_gap=0.1", "brakes at 3"),
        ("objects.ignored_tags=NPCVehicle", "NCAP: stationary car, 30"),
        ("speed.decel_rate=2", "200 m, at 30"),
        ("speed_bump.slow_speed=30", "bump approached"),
    ],
)
def test_dangerous_parameters_fail(capsys, setting, only):
    code, result = scenarios(capsys, "--set", setting, "--only", only)
    assert (code, result["passed"], result["failed"]) == (1, 0, 1)


def test_a_users_scenario_says_what_failed_and_where(capsys, tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text(
        "scenarios:\n- {name: '[bold]mine', speed: 10, duration: 2, expect: [{of: speed, max: 5, after: 1}]}"
    )
    assert main(["scenarios", str(path)]) == 1
    printed = capsys.readouterr().out
    assert "[bold]mine" in printed and "over 5, at " in printed and "0 passed, 1 failed" in printed


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("expect: [{of: sped, max: 1}]", "nearest is 'speed'"),
        ("expect: [{of: speed}]", "needs min or max"),
        ("vehicles: [{staton: 5}]", "nearest is 'station'"),
        ("set: {speed.max_speed: -1}", "0 to 100 m/s"),
        ("conditions: {chassis: {fricton: 1}}", "nearest is 'friction'"),
        ("conditions: {chassis: {rear_stiffness: 0}}", "above 0"),
        ("conditions: {ghost_period: 0}", "above 0"),
        ("events: [{at: 1, wind: .inf}]", "finite"),
        ("planner: {spacing: 0.0001}", "times the spacing"),
    ],
)
def test_a_bad_scenario_is_refused(capsys, tmp_path, entry, words):
    (tmp_path / "bad.yaml").write_text(f"scenarios:\n- {{name: bad, duration: 2, {entry}}}")
    assert main(["scenarios", str(tmp_path / "bad.yaml")]) == 2
    assert words in capsys.readouterr().err


def test_a_rule_whose_window_is_never_reached_fails():
    scenario = Scenario("short", 1, (Rule("speed", min=0, from_station=900),))
    assert "never came to" in judge(scenario, Parameters(), "ackermann").failures[0]


@pytest.mark.parametrize(("cycle", "seconds", "interface"), [("us06", 135, "pedals"), ("udds", 130, "ackermann")])
def test_five_followers_behind_a_drive_cycle(shared_data, cycle, seconds, interface):
    """The first part of each, from rest to rest."""
    path = shared_data / f"drive_cycles/{cycle}.csv"
    speeds = np.loadtxt(path, delimiter=",", skiprows=1, usecols=1, max_rows=seconds + 1).tolist()
    script = [
        {"at": second, "speed": speeds[second + 1], "acceleration": abs(change)}
        for second, change in enumerate(np.diff(speeds).tolist())
        if change
    ]
    (shipped,) = (s for s in load_scenarios(SUITE[0]) if s.followers == 5)
    road, lead = {"points": [[0, 0], [14000, 0]]}, {"station": 59.85, "script": script}
    scenario = Scenario(
        cycle, len(speeds), shipped.expect, None, True, (road,), (lead,), conditions=shipped.conditions, followers=5
    )
    assert judge(scenario, Parameters.from_mapping({"speed.max_speed": 37}), interface).failures == []


def test_suzuka_with_pose_noise_a_lead_past_the_seam_and_a_car_on_the_other_level(shared_data):
    (flat,) = load_roads(shared_data / "circuits/Suzuka.csv")
    places = (flat.passes(*flat.pose(station)[:2], 3) for station in np.arange(50, flat.length, 4).tolist())
    under, over = sorted(place.station for place in next(passes for passes in places if len(passes) == 2))
    # The file has no heights, so give it the bridge.
    along = np.linspace(0, flat.length, len(flat.points), endpoint=False)
    road = Road(np.c_[flat.points[:, :2], 7 * np.exp(-(((along - over) / 150) ** 2))], closed=True)
    noisy = {"pose_noise": 0.3, "start_speed": 20}

    run = drive(
        [road], [Actor(over)], Parameters(), conditions=Conditions(start_station=under - 200, **noisy), duration=16
    )
    assert run.stations[-1] > under + 30 and np.isnan(run.trace["gap"]).all()
    assert np.abs(run.trace["station"] - run.stations).max() < 2

    run = drive([road], [Actor(12)], Parameters(), conditions=Conditions(start_station=-150, **noisy), duration=25)
    assert run.gaps[-1] == pytest.approx(4, abs=1) and set(run.trace.labels("mode")) == {"driving"}


def test_a_small_car_stays_on_a_track_that_is_tighter_than_it_can_turn(shared_data):
    run = drive(load_roads(shared_data / "f1tenth_tracks/YasMarina_centerline.csv"), [], load_parameters("f1tenth"))
    assert run.problems == [] and run.max_error < 0.35


def _verdict(seed):
    return episodes.judge(episodes.invent(seed))


def _flawed_verdict(seed):
    return episodes.judge(episodes.with_flaws(episodes.invent(seed)))


def test_random_episodes():
    verdicts = on_all_cores(_verdict, range(50), "")
    bad = {
        seed: verdict
        for seed, verdict in enumerate(verdicts)
        if verdict.avoidable_contact or verdict.phantom_braking or verdict.fast_bump
    }
    assert bad == {}
    assert sum(verdict.bumps for verdict in verdicts) > len(verdicts) / 6


def test_random_episodes_with_flaws():
    verdicts = on_all_cores(_flawed_verdict, range(24), "")
    bad = {seed: v for seed, v in enumerate(verdicts) if v.avoidable_contact or v.fast_bump or v.left_lane or v.fault}
    assert bad == {}
    assert sum(verdict.phantom_braking or verdict.crawled for verdict in verdicts) <= 1


@pytest.mark.parametrize("seed", range(15))
def test_doubt_never_means_go(seed):
    verdict = episodes.judge(episodes.doubtful(seed), for_phantoms=False)
    assert not (verdict.contact or verdict.ran_a_light or verdict.fast_bump or verdict.fault)


@pytest.mark.parametrize(("kind", "seed"), [(kind, seed) for kind, seeds in ONCE_FAILED.items() for seed in seeds])
def test_episodes_that_once_failed(kind, seed):
    verdict = episodes.judge(episodes.KINDS[kind](seed))
    assert not (verdict.avoidable_contact or verdict.phantom_braking or verdict.fast_bump or verdict.left_lane)
    assert not verdict.guarded


class _Blind(Follower):
    def step(self, now, state, detections=None):
        return super().step(now, state)


def _timid(parameters):
    return Follower(parameters.updated({"objects.lateral_margin": 3}))


def test_the_episodes_catch_a_blind_follower_and_a_timid_one():
    blind = [episodes.judge(episodes.invent(seed), _Blind, for_phantoms=False) for seed in range(12)]
    assert any(verdict.avoidable_contact for verdict in blind) and any(verdict.fast_bump for verdict in blind)
    doubts = [episodes.judge(episodes.doubtful(seed), _Blind, for_phantoms=False) for seed in (0, 1, 3, 4)]
    assert all(verdict.contact or verdict.ran_a_light for verdict in doubts)
    assert any(episodes.judge(episodes.invent(seed), _timid).phantom_braking for seed in range(12))
    assert any(
        episodes.judge(episodes.with_flaws(episodes.invent(seed)), _Blind).avoidable_contact for seed in range(12)
    )
    assert any(episodes.judge(episodes.with_flaws(episodes.invent(seed)), _timid).crawled for seed in range(12))
