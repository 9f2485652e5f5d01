"""The world and bridge file that are built for Gazebo, and the way back from models to objects."""

import math
from pathlib import Path
from types import SimpleNamespace as Fields
from xml.etree import ElementTree

import pytest
import yaml

from spline_follower.io.parameter_files import load_parameters, preset_file, read_parameter_file
from spline_follower.io.road_files import load_scene, scene_from_mapping
from spline_follower.parameters import DECLARATIONS
from spline_follower.ros.adapters import gazebo_bridge, gazebo_world
from spline_follower.ros.adapters.gazebo_models import Models, describe
from spline_follower.sim import DEMO_ROAD

ROOT = Path(__file__).parents[2]
BRIDGE = ROOT / "config" / "gazebo_bridge.yaml"
PARAMETERS = load_parameters("gazebo")


def build(scene, cars, folder):
    return ElementTree.parse(gazebo_world.write_world(scene, cars, ROOT / "worlds", folder))


def report(frame, time, x=0.0, yaw=0.0, speed=0.0, world="map"):
    pose = Fields(
        position=Fields(x=x, y=0, z=0), orientation=Fields(x=0, y=0, z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    )
    twist = Fields(linear=Fields(x=speed, y=0), angular=Fields(z=0))
    header = Fields(stamp=Fields(sec=time, nanosec=0), frame_id=world)
    return Fields(
        header=header, child_frame_id=frame, pose=Fields(pose=pose, covariance=[0.0] * 36), twist=Fields(twist=twist)
    )


@pytest.mark.parametrize("preset", ["gazebo", "carla"])
def test_a_preset_holds_only_what_differs(preset):
    values = read_parameter_file(preset_file(preset))
    assert values
    assert all(value != DECLARATIONS[name].default for name, value in values.items())
    assert load_parameters(preset).warnings() == []


def test_the_preset_describes_the_shipped_car():
    car, vehicle = ElementTree.parse(ROOT / "worlds" / "car.sdf"), PARAMETERS.vehicle
    assert float(car.findtext(".//wheel_base")) == vehicle.wheelbase == gazebo_world.CAR_WHEELBASE
    lock = math.atan(math.sin(float(car.findtext(".//steering_limit"))))
    assert lock == pytest.approx(vehicle.max_steering_angle, abs=0.001)
    assert 1 / float(car.findtext(".//steer_p_gain")) == vehicle.steering_lag
    size = tuple(map(float, car.findtext(".//collision/geometry/box/size").split()[:2]))
    assert size == gazebo_world.CAR_SIZE == pytest.approx((vehicle.nose + vehicle.rear_overhang, vehicle.width))


def test_every_actor_comes_back_from_its_model_as_it_was(tmp_path):
    things = [
        {"station": 50, "speed": 3},
        {"station": 70, "length": 9, "width": 2.5},
        {"station": 90, "tag": "Cone <&>"},
    ]
    document = {"roads": [{"segments": [{"straight": 100}]}], "bumps": [{"station": 20}], "vehicles": things}
    world = build(scene_from_mapping(document, "scene"), ["ego"], tmp_path)
    frames = [plugin.findtext("robot_base_frame") for plugin in world.iterfind(".//plugin[odom_topic='/models']")]
    assert [describe(frame, PARAMETERS) for frame in frames] == [
        ("NPCVehicle", 4.5, 1.8),
        ("SpeedBump", 0.6, 3.5),
        ("NPCVehicle", 4.5, 1.8),
        ("NPCVehicle", 9, 2.5),
        ("Cone", 4.5, 1.8),
    ]
    assert all(Path(uri.text).parent == tmp_path and Path(uri.text).is_file() for uri in world.iter("uri"))


def test_the_shipped_bridge_file_is_the_demos_own(tmp_path):
    traffic = list(gazebo_world.moving_actors(load_scene(DEMO_ROAD)))
    assert gazebo_bridge.write_bridge(BRIDGE, {"ego": ""}, traffic, tmp_path) == BRIDGE


def test_several_cars_share_the_clock_and_nothing_else(tmp_path):
    namespaces = gazebo_bridge.car_namespaces("red, blue", "/fleet")
    entries = yaml.safe_load(gazebo_bridge.write_bridge(BRIDGE, namespaces, [], tmp_path, stamped=True).read_text())
    assert {entry["ros_topic_name"]: entry["gz_topic_name"] for entry in entries} == {
        "/clock": "/clock",
        "/models": "/models",
        "fleet/red/odom": "/model/red/ground_truth",
        "fleet/blue/odom": "/model/blue/ground_truth",
        "fleet/red/cmd_vel": "/model/red/cmd_vel",
        "fleet/blue/cmd_vel": "/model/blue/cmd_vel",
    }
    assert sum(entry["ros_type_name"] == "geometry_msgs/msg/TwistStamped" for entry in entries) == 2
    world = build(load_scene(DEMO_ROAD), list(namespaces), tmp_path)
    red, blue = (world.find(f".//model[@name='{name}']") for name in namespaces)
    assert blue.findtext(".//odom_topic") == "/model/blue/ground_truth"
    assert float(red.findtext("pose").split()[0]) - float(blue.findtext("pose").split()[0]) == pytest.approx(
        12, abs=0.01
    )


@pytest.mark.parametrize("cars", ["", "a,a", "3", "my car", "a,"])
def test_bad_car_names_are_refused(cars):
    with pytest.raises(ValueError, match="cars must be"):
        gazebo_bridge.car_namespaces(cars)


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        ("npc_vehicle_2/base_footprint", ("NPCVehicle", 4.5, 1.8)),
        ("school_speed-bump/base_footprint", ("SpeedBump", 1, 4)),
        ("SpeedBump_3_0.5x7/base_footprint", ("SpeedBump", 0.5, 7)),
        ("crate_12_1.2x0.8/base_footprint", ("crate", 1.2, 0.8)),
        ("jeep4x4_red/base_footprint", ("jeep4x4_red", 4.5, 1.8)),
    ],
)
def test_a_name_gives_the_tag_and_size(frame, expected):
    assert describe(frame, PARAMETERS) == pytest.approx(expected)


def test_models_are_carried_on_turned_into_the_map_and_forgotten():
    models = Models("ego")
    models.receive(report("ego/NPCVehicle_4.5x1.8", 10))
    assert models.frame is None
    models.receive(report("NPCVehicle_1/base_footprint", 9, x=22, speed=440))
    assert models.objects(9.1, PARAMETERS)[0][2:7] == (22, 0, 0, 0, 0)  # the speed of a first report is not believed
    models.receive(report("NPCVehicle_1/base_footprint", 10, x=30, yaw=math.pi / 2, speed=8))
    (lead,) = models.objects(10.1, PARAMETERS)
    assert (lead.x, lead.y, lead.vx, lead.vy) == pytest.approx((30, 0.8, 0, 8))
    models.receive(report("crate/base_footprint", 12, world="crate/odom"))
    assert [item.tag for item in models.objects(12, PARAMETERS)] == ["crate"]
    assert models.frame == "map"
    assert models.objects(0, PARAMETERS) == []


def test_a_light_is_not_solid_and_shows_its_cycle_on_gazebos_clock(tmp_path):
    light = {"station": 20, "cycle": {"red": 10, "green": 5.5, "amber": 2, "start": 1}}
    document = {"roads": [{"segments": [{"straight": 100}]}], "lights": [light], "stop_signs": [{"station": 50}]}
    world = build(scene_from_mapping(document, "scene"), [], tmp_path)
    light, sign = (frame.text for frame in world.iter("robot_base_frame"))
    tags = [describe(light, PARAMETERS, time)[0] for time in (8.9, 9.1, 14.6, 16.6)]
    assert tags == ["RedLight", "GreenLight", "AmberLight", "RedLight"]
    assert (describe(light, PARAMETERS)[1:], describe(sign, PARAMETERS)) == ((0.3, 3.5), ("StopSign", 0.3, 3.5))
    assert [collision.get("name") for collision in world.iter("collision")] == ["ground"]
    assert describe("light_red20_green15/base_footprint", PARAMETERS, 21) == ("GreenLight", 1, 4)


def test_a_world_for_fortress_names_no_system_by_its_new_name(tmp_path):
    world = gazebo_world.write_world(load_scene(DEMO_ROAD), ["ego"], ROOT / "worlds", tmp_path)
    gazebo_world.rename_for_fortress(world)
    plugins = [(plugin.get("filename"), plugin.get("name")) for plugin in ElementTree.parse(world).iter("plugin")]
    assert ("ignition-gazebo-odometry-publisher-system", "ignition::gazebo::systems::OdometryPublisher") in plugins
    assert all(file.startswith("ignition-gazebo-") and name.startswith("ignition::") for file, name in plugins)
