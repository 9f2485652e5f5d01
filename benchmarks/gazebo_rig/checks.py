"""What is asked of the product in Gazebo. Each check gives its figures beside their goals."""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from spline_follower.geometry import angle_between
from spline_follower.ros.adapters.gazebo_scenery import LANE
from spline_follower.ros.adapters.gazebo_world import CAR_SIZE
from spline_follower.sim import DEMO_ROAD
from spline_follower.tools.plots import write_picture
from spline_follower.tools.report import write_report
from spline_follower.tools.terminal import progress_bar
from spline_follower.values import Mode

from . import example_car, roof_lidar
from .record import Record
from .session import Session

IN_LANE = (LANE - CAR_SIZE[1]) / 2  # m off the line at which a wheel reaches the marking
TICK_COLUMNS = "time", "x", "y", "yaw", "speed", "yaw_rate", "steering_angle", "commanded_speed"


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    low: float = -math.inf
    high: float = math.inf

    @property
    def met(self) -> bool:
        return self.low <= self.value <= self.high

    @property
    def goal(self) -> str:
        if self.low == self.high:
            return f"{self.low:g}"
        if self.high == math.inf:
            return f"at least {self.low:g}"
        return f"at most {self.high:g}" if self.low == -math.inf else f"{self.low:g} to {self.high:g}"


def session_for(name: str, given: argparse.Namespace, **more: Any) -> Session:
    return Session(given.out / name, given.road, given.parameters, options=given.options, **more)


def _drive_a_lap(record: Record, title: str) -> Iterator[Figure]:
    with progress_bar(title) as show:

        def done() -> bool:
            show(record.distance / record.road.length)
            return record.completed

        record.until(done)
    yield Figure("Laps completed", record.completed, "", 1, 1)
    yield Figure("Contacts", record.contact, "", 0, 0)
    yield Figure("Red lights run", record.reds_run, "", 0, 0)
    yield Figure("Faults", sum(event.mode == Mode.FAULT and event.time > 1 for event in record.trace.events), "", 0, 0)


def _report(record: Record, title: str, figures: list[Figure]) -> list[Figure]:
    misses = [f"{item.name}: {item.value:.3g}, and the goal is {item.goal}." for item in figures if not item.met]
    outcome = record.outcome(title, misses)
    write_picture(outcome, record.session.folder / "drive.png")
    write_report(outcome, record.session.folder / "report.html")
    columns = {name: record.trace[name] for name in TICK_COLUMNS} | {"error": record.errors}
    table = np.column_stack(list(columns.values()))
    np.savetxt(record.session.folder / "ticks.csv", table, "%.6f", ",", header=",".join(columns), comments="")
    return figures


def lap(given: argparse.Namespace) -> Iterator[Figure]:
    """The demo's drive: a lap through the bends, over the bump, past the light and behind the vehicle that stops."""
    with session_for("lap", given, real_time=given.real_time) as session:
        record, parameters = Record(session), session.parameters
        figures = list(_drive_a_lap(record, "Driving in Gazebo"))
    figures.append(Figure("Largest error", record.worst_error, "m", high=0.08))
    if given.road == DEMO_ROAD:
        slow, gap = parameters.speed_bump.slow_speed, parameters.following.stop_gap
        bump, stop = record.bump_speeds or [math.nan], record.standing_gaps or [math.nan]
        figures += [
            Figure("Top speed", max(record.speeds), "m/s", min(15, 0.99 * parameters.speed.max_speed)),
            Figure("Fastest on the bump", max(bump), "m/s", high=slow + 0.3),
            Figure("Slowest on the bump", min(bump), "m/s", slow - 0.5),
            Figure("Least gap, stopped behind the vehicle", min(stop), "m", gap - 0.5, gap + 0.5),
            Figure("Greatest gap, stopped behind it", max(stop), "m", gap - 0.5, gap + 0.5),
            Figure("Gap to the line, stopped at the red light", max(record.red_gaps, default=math.nan), "m", 0, 1),
            Figure("Time to move off on green", record.green_wait, "s", high=1),
        ]
    yield from _report(record, "A lap in Gazebo", figures)


def lidar(given: argparse.Namespace) -> Iterator[Figure]:
    """The demo road and its vehicles, on Gazebo's 3D lidar alone. The bump and the light are taken out."""
    folder, gap = given.out / "lidar", given.parameters.following.stop_gap
    scene = roof_lidar.write_scene(folder)
    with Session(folder, scene, given.parameters, edit=roof_lidar.with_sensor, lidar=True) as session:
        record = Record(session)
        figures = list(_drive_a_lap(record, "Driving on the lidar"))
    stop = record.standing_gaps or [math.nan]
    figures += [
        Figure("Largest error", record.worst_error, "m", high=0.08),
        Figure("Top speed", max(record.speeds), "m/s", min(12, 0.99 * given.parameters.speed.max_speed)),
        Figure("Emergency brakings", sum(event.mode == Mode.EMERGENCY for event in record.trace.events), "", 0, 0),
        Figure("Least gap, stopped behind the vehicle", min(stop), "m", gap - 0.5, gap + 0.5),
        Figure("Greatest gap, stopped behind it", max(stop), "m", gap - 0.5, gap + 0.5),
    ]
    yield from _report(record, "A lap in Gazebo on its lidar", figures)


def upsets(given: argparse.Namespace) -> Iterator[Figure]:
    """A live change of speed.max_speed, a world reset at speed, and a follower killed in a bend."""
    with session_for("upsets", given) as session:
        car, record = session.cars[0], Record(session)
        record.until(lambda: car.truth.speed > 8)
        session.set_parameter("speed.max_speed", 6.0)
        changed = Record(session)
        changed.until(lambda: changed.elapsed > 10)
        yield Figure("Speed 10 s after max_speed is set to 6 at 8 m/s", car.truth.speed, "m/s", 5.8, 6.2)

        session.set_parameter("speed.max_speed", given.parameters.speed.max_speed)
        session.reset()
        session.tick()
        again = Record(session)
        again.until(lambda: car.truth.speed > 1)
        yield Figure("Time to 1 m/s after a world reset", again.elapsed, "s", high=2)
        again.until(lambda: abs(car.truth.yaw_rate * car.truth.speed) > 3.5 and again.distance > 215)
        yield Figure("Largest error after the reset", again.worst_error, "m", high=0.08)
        yield Figure("Fastest on the bump after it", max(again.bump_speeds, default=math.nan), "m/s", high=_slow(given))

        yield Figure("Speed in a bend when the follower is killed", car.truth.speed, "m/s", 10)
        session.kill_follower()
        alone = Record(session)
        alone.until(lambda: abs(car.truth.speed) < 0.01)
        yield Figure("Time to a standstill", alone.elapsed, "s", high=3)
        yield Figure("Largest error on the way", alone.worst_error, "m", high=IN_LANE)
        standing = Record(session)
        standing.until(lambda: standing.elapsed > 2)
        yield Figure("Way made in the next 2 s", round(abs(standing.distance), 3), "m", high=0.01)


def _slow(given: argparse.Namespace) -> float:
    return given.parameters.speed_bump.slow_speed + 0.3


def sluggish(given: argparse.Namespace) -> Iterator[Figure]:
    """A lap with Gazebo's default steer_p_gain, a lag of 1 s, of which the follower is not told."""

    def without_gain(world: str) -> str:
        before, gain, after = world.partition("<steer_p_gain>10</steer_p_gain>")
        assert gain, "worlds/car.sdf no longer sets the gain that this check takes out"
        return before + after

    with session_for("sluggish", given, edit=without_gain) as session:
        record = Record(session)
        figures = list(_drive_a_lap(record, "Driving with slow steering"))
    figures.append(Figure("Largest error", record.worst_error, "m", high=0.3))
    yield from _report(record, "A lap in Gazebo with its default steer_p_gain", figures)


def example(given: argparse.Namespace) -> Iterator[Figure]:
    """Gazebo's own example car, with only an OdometryPublisher added and its data sheet given, at 1 m/s."""
    folder, parameters = given.out / "example", given.parameters.updated(example_car.DATA_SHEET)
    road = example_car.write_road(folder)
    with Session(folder, road, parameters, example_car.NAME, edit=lambda _: example_car.world()) as session:
        record = Record(session)
        record.until(lambda: record.distance > example_car.FIRST_BEND_ENDS)
        first_ticks, first_error = len(record.errors), record.worst_error
        figures = list(_drive_a_lap(record, "Driving Gazebo's example car"))
    figures += [
        Figure("Largest error to the end of the first bend", first_error, "m", high=IN_LANE),
        Figure("Largest error after it", max(map(abs, record.errors[first_ticks:])), "m", high=0.1),
    ]
    yield from _report(record, "Gazebo's example car", figures)


def reverse(given: argparse.Namespace) -> Iterator[Figure]:
    """A three-point turn."""
    parameters = given.parameters.updated({"path.end_of_path_threshold": 0.1})
    with Session(given.out / "reverse", Path(__file__).with_name("three_point_turn.yaml"), parameters) as session:
        record = Record(session)
        figures, car = list(_drive_a_lap(record, "Turning in three points")), record.car.truth
    x, y, heading, _ = record.road.pose(record.road.length)
    figures += [
        Figure("Fastest in reverse", -min(record.speeds), "m/s", 1, parameters.speed.max_reverse_speed + 0.1),
        Figure("Largest error", record.worst_error, "m", high=0.15),
        Figure("Distance from the goal", math.hypot(car.x - x, car.y - y), "m", high=0.15),
        Figure("Angle to the goal", abs(math.degrees(angle_between(car.yaw, heading))), "deg", high=3),
    ]
    yield from _report(record, "A three-point turn in Gazebo", figures)


def platoon(given: argparse.Namespace) -> Iterator[Figure]:
    """Three cars in namespaces, which see one another, over the bump and into the first bend."""
    with session_for("platoon", given, cars="first,second,third") as session:
        *others, last = records = [Record(session, car) for car in session.cars]
        last.until(lambda: last.distance > 220, *others)
    min_gap = given.parameters.following.stop_gap - 0.5
    yield Figure("Least distance driven", min(each.distance for each in records), "m", 220)
    yield Figure("Contacts", sum(each.contact for each in records), "", 0, 0)
    yield Figure("Least gap", min(min(each.gaps) for each in records), "m", min_gap)
    yield Figure("Largest error", max(each.worst_error for each in records), "m", high=0.08)


CHECKS = {check.__name__: check for check in (lap, lidar, upsets, sluggish, example, reverse, platoon)}
