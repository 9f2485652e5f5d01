"""The follower node beside an empty one: CPU under each load, steadiness, big roads and memory. Name some to run."""

import signal
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from subprocess import Popen
from typing import Any

import numpy as np
import rclpy
from ackermann_msgs.msg import AckermannDriveStamped
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from goals import run_named, show
from lidar import Lidar, street
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from node_common import Start, processes
from node_loads import LOADS, Load, packed_cloud
from node_processes import node_command
from rclpy.serialization import serialize_message
from spline_follower.msg import FollowerStatus, PedalCommand, RoadSpline

from spline_follower import Parameters, Road
from spline_follower.ros.node import Executor, latched
from spline_follower.runtime import clouds, conversion
from spline_follower.runtime.sensors import GROUND_TRUTH
from spline_follower.sim.world import World

EMPTY = str(Path(__file__).with_name("node_empty.py"))
SENSOR_PERIOD = 0.1  # s
MISSED = 2.0  # periods between two commands


def winding(count: int, spacing: float, start: float = 0.0) -> np.ndarray:
    x = start + np.arange(count) * spacing
    return np.c_[x, 25 * np.sin(x / 70)]


def cpu_seconds(process: "Popen[bytes]") -> float:
    """Of all its threads, DDS's among them."""
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{process.pid}/task").glob("*/schedstat")) / 1e9


def megabytes(process: "Popen[bytes]") -> float:
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmRSS")) / 1024


class Harness:
    """Drives a simulated car on the wall clock with the follower's commands. The empty node gets the same messages."""

    def __init__(
        self, node: Any, spin: Callable[[float], None], start: Start, rate: float, load: Load = LOADS["cpu"]
    ) -> None:
        self.node, self.spin, self._period, self._load = node, spin, 1 / rate, load
        self.follower = start(node_command("follower", {"control.rate": rate}, namespace="ours"))
        self.empty = start([sys.executable, EMPTY, "--ros-args", "-r", "__ns:=/empty", "-p", f"control.rate:={rate}"])
        road = Road(winding(2000, 5) * (1, load.winds))
        self.world = World([road], load.traffic, Parameters())
        load.message(self.world)  # the first may take long to make
        self._stepped_at, self._steps = time.monotonic(), 0
        self.stamps: dict[str, list[float]] = {"ours": [], "empty": []}
        self.status = FollowerStatus()
        for space in self.stamps:
            node.create_subscription(AckermannDriveStamped, f"{space}/drive", self._listener(space), 100)
            node.create_subscription(PedalCommand, f"{space}/pedals", lambda data: None, 10, raw=True)
        node.create_subscription(FollowerStatus, "ours/spline_follower/status", self._on_status, 10)
        node.create_subscription(FollowerStatus, "empty/spline_follower/status", lambda data: None, 10, raw=True)
        self._odometry = [node.create_publisher(Odometry, f"{space}/odom", 10) for space in self.stamps]
        self._sensors = [node.create_publisher(load.kind, f"{space}/{load.topic}", 10) for space in self.stamps]
        self.roads = node.create_publisher(RoadSpline, "ours/road", latched())
        self.paths = node.create_publisher(PathMessage, "ours/path", 2)
        self.roads.publish(road_message(road.points))
        node.create_timer(self._period, self._step)
        deadline = time.monotonic() + 60
        while not (self.world.vehicle.speed > 5 and self.stamps["empty"]) and time.monotonic() < deadline:
            spin(0.2)

    def periods(self, seconds: float) -> tuple[np.ndarray, np.ndarray]:
        """Ours and the empty node's, over the next stretch of driving."""
        for stamps in self.stamps.values():
            stamps.clear()
        self.spin(seconds)
        if self.status.mode != "driving" or self.world.vehicle.speed < 1:
            raise RuntimeError(f"the follower was not driving: {self.status.reason}")
        return np.diff(self.stamps["ours"]), np.diff(self.stamps["empty"])

    def _listener(self, space: str) -> Callable[[Any], None]:
        def on_drive(message: Any) -> None:
            self.stamps[space].append(conversion.stamp_seconds(message.header.stamp))
            if space == "ours":
                drive = message.drive
                self.world.vehicle.drive(drive.steering_angle, drive.speed, drive.acceleration)

        return on_drive

    def _on_status(self, message: FollowerStatus) -> None:
        self.status = message

    def _step(self) -> None:
        world, now, last = self.world, self.node.get_clock().now().nanoseconds, self._stepped_at
        self._stepped_at = time.monotonic()
        world.advance(self._stepped_at - last)
        odometry = Odometry(child_frame_id="base_link")
        conversion.fill_header(odometry.header, now, "map")
        conversion.fill_odometry(odometry, world.odometry())
        for publisher in self._odometry:
            publisher.publish(odometry)
        self._steps += 1
        if self._steps % round(SENSOR_PERIOD / self._period) == 0:
            message = self._load.message(world)
            conversion.fill_header(message.header, now, self._load.frame)
            data = serialize_message(message)
            for publisher in self._sensors:
                publisher.publish(data)


def road_message(points: np.ndarray) -> RoadSpline:
    message = RoadSpline(name="road", x=points[:, 0].tolist(), y=points[:, 1].tolist())
    message.header.frame_id = "map"
    return message


def path_bytes(points: np.ndarray) -> bytes:
    """Serialised beforehand, or the harness itself would stall."""
    message = PathMessage(poses=[PoseStamped() for _ in points])
    message.header.frame_id = "map"
    for stamped, (x, y) in zip(message.poses, points.tolist(), strict=True):
        stamped.header.frame_id, stamped.pose.position.x, stamped.pose.position.y = "map", x, y
    return serialize_message(message)


def cpu(load: Load, node: Any, spin: Callable[[float], None], start: Start) -> bool:
    harness, seconds = Harness(node, spin, start, 50.0, load), 20
    both = harness.follower, harness.empty
    before = [cpu_seconds(process) for process in both]
    missed, floor = (np.count_nonzero(periods >= MISSED / 50) for periods in harness.periods(seconds))
    ours, empty = (
        (cpu_seconds(process) - then) / seconds / 50 * 1e6 for process, then in zip(both, before, strict=True)
    )
    figure = f"{ours / empty:.2f} of the empty node's ({ours:.0f} against {empty:.0f} µs a tick)"
    title = f"CPU at 50 Hz with {load.title}"
    steady = show(f"Periods missed with {load.title}", f"{missed} (the empty node: {floor})", "none", not missed)
    if Executor.__name__ != "EventsExecutor":
        return show(title, figure, "none, since this rclpy has no cheaper executor", True) and steady
    return show(title, figure, "at most 1", ours <= empty) and steady


def points() -> bool:
    """The reader alone, on the same street with ever more beams."""
    costs = {}
    for rings, columns in ((32, 938), (64, 1876), (128, 3752)):
        lidar = Lidar(rings, columns)
        message, times = packed_cloud(lidar.sweep(street()), lidar.delays), []
        for _ in range(20):
            began = time.process_time()
            cloud = clouds.unpack(message, 0.0)
            clouds.read_cloud(0.0, cloud, to_vehicle=np.eye(4), to_road=np.eye(4), vehicle=Parameters().vehicle)
            times.append(time.process_time() - began)
        costs[rings * columns] = float(np.median(times))
    figure = ", ".join(f"{cost * 1e3:.1f} ms for {count:,} points" for count, cost in costs.items())
    first, *more = (cost / count for count, cost in costs.items())
    return show("Reading a cloud", figure, "no more for each point than with the fewest", max(more) <= first)


def period(node: Any, spin: Callable[[float], None], start: Start) -> bool:
    harness = Harness(node, spin, start, 100.0)
    ours, empty = (np.percentile(periods, 99) * 1e3 for periods in harness.periods(20))
    figure = f"{ours:.2f} ms against the empty node's {empty:.2f} ms"
    met = show("Tick period at 100 Hz, p99", figure, "within 1 ms", ours <= empty + 1)
    harness.follower.send_signal(signal.SIGINT)
    began = time.monotonic()
    code, took = harness.follower.wait(), time.monotonic() - began
    return show("From Ctrl-C to exit", f"{took:.2f} s, code {code}", "1 s, code 0", took <= 1 and code == 0) and met


def roads(node: Any, spin: Callable[[float], None], start: Start) -> bool:
    # Every message differs from the one before, so that each is really built.
    paths = [path_bytes(winding(10_000, 0.5, -5.0 * index)) for index in (1, 2)]
    splines = [serialize_message(road_message(winding(100_000, 0.5, -5.0 * index))) for index in (1, 2)]
    harness, met = Harness(node, spin, start, 50.0), True
    for what, publisher, messages, pause, name in (
        ("a 100,000-point RoadSpline every 3 s", harness.roads, splines * 2, 3.0, "road"),
        ("a 10,000-pose Path every second", harness.paths, paths * 6, 1.0, "path"),
    ):
        gaps, floors, stations = [], [], []
        for index, message in enumerate(messages):
            publisher.publish(message)
            if name == "path" and index == 1:
                harness.roads.publish(RoadSpline(name="road"))
            ours, empty = harness.periods(pause)
            gaps.append(ours.max()), floors.append(empty.max())
            stations.append(harness.status.station - harness.world.distance)
        # Each version starts 5 m before or after the last, which shows in the station once it is in use.
        taken = harness.status.road == name and 3 < abs(stations[-1] - stations[-2]) < 7
        figure = f"{max(gaps) * 1e3:.1f} ms (the idle empty node: {max(floors) * 1e3:.1f} ms)"
        figure += "" if taken else ", but the road was not taken"
        met &= show(f"Longest gap in drive with {what}", figure, "at most 40 ms", taken and max(gaps) <= 0.04)
    return met


def memory(node: Any, spin: Callable[[float], None], start: Start) -> bool:
    follower = start(node_command("follower", {**GROUND_TRUTH, "use_sim_time": True}))
    start(node_command("road_publisher", {"road": "demo"}))
    start(node_command("vehicle", {"real_time_factor": 0}))
    samples: list[tuple[int, float, str]] = []

    def on_diagnostics(message: DiagnosticArray) -> None:
        samples.append((message.header.stamp.sec, megabytes(follower), message.status[0].values[0].value))

    node.create_subscription(DiagnosticArray, "/diagnostics", on_diagnostics, 10)
    node.create_subscription(FollowerStatus, "spline_follower/status", lambda data: None, 10, raw=True)
    deadline = time.monotonic() + 1800
    while not (samples and samples[-1][0] >= 3600) and time.monotonic() < deadline:
        spin(1.0)
    early, (seconds, last, mode) = next(size for second, size, _ in samples if second >= 600), samples[-1]
    figure = f"{last:.1f} MB after {seconds} s, {last - early:+.1f} MB since 600 s"
    met = seconds >= 3600 and mode == "driving" and last < 150 and last - early < 1
    return show("Memory over a simulated hour", figure, "under 150 MB, and under 1 MB of growth", met)


def measure(name: str, benchmark: Callable[[Any, Callable[[float], None], Start], bool]) -> bool:
    with processes(f"node-{name}") as start:
        rclpy.init(args=[])
        node, executor = rclpy.create_node("harness"), Executor()
        executor.add_node(node)
        try:
            return benchmark(node, lambda seconds: executor.spin_until_future_complete(rclpy.Future(), seconds), start)
        finally:
            executor.shutdown()
            node.destroy_node()
            rclpy.try_shutdown()


if __name__ == "__main__":
    live = {name: partial(cpu, load) for name, load in LOADS.items()}
    live |= {each.__name__: each for each in (period, roads, memory)}
    sys.exit(run_named({name: partial(measure, name, each) for name, each in live.items()} | {"points": points}))
