"""The adapter and follower processes over DDS, with the double behind the bridge's real topics and messages."""

import math
from types import SimpleNamespace

import pytest

carla = pytest.importorskip("carla_msgs.msg", reason="needs carla_msgs, from CARLA's ROS bridge")
derived = pytest.importorskip("derived_object_msgs.msg", reason="needs derived_object_msgs")

from ackermann_msgs.msg import AckermannDrive  # noqa: E402
from carla_double import BODY, Bridge, waypoints  # noqa: E402
from drawing import drawn  # noqa: E402
from geometry_msgs.msg import PoseStamped  # noqa: E402
from nav_msgs.msg import Odometry, Path  # noqa: E402
from rosgraph_msgs.msg import Clock  # noqa: E402
from spline_follower.msg import FollowerStatus  # noqa: E402

from spline_follower.io.actors import Actor, Cycle  # noqa: E402
from spline_follower.ros.adapters.carla_control import SETTINGS  # noqa: E402
from spline_follower.runtime.conversion import fill_header, fill_odometry, fill_pose  # noqa: E402

ROAD = drawn(90, (90, 15), 150)
EGO, LIGHTS = "/carla/ego_vehicle", "/carla/traffic_lights"


class Server:
    """Ticks as the synchronous bridge does when it waits for each command."""

    def __init__(self, ros, interface, actors):
        self.ros, self.interface, self.has_objects = ros, interface, True
        self.bridge = Bridge(ROAD, actors, SimpleNamespace(**{**vars(carla), **vars(derived)}))
        self.world = self.bridge.world
        self.clock, self.odometry = ros.publisher(Clock, "/clock"), ros.publisher(Odometry, f"{EGO}/odometry")
        self.others = ros.publisher(derived.ObjectArray, f"{EGO}/objects")
        self.everything = ros.publisher(derived.ObjectArray, "/carla/objects")
        self.route = ros.publisher(Path, f"{EGO}/waypoints", latched=True)
        ros.publisher(carla.CarlaEgoVehicleInfo, f"{EGO}/vehicle_info", latched=True).publish(
            self.bridge.vehicle_info()
        )
        ros.publisher(carla.CarlaTrafficLightInfoList, f"{LIGHTS}/info", latched=True).publish(self.bridge.light_info())
        self.lights, self.shown = (
            ros.publisher(carla.CarlaTrafficLightStatusList, f"{LIGHTS}/status", latched=True),
            None,
        )
        if interface == "pedals":
            self.commands = ros.listen(carla.CarlaEgoVehicleControl, f"{EGO}/vehicle_control_cmd")
        else:
            self.commands = ros.listen(AckermannDrive, f"{EGO}/ackermann_cmd")

    def send_route(self, rows):
        path = Path(poses=[PoseStamped() for _ in rows])
        path.header.frame_id = "map"
        for stamped, row in zip(path.poses, rows, strict=True):
            fill_pose(stamped.pose, *row)
        self.route.publish(path)

    def run(self, seconds, until=lambda: False):
        end = self.world.time + seconds
        while self.world.time < end and not until():
            self.bridge.tick()
            odometry, heard = Odometry(child_frame_id="ego_vehicle"), len(self.commands)
            fill_header(odometry.header, round(self.world.time * 1e9), "map")
            fill_odometry(odometry, self.world.odometry())
            self.clock.publish(Clock(clock=odometry.header.stamp))
            self.odometry.publish(odometry)
            if (shown := self.bridge.light_status()) != self.shown:
                self.shown = shown
                self.lights.publish(shown)
            for publisher in (self.others, self.everything) if self.has_objects else ():
                objects = self.bridge.objects(with_ego=publisher is self.everything)
                objects.header = odometry.header
                publisher.publish(objects)
            for _ in range(50):  # as the bridge, which ticks on after a second with no command
                if len(self.commands) == heard:
                    self.ros.executor.spin_once(timeout_sec=0.02)
            for command in self.commands[heard:]:
                (self.bridge.on_control if self.interface == "pedals" else self.bridge.on_ackermann)(command)


@pytest.mark.parametrize("interface", ["pedals", "ackermann"])
def test_a_route_is_driven_through_the_real_messages(ros, tmp_path, interface):
    (tmp_path / "bumps.yaml").write_text("- {x: 65, y: 0}")
    server = Server(
        ros,
        interface,
        [
            Actor(170, "Walker", length=0.5, width=0.5),
            Actor(20, "RedLight", length=0.3, cycle=Cycle(red=12, green=999)),
        ],
    )
    common = {"preset": "carla", "use_sim_time": True, "vehicle.width": 2.3}
    follower = ros.start("follower", {**common, **SETTINGS[interface]}, ["-r", f"odom:={EGO}/odometry"], "car")
    ros.start("adapters.carla", {**common, "interface": interface, "bumps": tmp_path / "bumps.yaml"}, namespace="car")
    status, vehicle = ros.listen(FollowerStatus, "car/spline_follower/status"), server.world.vehicle
    server.send_route(waypoints(ROAD))
    ros.wait_for(lambda: server.commands and status, "the nodes")

    server.has_objects = False
    server.run(1.5)
    assert server.world.distance < 0.01
    server.has_objects = True
    server.run(10)
    assert (status[-1].limit, vehicle.speed) == ("stop_line", 0) and 0 < server.world.stop_lines[0].gap + 0.15 < 1
    server.run(30, lambda: vehicle.x > 63)
    assert 6.5 < vehicle.speed < 8.3
    # The adapter tells the size on the wall clock, which simulated time can outrun.
    ros.wait_for(lambda: ros.get_parameter("vehicle.rear_overhang", "car/spline_follower") == BODY["rear_overhang"])
    assert ros.get_parameter("vehicle.wheelbase", "car/spline_follower") == BODY["wheelbase"]
    assert ros.get_parameter("vehicle.width", "car/spline_follower") == 2.3

    server.run(25)
    assert vehicle.yaw == pytest.approx(math.pi / 2, abs=0.02)
    assert abs(server.world.place.offset) < 0.1
    assert server.world.gap == pytest.approx(4, abs=0.5)
    assert status[-1].limit == "obstacle"

    server.world.actors.clear()
    server.send_route([])
    server.run(3)
    assert (status[-1].mode, vehicle.speed) == ("waiting", 0)

    server.send_route(waypoints(ROAD))
    server.run(20, lambda: vehicle.speed > 6)
    assert vehicle.speed > 6
    follower.kill()
    server.run(3)
    assert vehicle.speed == 0
