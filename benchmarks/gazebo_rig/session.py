"""Gazebo and all that gazebo.launch.py starts, as plain processes, advanced one tick at a time.

The world steps only once every follower has answered the last step, so a busy machine cannot fail a check.
"""

import math
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import fromstring

import rclpy
import yaml
from ackermann_msgs.msg import AckermannDriveStamped
from ament_index_python.packages import get_packages_with_prefixes
from node_processes import node_command, private_domain, running
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import PointCloud2
from spline_follower.msg import FollowerStatus
from status_reader import read_command, read_status

from spline_follower.io.road_files import load_scene
from spline_follower.parameters import Parameters
from spline_follower.ros.adapters import gazebo_bridge, gazebo_world
from spline_follower.ros.adapters.gazebo_models import model_name
from spline_follower.ros.follower import NO_CLOCK
from spline_follower.runtime.conversion import stamp_seconds
from spline_follower.runtime.frames import yaw_of
from spline_follower.runtime.sensors import with_ground_truth
from spline_follower.values import Command, Status, VehicleState

from . import gz_type, transport

ROOT = Path(__file__).resolve().parents[2]
TICK = 0.02  # s
MAX_LAG = 0.06  # s that the world may ever run ahead of a follower
MAX_CLOUD_AGE = 0.17  # s; a lidar's period, and as long again as a real one takes to deliver
CLOUDS = "/model/ego/lidar/points"  # in Gazebo
PATIENCE = 60.0  # s of wall time, which only a hang reaches


class Failure(Exception):
    """The drive could not be carried out."""


def _state(report: Any, behind: float = 0.0) -> VehicleState:
    """Gazebo's own message, read without the relay or the adapter, for a point this far behind the one it gives."""
    stamp, position, twist = report.header.stamp, report.pose.position, report.twist
    yaw = yaw_of(report.pose.orientation)
    x, y = position.x - behind * math.cos(yaw), position.y - behind * math.sin(yaw)
    return VehicleState(stamp.sec + stamp.nsec / 1e9, x, y, yaw, twist.linear.x, twist.angular.z)


class Car:
    """What Gazebo says of one car, and what its follower says."""

    def __init__(self, name: str, namespace: str, odometry_offset: float, gazebo: Any, node: Any) -> None:
        self.name, self.prefix = name, f"/{namespace}" if namespace else ""
        self.follower: subprocess.Popen[bytes]
        self.truth = VehicleState(-1.0, 0.0, 0.0, 0.0, 0.0)  # of the rear axle
        self._odometry_offset = odometry_offset
        self.twists = 0  # that have reached Gazebo
        self.drive = AckermannDriveStamped()
        self.status: Status | None = None
        self._wake = node.create_guard_condition(lambda: None).trigger  # ends a wait in the executor
        gazebo.subscribe(gz_type("gz.msgs.Odometry"), f"/model/{name}/ground_truth", self._on_truth)
        gazebo.subscribe(gz_type("gz.msgs.Twist"), f"/model/{name}/cmd_vel", self._on_twist)
        node.create_subscription(AckermannDriveStamped, f"{self.prefix}/drive", self._on_drive, 10)
        node.create_subscription(FollowerStatus, f"{self.prefix}/spline_follower/status", self._on_status, 10)

    @property
    def command(self) -> Command:
        return read_command(self.drive.drive, self.truth.speed, self.status)

    def _on_truth(self, report: Any) -> None:
        self.truth = _state(report, self._odometry_offset)
        self._wake()

    def _on_twist(self, _: Any) -> None:
        self.twists += 1
        self._wake()

    def _on_drive(self, message: AckermannDriveStamped) -> None:
        self.drive = message

    def _on_status(self, message: FollowerStatus) -> None:
        # A world that waits on a busy machine is paused, and the follower says so; that is no part of the drive.
        if self.status is None or message.reason != NO_CLOCK:
            self.status = read_status(message)


class Session(ExitStack):
    """`edit` changes the text of the world. With `real_time` the world runs freely, as it does under launch.

    With `lidar` the follower gets the point clouds on `CLOUDS`, and not the adapter's objects.
    """

    def __init__(
        self,
        folder: Path,
        road: Path,
        parameters: Parameters,
        cars: str = "ego",
        edit: Callable[[str], str] = str,
        real_time: bool = False,
        options: Mapping[str, Any] | None = None,
        lidar: bool = False,
    ) -> None:
        super().__init__()
        self.folder, self.parameters, self.scene = folder, parameters, load_scene(road, **options or {})
        self.actors = gazebo_world.named_actors(self.scene)
        self.models: dict[str, VehicleState] = {}  # by name, at their centres
        self._road, self._namespaces = {"road": road, **(options or {})}, gazebo_bridge.car_namespaces(cars)
        self._edit, self._real_time, self._lidar = edit, real_time, lidar
        self._cloud_time = 0.0  # the stamp of the newest
        self._vital: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> "Session":
        try:
            self._start()
        except BaseException:
            self.close()
            raise
        return self

    @property
    def time(self) -> float:
        return self.cars[0].truth.time

    def tick(self) -> None:
        before = [(car, car.truth, car.twists) for car in self.cars]
        if not self._real_time:
            self._control(str(self._steps))
        self.wait(lambda: all(car.truth is not truth for car, truth, _ in before), "Gazebo to step")
        if self._real_time:
            self._executor.spin_once(0)
            return
        for car, _, twists in before:
            self._await_answer(car, twists)
        if self._lidar:
            self.wait(lambda: self.time - self._cloud_time < MAX_CLOUD_AGE, "the lidar to render")

    def _await_answer(self, car: Car, twists: int) -> None:
        """A tick may rightly bring no command: at a lower control.rate, or before the adapter's time-out."""

        def is_within(age: float) -> bool:
            return abs(self.time - stamp_seconds(car.drive.header.stamp)) < age - 1e-6

        period = max(TICK, 1 / self.parameters.control.rate)
        if car.follower.poll() is not None:
            self.wait(lambda: car.twists > twists, "", 0.5)
            return
        self.wait(lambda: is_within(period), "", 0.8)
        self.wait(lambda: is_within(period + MAX_LAG), f"{car.name}'s follower")
        if is_within(TICK):
            self.wait(lambda: car.twists > twists, f"{car.name}'s adapter")

    def reset(self) -> None:
        """As the button in Gazebo's window does."""
        self._control("reset")
        clock: list[Any] = []
        self.gazebo.subscribe(gz_type("gz.msgs.Clock"), "/clock", clock.append)
        self.wait(lambda: clock and clock[-1].sim.sec == 0, "the reset")
        self.gazebo.unsubscribe("/clock")
        self.models.clear()

    def set_parameter(self, name: str, value: float) -> None:
        """As `ros2 param set` does, on the first car's follower."""
        client = self._node.create_client(SetParameters, f"{self.cars[0].prefix}/spline_follower/set_parameters")
        self.wait(client.service_is_ready, "the parameter service")
        answer = client.call_async(SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()]))
        self.wait(answer.done, "the parameter to be set")
        if not answer.result().results[0].successful:
            raise Failure(answer.result().results[0].reason)

    def kill_follower(self) -> None:
        """With no chance to send a stop."""
        follower = self._vital.pop(f"The follower of {self.cars[0].name}")
        follower.kill()
        follower.wait()

    def wait(self, condition: Callable[[], Any], what: str, patience: float = PATIENCE) -> None:
        """With no `what`, running out of patience is no failure."""
        deadline = time.monotonic() + patience
        while not condition():
            if ended := [name for name, process in self._vital.items() if process.poll() is not None]:
                raise Failure(f"{ended[0]} has ended; see {self.folder / 'log.txt'}.")
            if time.monotonic() > deadline:
                if not what:
                    return
                raise Failure(f"Waited in vain for {what} at {self.time:.2f} s; see {self.folder / 'log.txt'}.")
            self._executor.spin_once(0.05)

    def _start(self) -> None:
        folder = self.folder
        folder.mkdir(parents=True, exist_ok=True)
        world = gazebo_world.write_world(self.scene, list(self._namespaces), ROOT / "worlds", folder)
        text = self._edit(world.read_text())
        # The factor paces the steps and the paused world's idle loop alike, so it is not left unbounded.
        world.write_text(text if self._real_time else re.sub("<real_time_factor>[^<]*", "<real_time_factor>2", text))
        element = fromstring(text).find("world")
        self._steps = round(TICK / float(element.findtext("physics/max_step_size")))
        control = f"/world/{element.get('name')}/control"
        traffic = list(gazebo_world.moving_actors(self.scene))
        bridge = gazebo_bridge.write_bridge(ROOT / "config" / "gazebo_bridge.yaml", self._namespaces, traffic, folder)
        if self._lidar:
            bridge = _with_clouds(bridge, folder)

        os.environ.update(self.enter_context(private_domain()), ROS_LOG_DIR=str(folder / "ros"))
        os.environ.update(GZ_IP="127.0.0.1", GZ_PARTITION=f"spline_follower_{os.getpid()}_{time.monotonic_ns()}")
        self._log = self.enter_context((folder / "log.txt").open("w"))
        self._join_networks()
        self._start_gazebo(world)
        self._stepper = self.enter_context(
            subprocess.Popen(
                [sys.executable, "-m", "gazebo_rig.stepper", control], stdin=subprocess.PIPE, stderr=self._log
            )
        )
        self.callback(self._stepper.kill)
        self._vital["The stepper"] = self._stepper
        self._run("The bridge", [*_bridge_program(), "--ros-args", "-p", f"config_file:={bridge}"])
        parameters = self.parameters if self._lidar else with_ground_truth(self.parameters)
        tuning = {**parameters.as_mapping(), "use_sim_time": True}
        sensor, aside = ("points", ["-r", "objects:=unused"]) if self._lidar else ("objects", [])
        for car in self.cars:
            for title, module, settings in (
                ("adapter", "adapters.gazebo", {**tuning, "model": car.name, "all_models_report": True}),
                ("road publisher", "road_publisher", self._road),
                *([("traffic", "adapters.gazebo_traffic", self._road)] if traffic and car is self.cars[0] else []),
                ("follower", "follower", {**tuning, "required_sensors": sensor}),
            ):
                command = node_command(module, settings, aside if title == "adapter" else (), car.prefix)
                process = self._run(f"The {title} of {car.name}", command)
            car.follower = process
        # With no clock running a follower sends stops, and they prove the whole way to Gazebo.
        listeners = len(self.cars) + bool(traffic)
        self.wait(lambda: all(car.twists and car.status for car in self.cars), "the followers and adapters to start")
        self.wait(lambda: self._node.count_subscribers("/models") >= listeners, "the traffic to start")
        self.wait(lambda: all(self._node.count_publishers(f"{car.prefix}/road") for car in self.cars), "the road")
        self.wait(lambda: control in self.gazebo.service_list(), "Gazebo to start")
        self.wait(lambda: all(self._has_truth_topic(car) for car in self.cars), "Gazebo to load the cars")
        self.tick()

    def _has_truth_topic(self, car: Car) -> bool:
        return f"/model/{car.name}/ground_truth" in self.gazebo.topic_list()

    def _join_networks(self) -> None:
        context = rclpy.Context()
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        self.callback(context.shutdown)
        self._node, self._executor = (
            rclpy.create_node("judge", context=context),
            SingleThreadedExecutor(context=context),
        )
        self._executor.add_node(self._node)
        self.callback(self._node.destroy_node)
        self.callback(self._executor.shutdown)
        self.gazebo = transport.Node()
        self.callback(lambda: [self.gazebo.unsubscribe(topic) for topic in self.gazebo.subscribed_topics()])
        self.gazebo.subscribe(gz_type("gz.msgs.Odometry"), "/models", self._on_model)
        if self._lidar:
            self._node.create_subscription(PointCloud2, "points", self._on_cloud, 1)
        offset = self.parameters.vehicle.odometry_offset
        self.cars = [Car(name, space, offset, self.gazebo, self._node) for name, space in self._namespaces.items()]

    def _start_gazebo(self, world: Path) -> None:
        """In a group of its own, because `gz` is a script that may leave the server behind."""
        command = ["gz", "sim", "-s", "--headless-rendering", *(["-r"] if self._real_time else []), str(world)]
        process = subprocess.Popen(command, stdout=self._log, stderr=self._log, start_new_session=True)
        self._vital["Gazebo"] = process

        @self.callback
        def end() -> None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _run(self, title: str, command: Sequence[str]) -> "subprocess.Popen[bytes]":
        self._vital[title] = self.enter_context(running(command, self._log))
        return self._vital[title]

    def _control(self, line: str) -> None:
        os.write(self._stepper.stdin.fileno(), f"{line}\n".encode())

    def _on_cloud(self, message: PointCloud2) -> None:
        self._cloud_time = stamp_seconds(message.header.stamp)

    def _on_model(self, report: Any) -> None:
        frame = next(item.value[0] for item in report.header.data if item.key == "child_frame_id")
        self.models[model_name(frame)] = _state(report)


def _with_clouds(bridge: Path, folder: Path) -> Path:
    entry = {
        "ros_topic_name": "points",
        "gz_topic_name": CLOUDS,
        "ros_type_name": "sensor_msgs/msg/PointCloud2",
        "gz_type_name": "gz.msgs.PointCloudPacked",
        "direction": "GZ_TO_ROS",
    }
    entries = [*yaml.safe_load(bridge.read_text()), entry]
    (folder / "bridge.yaml").write_text(yaml.safe_dump(entries))
    return folder / "bridge.yaml"


def _bridge_program() -> list[str]:
    """The real bridge speaks only to the Gazebo that it was built for, which conda's is not."""
    prefix = get_packages_with_prefixes().get("ros_gz_bridge")
    if prefix and "GAZEBO_PREFIX" not in os.environ:
        return [f"{prefix}/lib/ros_gz_bridge/parameter_bridge"]
    return [sys.executable, "-m", "gazebo_rig.relay"]
