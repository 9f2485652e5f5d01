"""The trace, the report that is drawn from it, and the flaws of odometry that it points out."""

import json
import math
import os
import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from tool_helpers import cli, needs_rosbags, write_scene

from spline_follower import Follower, Parameters, Road, VehicleState, load_roads
from spline_follower.io.actors import Actor
from spline_follower.io.road_files import Scene
from spline_follower.io.trace import Trace
from spline_follower.sim.run import drive
from spline_follower.tools import plots
from spline_follower.tools.bags.odometry_health import OdometryHealth
from spline_follower.tools.drive import outcome_of
from spline_follower.tools.landmarks import landmarks
from spline_follower.tools.outcome import Outcome
from spline_follower.tools.report import write_report

NAME = "</script><b id=planted>R&D $x^$ 도로</b>"
TAG = "</script><i id=planted>'cone'"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text.strip())


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Of a bag, whose road and obstacle have names that look like HTML."""
    folder = tmp_path_factory.mktemp("report")
    leaving = [{"at": 16, "offset": 6, "duration": 1}]
    scene = write_scene(folder, NAME, vehicles=[{"station": 110, "tag": TAG, "script": leaving}])
    assert cli("drive", scene, "--record", folder / "bag").code == 0
    assert cli("replay", folder / "bag", "--report", folder / "report.html").code == 0
    return folder / "report.html"


@needs_rosbags
def test_the_report_stands_alone_and_has_every_part(report):
    page = Page(report.read_text())
    links = [value for _, about in page.elements for name, value in about.items() if name in ("src", "href")]
    assert len(links) == 6 + sum(text.startswith("Learned: ") for text in page.texts) > 6
    assert all(link.startswith("data:image/svg+xml") for link in links)
    parts = {"Replayed, with no problem found", "RMS error", "Smallest gap", "Advice", "Map", "Steering", "Events"}
    assert parts | {"speed_bump", "obstacle", "arrived", "vehicle.steering_lag"} <= set(page.texts)


@needs_rosbags
def test_names_and_tags_from_a_bag_stay_text(report):
    page = Page(report.read_text())
    assert NAME in page.texts
    assert any(text.startswith("Slowed by an obstacle") and TAG in text for text in page.texts)
    assert [tag for tag, about in page.elements if about.get("id") == "planted" or tag == "script"] == ["script"]


@needs_rosbags
def test_in_a_real_browser_every_picture_loads_and_pointing_shows_the_reason(report, tmp_path):
    browser = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if browser is None:
        pytest.skip("needs chromium on PATH")
    probe = """<script>addEventListener("load", () => {
      const box = charts.getBoundingClientRect();
      charts.dispatchEvent(new PointerEvent("pointermove", {clientX: box.right}));
      document.title = JSON.stringify({
        widths: [...document.images].map(image => image.naturalWidth), readout: readout.textContent,
        placed: place.offsetLeft / place.parentElement.offsetWidth, planted: !!document.getElementById("planted"),
        overflow: document.documentElement.scrollWidth - innerWidth,
      });
    })</script>"""
    copy = tmp_path / "probed.html"
    copy.write_text(report.read_text() + probe)
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags, "--window-size=500,900", "--dump-dom", copy.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(re.search("<title>(.*?)</title>", shown)[1])
    assert len(seen["widths"]) > 6 and min(seen["widths"]) > 500 and not seen["planted"]
    assert "Arrived at the end of the road" in seen["readout"]
    assert 0.7 < seen["placed"] < 0.9
    assert seen["overflow"] <= 0


@pytest.fixture(scope="module")
def bumps_and_a_parked_car():
    scene = Scene(
        [Road([(0, 0), (300, 0)])],
        [Actor(110, "SpeedBump", length=0.6), Actor(130, "SpeedBump", length=0.6), Actor(170)],
        [],
    )
    return outcome_of(drive(scene.roads, scene.actors, Parameters(), duration=30), "", scene)


def test_the_map_shows_bumps_objects_and_stops_where_they_were(bumps_and_a_parked_car):
    found = {label: places.real.tolist() for label, places in landmarks(bumps_and_a_parked_car).items()}
    assert found == {
        "bump": pytest.approx([110, 130], abs=0.5),
        "object, at its nearest": pytest.approx([170 - 4.5 / 2], abs=0.5),
        "emergency": [],
        "stop: following": pytest.approx([170 - 4.5 / 2 - 4 - 3.6], abs=1),
    }


def test_the_limit_of_a_bump_is_drawn_where_the_speed_keeps_to_it(bumps_and_a_parked_car):
    with plots.drawing(4, 3) as figure:
        plots.draw_speed(axes := figure.add_subplot(), bumps_and_a_parked_car)
    drawn = {line.get_label(): line.get_ydata() for line in axes.lines}
    assert np.nanmax(drawn["speed"] - drawn["speed_bump"]) < 0.4


def test_matching_commands_do_not_hide_a_bad_drive(tmp_path):
    trace = Trace()
    trace.add(0.0, None, idle_command())
    outcome = Outcome("bag", trace, [], Parameters(), ["It left the road."], replayed=True)
    write_report(outcome.with_comparison("The commands match.", passed=True), tmp_path / "report.html")
    assert {"Replayed, with 1 problem", "The commands match."} <= set(
        Page((tmp_path / "report.html").read_text()).texts
    )


def idle_command():
    return Follower(Parameters()).step(0.0, None)


def test_the_trace_keeps_columns_and_only_the_changes_of_situation():
    trace, command = Trace(), idle_command()
    moving = command._replace(speed=0.1, status=command.status._replace(mode="driving", gap=1e300))
    for tick, sent in enumerate((command, command, moving)):
        trace.add(tick / 2, VehicleState(0, 5e6 + 0.001, 0, 0, 2) if tick else None, sent)
    assert trace["x"].tolist() == [pytest.approx(math.nan, nan_ok=True), 5e6 + 0.001, 5e6 + 0.001]
    assert (trace["commanded_speed"][2], trace["gap"][2]) == (np.float32(0.1), math.inf)
    assert [(event.tick, event.time) for event in trace.events] == [(0, 0), (2, 1)]
    assert trace.labels("mode").tolist() == ["waiting", "waiting", "driving"]


def test_a_run_of_one_tick_with_no_odometry_can_still_be_drawn(tmp_path):
    trace = Trace()
    trace.add(0.0, None, idle_command())
    outcome = Outcome(r"$\broken$", trace, [], Parameters(), ["Nothing came."])
    plots.write_picture(outcome, tmp_path / "picture.png")
    write_report(outcome, tmp_path / "report.html")
    assert "Nothing came." in Page((tmp_path / "report.html").read_text()).texts


def test_a_long_restless_run_gives_a_small_report_that_keeps_its_spike_and_its_fault(tmp_path):
    trace, command, chance = Trace(), idle_command(), np.random.default_rng(0)
    statuses = [command.status._replace(mode="driving", limit=name, reason=name) for name in ("curve", "following")]
    for tick, (x, y) in enumerate(chance.normal(size=(40_000, 2)).tolist()):
        status = (
            statuses[tick % 2] if tick != 33_333 else command.status._replace(mode="fault", reason="The one fault.")
        )
        trace.add(tick / 10, VehicleState(0, x, y, 0, 10 + x), command._replace(steering_angle=y, status=status))
    outcome = Outcome("long", trace, [], Parameters(), errors=chance.normal(size=len(trace)))
    write_report(outcome, tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 3e6
    assert "The one fault." in Page((tmp_path / "report.html").read_text()).texts

    spiked = replace(outcome, errors=np.where(np.arange(len(trace)) == 12_345, -7.0, 0.0))
    with plots.drawing(4, 3) as figure:
        plots.draw_error(axes := figure.add_subplot(), spiked)
    drawn = axes.lines[0].get_ydata()
    assert (len(drawn) <= 3000, drawn.min()) == (True, -7)


@pytest.mark.parametrize(
    ("flaw", "expected"),
    [
        (lambda tick, time, x, speed: (time, x, speed), None),
        (lambda tick, time, x, speed: (time, round(x, 1) if speed else x, speed), "positions repeat"),
        (lambda tick, time, x, speed: (time, x, 96 if tick == 700 else speed), "up to 96.0 m/s at 7.0 s"),
        (lambda tick, time, x, speed: (time, math.nan if tick == 9 else x, speed), "1 messages hold NaN"),
        (lambda tick, time, x, speed: (round(time, 1), x, speed), "90% of stamps"),
    ],
)
def test_each_flaw_of_odometry_is_pointed_out_and_standing_still_is_none(flaw, expected):
    health = OdometryHealth()
    for tick in range(1000):
        time = tick / 100
        stamp, x, speed = flaw(tick, time, 2 * max(time - 5, 0), 2 * (time > 5))
        health.add(stamp, x, 0, speed)
    found = health.problems("/odom", 0, 0)
    assert [expected in problem for problem in found] == [True] * bool(expected)


@needs_rosbags
def test_a_replay_marks_the_stop_lines_that_its_bag_holds(tmp_path):
    from spline_follower.tools.bags.playback import replay_bag

    scene = write_scene(tmp_path, lights=[{"station": 30, "cycle": {"red": 0}}], stop_signs=[{"station": 100}])
    assert cli("drive", scene, "--record", tmp_path / "bag").code == 0
    (road,), outcome = load_roads(scene), replay_bag(tmp_path / "bag", Parameters(), {}).outcome
    marked = [(mark.kind, round(road.project(mark.x, mark.y).station)) for mark in outcome.stop_lines]
    assert marked == [("light", 30), ("stop", 100)]
