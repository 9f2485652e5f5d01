"""The adapter for CARLA's ROS bridge: its route, objects and lights to the follower, and the commands back."""

import math
import sys
from array import array
from pathlib import Path
from typing import Any

from ackermann_msgs.msg import AckermannDrive, AckermannDriveStamped
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as Waypoints
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter

from ...io.parameter_files import load_parameters
from ...msg import DetectedObject, DetectedObjectArray, PedalCommand, RoadSpline
from ...parameters import ParameterError
from ...runtime.conversion import fill_header, fill_object, stamp_seconds
from ...runtime.frames import yaw_of
from ..node import NEWEST, flush, latched, run
from ..sensors import message_class
from . import carla_control, carla_scene
from .carla_control import PairedCommand
from .carla_lights import Lights
from .carla_route import drivable_route
from .watchdog import PERIOD, AdapterNode

LIGHTS = "/carla/traffic_lights"


class CarlaAdapter(AdapterNode):
    def __init__(self) -> None:
        try:
            from carla_msgs.msg import CarlaEgoVehicleControl, CarlaEgoVehicleInfo
            from derived_object_msgs.msg import ObjectArray
        except ModuleNotFoundError as error:
            raise OSError(f"{error.name} is missing; source the workspace of CARLA's ROS bridge") from None
        super().__init__("carla_adapter")
        ego = "/carla/" + self.setting("role_name", "ego_vehicle", "The role name of the vehicle to drive.")
        interface = self.setting("interface", "pedals", "pedals, or ackermann for carla_ackermann_control.")
        bumps = self.setting("bumps", "", "A YAML list of speed bumps, which CARLA does not report.")
        follows_route = self.setting("waypoints", True, "Pass the waypoint publisher's route on as the road.")
        self._lane_change = self.setting("lane_change_length", 30.0, "Metres that a change of lane is spread over.")
        if interface not in ("pedals", "ackermann"):
            raise ParameterError(f"interface must be pedals or ackermann, not {interface!r}")
        if not 5 <= self._lane_change <= 200:
            raise ParameterError(f"lane_change_length must be from 5 to 200 m, not {self._lane_change:g}")
        self._bumps = carla_scene.read_bumps(Path(bumps).expanduser()) if bumps else []

        self._ackermann = carla_control.AckermannInput() if interface == "ackermann" else None
        kind, topic = (
            (AckermannDrive, "ackermann_cmd") if self._ackermann else (CarlaEgoVehicleControl, "vehicle_control_cmd")
        )
        self._commands, self._message = self.create_publisher(kind, f"{ego}/{topic}", 10), kind()
        self._objects = self.create_publisher(DetectedObjectArray, "objects", 10)
        self._road = self.create_publisher(RoadSpline, "road", latched())
        self._follower = self.create_client(SetParametersAtomically, "spline_follower/set_parameters_atomically")
        self._pairing, self._lock = carla_control.CommandPairing(self.timeout), carla_control.USUAL_LOCK
        self._info = self._box = None
        self._has_traffic = False
        self._lights, self._position = Lights(), (math.nan, math.nan)
        self._sent_size: dict[str, float] = {}

        self.create_subscription(AckermannDriveStamped, "drive", self._on_drive, 1)
        self.create_subscription(PedalCommand, "pedals", self._on_pedals, 1)
        self.create_subscription(CarlaEgoVehicleInfo, f"{ego}/vehicle_info", self._on_info, latched())
        self._traffic = self.create_subscription(ObjectArray, f"{ego}/objects", self._on_objects, NEWEST)
        # Only this list holds the ego's own box.
        self._everything = self.create_subscription(ObjectArray, "/carla/objects", self._on_everything, NEWEST)
        if follows_route:
            self.create_subscription(Waypoints, f"{ego}/waypoints", self._on_waypoints, latched())
        self.create_subscription(Odometry, f"{ego}/odometry", self._on_odometry, NEWEST)
        for name, receive in (("Info", self._lights.on_info), ("Status", self._lights.on_status)):
            if lights := message_class(f"carla_msgs/msg/CarlaTrafficLight{name}List"):
                self.create_subscription(lights, f"{LIGHTS}/{name.lower()}", receive, latched())
        self.every(PERIOD, self._guard)

    def watch(self) -> None:
        if self._info is not None and not self._has_traffic:
            text = f"The follower waits for {self._traffic.topic_name}; give the vehicle a sensor.pseudo.objects."
            self.get_logger().warning(text, skip_first=True, throttle_duration_sec=5)
        if self._has_traffic and not self.count_publishers(f"{LIGHTS}/status"):
            text = "Traffic lights are not obeyed, because the bridge has no sensor.pseudo.traffic_lights."
            self.get_logger().warning(text, skip_first=True, throttle_duration_sec=60)
        if self._box is not None and self._everything:
            self.destroy_subscription(self._everything)
            self._everything = None
        if not self._follower.service_is_ready():
            self._sent_size = {}  # a follower that starts again must be told again
        elif self._info is not None and (measured := self._measured()) != self._sent_size:
            self._sent_size = measured
            values = [Parameter(name, value=value).to_parameter_msg() for name, value in measured.items()]
            self._follower.call_async(SetParametersAtomically.Request(parameters=values)).add_done_callback(
                self._on_size_set
            )

    def finish(self) -> None:
        self._send(self._pairing.stop)
        flush(self._commands)

    def _measured(self) -> dict[str, float]:
        """What the user has changed from the preset stays."""
        chosen = self.parameters.as_mapping()
        preset = load_parameters(self.get_parameter("preset").value).as_mapping()
        preset |= {name: chosen[name] for name in self.parameters.derived}
        measured = carla_scene.measured_vehicle(self._info, self._box)
        return {name: value for name, value in measured.items() if chosen[name] == preset[name]}

    def _on_size_set(self, answer: Any) -> None:
        if (result := answer.result().result).successful:
            self.get_logger().info(f"Set from CARLA's vehicle: {self._sent_size}")
        else:
            self.get_logger().error(f"The follower refused the size of CARLA's vehicle: {result.reason}")

    def _on_info(self, message: Any) -> None:
        self._info, self._lock = message, carla_control.full_lock(message)

    def _on_everything(self, message: Any) -> None:
        if self._info is not None:
            self._box = next((item for item in message.objects if item.id == self._info.id), None)

    def _on_objects(self, message: Any) -> None:
        parameters, self._has_traffic = self.parameters, True
        found = carla_scene.tagged_objects(message, self._info and self._info.id, parameters.following.tag)
        found += carla_scene.bump_objects(self._bumps, parameters.speed_bump.tag)
        found += self._lights.ahead_of(*self._position)
        objects = [fill_object(DetectedObject(), item) for item in found]
        self._objects.publish(DetectedObjectArray(header=message.header, objects=objects))

    def _on_waypoints(self, message: Waypoints) -> None:
        """An empty route, or the single point that is left at the goal, withdraws the road."""
        poses = (stamped.pose for stamped in message.poses)
        rows = [(pose.position.x, pose.position.y, pose.position.z, yaw_of(pose.orientation)) for pose in poses]
        road, points = RoadSpline(header=message.header, name="route"), drivable_route(rows, self._lane_change)
        if len(points) > 1:
            road.x, road.y, road.z = (array("d", column) for column in points.T)
        self._road.publish(road)

    def _on_odometry(self, message: Odometry) -> None:
        self._position = message.pose.pose.position.x, message.pose.pose.position.y
        if self._ackermann:
            self._ackermann.note_speed(stamp_seconds(message.header.stamp), message.twist.twist.linear.x)

    def _on_drive(self, message: AckermannDriveStamped) -> None:
        if command := self._pairing.receive(self.now(), drive=message):
            self._send(command)

    def _on_pedals(self, message: PedalCommand) -> None:
        if command := self._pairing.receive(self.now(), pedals=message):
            self._send(command)

    def _guard(self) -> None:
        self.note_silence(silent := self._pairing.is_silent(self.now()))
        if silent:
            self._send(self._pairing.stop)

    def _send(self, command: PairedCommand) -> None:
        if self._ackermann:
            self._ackermann.fill(self._message, command)
        else:
            fill_header(self._message.header, self.get_clock().now().nanoseconds, "map")
            carla_control.fill_control(self._message, command, self._lock)
        self._commands.publish(self._message)


def main() -> int:
    return run(CarlaAdapter)


if __name__ == "__main__":
    sys.exit(main())
