"""The built-in simulator as a node: commands in; odometry, objects and /clock out."""

import math
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from ackermann_msgs.msg import AckermannDriveStamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock

from ..io.road_files.routes import features_along
from ..msg import DetectedObject, DetectedObjectArray, PedalCommand, RoadSpline
from ..parameters import ParameterError
from ..runtime import conversion
from ..runtime.known_roads import read_road
from ..runtime.map_features import features_on
from ..sim.world import Conditions, World
from ..values import Detections
from .node import NEWEST, latched, run, wall_clock
from .road_publisher import declared_scene
from .tf import as_transform, tf2_ros
from .tuned_node import TunedNode

COMMAND_TIMEOUT = 500_000_000  # ns of silence, after which the vehicle brakes by itself
_ANSWER_TIMEOUT = 0.2  # s of wall time that a lock-step waits for the follower


class Rig:
    """One simulated vehicle and its topics."""

    def __init__(self, node: "VehicleNode", world: World, prefix: str) -> None:
        self.world, self._node = world, node
        self.command: Any = None  # the newest message
        self.answered = self._received_at = -COMMAND_TIMEOUT  # its stamp, and when it came
        self._steering_angle, self._wants_to_move = 0.0, False
        self._detections: Detections | None = None
        self._message = Odometry(child_frame_id=f"{prefix}base_link")
        self._odometry = node.create_publisher(Odometry, f"{prefix}odom", 10)
        self._objects = node.create_publisher(DetectedObjectArray, f"{prefix}objects", 10)
        # Best effort: on a lossy link, a reliable reader holds new commands back until a lost one has been resent.
        if world.conditions.interface == "pedals":
            node.create_subscription(PedalCommand, f"{prefix}pedals", self._on_command, NEWEST)
        else:
            node.create_subscription(AckermannDriveStamped, f"{prefix}drive", self._on_command, NEWEST)

    @property
    def ready(self) -> bool:
        """The follower is driving, and subscribes to the traffic."""
        return self._wants_to_move and self._objects.get_subscription_count() > 0

    def advance(self, now: int, dt: float) -> None:
        if now - self._received_at > COMMAND_TIMEOUT:
            self.world.vehicle.press(self._steering_angle, 0.0, 0.7)
        self.world.advance(dt)

    def publish(self, now: int, frame: str) -> Odometry:
        world = self.world
        conversion.fill_header(self._message.header, now, frame)
        conversion.fill_odometry(self._message, world.odometry())
        self._odometry.publish(self._message)
        detections = world.detections()
        if detections is not self._detections or not self._node.started:
            self._detections = detections
            objects = [conversion.fill_object(DetectedObject(), item) for item in detections.objects]
            message = DetectedObjectArray(objects=objects)
            conversion.fill_header(message.header, now - round((world.time - detections.time) * 1e9), frame)
            self._objects.publish(message)
        return self._message

    def _on_command(self, message: Any) -> None:
        vehicle = self.world.vehicle
        obey: Callable[..., None]
        effort: tuple[float, ...]
        if isinstance(message, PedalCommand):
            obey, angle = vehicle.press, message.steer * vehicle.chassis.max_steering_angle
            effort = message.throttle, message.brake, message.reverse
        else:
            obey, angle = vehicle.drive, message.drive.steering_angle
            effort = message.drive.speed, message.drive.acceleration
        if math.isfinite(angle + sum(effort)):
            self.command, self._steering_angle = message, angle
            self.answered, self._received_at = conversion.stamp_nanoseconds(message.header.stamp), self._node.stamp
            self._wants_to_move = self._wants_to_move or effort[0] != 0
            if self._node.started:
                obey(angle, *effort)
            self._node.on_answer()


class VehicleNode(TunedNode):
    """The traffic waits for the first command to move off, so that a run is the same however long discovery took."""

    def __init__(self) -> None:
        super().__init__("vehicle")
        self.scene = declared_scene(self, "demo")
        self._frame = self.setting("frame", "map", "The frame of odometry and objects.")
        interface = self.setting("interface", "ackermann", "Which command to obey: ackermann (drive) or pedals.")
        count = self.setting("vehicles", 1, "More than 1 gives a platoon, in the namespaces car1, car2 and so on.")
        owns_clock = self.setting("publish_clock", True, "Publish /clock; false stamps by the wall clock instead.")
        self._time_factor = self.setting(
            "real_time_factor", 1.0, "0 runs as fast as the follower answers, in lock-step."
        )
        if interface not in ("ackermann", "pedals"):
            raise ParameterError(f"interface must be ackermann or pedals, not {interface!r}")
        if not 1 <= count <= 100:
            raise ParameterError(f"vehicles must be from 1 to 100, not {count}")
        if not 0 <= self._time_factor <= 100 or (self._time_factor != 1 and not owns_clock):
            raise ParameterError(
                f"real_time_factor must be from 0 to 100, and 1 without /clock, not {self._time_factor:g}"
            )

        self.started, self.stamp = False, 0
        self._period = 1 / self.parameters.control.rate
        self._stepped_at = time.monotonic()
        self._clock_publisher = self.create_publisher(Clock, "/clock", 10) if owns_clock else None
        self._clock_message = Clock()
        self._tf = tf2_ros.TransformBroadcaster(self) if tf2_ros else None
        self.rigs: list[Rig] = []
        body = self.parameters.vehicle
        spacing = body.nose + body.rear_overhang + self.parameters.following.min_follow_gap
        for index in range(count):
            conditions = Conditions(interface, start_station=(count - 1 - index) * spacing)
            leader = self.rigs[-1].world if self.rigs else None
            world = World(self.scene.roads, self.scene.actors, self.parameters, conditions, leader)
            self.rigs.append(Rig(self, world, f"car{index + 1}/" if count > 1 else ""))
        if self.scene.lane_map:
            self.create_subscription(RoadSpline, "road", self._on_route, latched())
        self.every(self._period / (self._time_factor or 1), self._on_timer, wall_clock())

    def on_answer(self) -> None:
        if self.started and not self._time_factor and all(rig.answered >= self.stamp for rig in self.rigs):
            self.step()

    def step(self) -> None:
        self._stepped_at = time.monotonic()
        last = self.stamp
        self.stamp = last + int(self._period * 1e9) if self._clock_publisher else self.get_clock().now().nanoseconds
        self.started = self.started or all(rig.ready for rig in self.rigs)
        for rig in self.rigs:
            if self.started:
                rig.advance(self.stamp, min(max(conversion.seconds(self.stamp - last), 1e-6), 1.0))
            odometry = rig.publish(self.stamp, self._frame)
            if self._tf and self._tf.pub_tf.get_subscription_count():
                self._tf.sendTransform(as_transform(odometry.header, odometry.child_frame_id, odometry.pose.pose))
        if self._clock_publisher:  # last, so that the tick which it sets off finds this step's odometry
            conversion.fill_stamp(self._clock_message.clock, self.stamp)
            self._clock_publisher.publish(self._clock_message)

    def _on_route(self, message: RoadSpline) -> None:
        """A goal has changed the route, and so which of the map's lights and signs there are to simulate."""
        world, lane_map = self.rigs[0].world, self.scene.lane_map
        if lane_map and (road := read_road(message).road()) and not np.array_equal(road.points, world.road.points):
            features = [(passed.feature, passed.station) for passed in features_on(road, lane_map)]
            world.reroute(road, [actor for _, actor in features_along(road, features, lane_map.scale)])

    def _on_timer(self) -> None:
        if self._time_factor or not self.started or time.monotonic() - self._stepped_at > _ANSWER_TIMEOUT:
            self.step()


def main() -> int:
    return run(VehicleNode)


if __name__ == "__main__":
    sys.exit(main())
