"""Gazebo, its bridge, and for each car the adapter, the road and the follower, on simulated time."""

import os
import shlex
import shutil
import tempfile
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_path
from launch.actions import GroupAction, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch.event_handlers import OnShutdown
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from spline_follower.io.bag_messages import UNUSED
from spline_follower.io.road_files import load_scene
from spline_follower.ros import launching
from spline_follower.ros.adapters import gazebo_bridge, gazebo_world
from spline_follower.runtime.sensors import GROUND_TRUTH
from spline_follower.sim import road_file

SHARE = get_package_share_path(launching.PACKAGE)


def _actions(context: LaunchContext) -> list[Any]:
    given = context.launch_configurations
    namespaces = gazebo_bridge.car_namespaces(given["cars"], given["namespace"])
    first = next(iter(namespaces))
    install = "sudo apt install ros-$ROS_DISTRO-ros-gz"
    simulator = launching.optional_package("ros_gz_sim", install) / "launch" / "gz_sim.launch.py"
    folder = Path(tempfile.mkdtemp(prefix="spline_follower_gazebo_"))
    context.register_event_handler(OnShutdown(on_shutdown=lambda *_: shutil.rmtree(folder, ignore_errors=True)))

    world, traffic, actions = given["world"], [], []
    if not world:
        _refuse_another_vehicle(context)
        if given.get("objects") != UNUSED:
            launching.set_over_preset(context, GROUND_TRUTH)
        given["road"] = given["road"] or "demo"
        road = {name: value for name, value in launching.road_parameters(context).items() if name != "frame"}
        options = {name: value for name, value in road.items() if name != "road"}
        scene = load_scene(road_file(road["road"]), **options)
        world = gazebo_world.write_world(scene, list(namespaces), SHARE / "worlds", folder)
        if os.environ.get("ROS_DISTRO") == "humble":
            gazebo_world.rename_for_fortress(world)
        traffic = list(gazebo_world.moving_actors(scene))
        if traffic:
            director = OpaqueFunction(function=lambda inner: [launching.node(inner, "gazebo_traffic_adapter", road)])
            actions.append(GroupAction([director], launch_configurations={"namespace": namespaces[first]}))
    stamped = launching.is_on(context, "stamped")
    bridge = gazebo_bridge.write_bridge(Path(given["bridge"]).expanduser(), namespaces, traffic, folder, stamped)

    # ros_gz_sim hands gz_args to a shell. Without `exec`, the launch's signals would end only that shell.
    gz_args = shlex.join(["-r", *([] if launching.is_on(context, "gui") else ["-s"]), str(Path(world).expanduser())])
    gazebo = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(simulator)),
        launch_arguments={"gz_args": gz_args, "on_exit_shutdown": "true"}.items(),
    )
    actions += [
        GroupAction([gazebo], launch_configurations={"launch-prefix": "exec"}),
        Node(
            package="ros_gz_bridge",
            executable="parameter_bridge",
            parameters=[{"config_file": str(bridge)}],
            output="screen",
            on_exit=Shutdown(reason="the bridge has ended"),
        ),
    ]
    for car, namespace in namespaces.items():
        # RViz and the recorder watch the first car.
        own = {"namespace": namespace, **({} if car == first else {"rviz": "false", "record": ""})}
        actions.append(GroupAction([OpaqueFunction(function=_car, args=[car])], launch_configurations=own))
    return actions


def _refuse_another_vehicle(context: LaunchContext) -> None:
    wheelbase = launching.vehicle(context).wheelbase
    if wheelbase != gazebo_world.CAR_WHEELBASE:
        raise ValueError(
            f"vehicle.wheelbase is {wheelbase:g} m, but the shipped car's is {gazebo_world.CAR_WHEELBASE:g} m; "
            "for another vehicle, give a world that holds it with world:=FILE"
        )


def _car(context: LaunchContext, model: str) -> list[Any]:
    is_our_world = not context.launch_configurations["world"]
    return [
        *launching.twist_actions(context, True, "gazebo_adapter", model=model, all_models_report=is_our_world),
        *launching.follower_actions(context, use_sim_time=True),
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = {
        "world": ("", "A world file of your own. Otherwise one is built around the road, by default the demo's."),
        "gui": ("true", "Open Gazebo's window."),
        "cars": ("ego", "The models to drive, with commas between. Each of several gets a namespace of its name."),
        "bridge": (str(SHARE / "config" / "gazebo_bridge.yaml"), "The ros_gz_bridge file."),
        "odom": ("odom", "The topic to use for odom."),
        "cmd_vel": ("cmd_vel", "The topic to use for cmd_vel, such as a steering controller's reference."),
        "stamped": ("false", "Send TwistStamped, as ros2_control takes, instead of Twist."),
    }
    return LaunchDescription(
        [
            *launching.declared(arguments),
            *launching.follower_arguments("gazebo"),
            *launching.road_arguments(),
            OpaqueFunction(function=_actions),
        ]
    )
