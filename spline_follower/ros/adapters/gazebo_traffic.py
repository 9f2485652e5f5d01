"""Plays the scripts of a scene's vehicles in Gazebo, as the built-in simulator plays them."""

import math
import sys

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry

from ...parameters import Vehicle
from ...runtime.conversion import read_odometry, stamp_seconds
from ..node import NEWEST, ManagedNode, run
from ..road_publisher import declared_scene
from .gazebo_models import model_name
from .gazebo_world import moving_actors

GAIN = 3.0  # 1/s, pulling a model on to its scripted pose
CAR = Vehicle()  # worlds/car.sdf has the default size


class GazeboTraffic(ManagedNode):
    """Its clock is the stamps of `odom`, the car whose approach sets the scripts off."""

    def __init__(self) -> None:
        super().__init__("gazebo_traffic")
        self._scene = declared_scene(self, "demo")
        self._restart(math.inf)
        self._twists = {name: self.create_publisher(Twist, f"/traffic/{name}/cmd_vel", 10) for name in self._actors}
        self.create_subscription(Odometry, "odom", self._on_car, NEWEST)
        self.create_subscription(Odometry, "/models", self._on_model, 200)

    def _restart(self, now: float) -> None:
        self._actors = moving_actors(self._scene)
        self._began = self._time = now
        self._stations: dict[str, float] = {}  # of the car, on each road

    def _on_car(self, message: Odometry) -> None:
        car = read_odometry(message, stamp_seconds(message.header.stamp))
        if car.time < self._time:
            self._restart(car.time)
        for actor in self._actors.values():
            road = actor.road
            place = road.project(car.x, car.y, self._stations.get(road.name))
            self._stations[road.name] = place.station
            ahead = road.distance(place.station, actor.station, 4 * CAR.wheelbase)
            actor.gap = ahead - actor.spec.length / 2 - CAR.nose
            actor.advance(self._time - self._began, car.time - self._time)
        self._time = car.time

    def _on_model(self, message: Odometry) -> None:
        name, model = model_name(message.child_frame_id), read_odometry(message, stamp_seconds(message.header.stamp))
        if name not in self._actors or abs(early := model.time - self._time) > 0.5:
            return
        actor, twist = self._actors[name], Twist()
        box, yaw_rate = actor.box, actor.speed * actor.road.pose(actor.station)[3]
        vx = box.vx + GAIN * (box.x + box.vx * early - model.x)
        vy = box.vy + GAIN * (box.y + box.vy * early - model.y)
        cos, sin = math.cos(model.yaw), math.sin(model.yaw)
        twist.linear.x, twist.linear.y = vx * cos + vy * sin, vy * cos - vx * sin
        twist.angular.z = yaw_rate + GAIN * math.remainder(box.yaw - model.yaw, math.tau)
        self._twists[name].publish(twist)


def main() -> int:
    return run(GazeboTraffic)


if __name__ == "__main__":
    sys.exit(main())
