"""CARLA's ROS bridge, a vehicle, its route, the adapter and the follower, against a running CARLA server."""

from typing import Any

from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource

from launch import LaunchContext, LaunchDescription
from spline_follower.ros import launching
from spline_follower.ros.adapters.carla_control import SETTINGS
from spline_follower.runtime.sensors import GROUND_TRUTH


def _include(package: str, file: str = "", **arguments: str) -> GroupAction:
    """In a group, because the bridge's files give one name different defaults."""
    share = launching.optional_package(package, "source the workspace of CARLA's ROS bridge")
    source = PythonLaunchDescriptionSource(str(share / f"{file or package}.launch.py"))
    return GroupAction([IncludeLaunchDescription(source, launch_arguments=arguments.items())])


def _actions(context: LaunchContext) -> list[Any]:
    given, actions = context.launch_configurations, []
    role, interface = given["role_name"], given["interface"]
    server = {name: given[name] for name in ("host", "port", "timeout")}
    if given["start"] == "all":
        actions.append(_include("carla_ros_bridge", town=given["town"], **server))
        actions.append(_include("carla_spawn_objects", "carla_example_ego_vehicle", role_name=role))
    if given["start"] != "none" and not given["road"]:
        actions.append(_include("carla_waypoint_publisher", role_name=role, **server))
    if given["start"] != "none" and interface == "ackermann":
        actions.append(_include("carla_ackermann_control", role_name=role))

    chosen = launching.tuning(context)
    launching.set_over_preset(context, {**SETTINGS[interface], **GROUND_TRUTH})
    given["odom"] = f"/carla/{role}/odometry"
    adapter = {
        **chosen,
        "use_sim_time": True,
        "role_name": role,
        "interface": interface,
        "bumps": given["bumps"],
        "waypoints": not given["road"],
        "lane_change_length": float(given["lane_change_length"]),
    }
    return [
        *actions,
        launching.node(context, "carla_adapter", adapter),
        *launching.map_actions(context, use_sim_time=True, lights=False),
        *launching.follower_actions(context, use_sim_time=True, own_arguments=["timeout"]),
    ]


def generate_launch_description() -> LaunchDescription:
    about_start = (
        "Which of the bridge's nodes to start: all; helpers, this vehicle's waypoint publisher and Ackermann "
        "controller, beside a bridge that is running; or none."
    )
    arguments = {
        "role_name": ("ego_vehicle", "The role name of the vehicle to drive."),
        "bumps": ("", "A YAML list of speed bumps, which CARLA does not report."),
        "lane_change_length": ("30", "Metres that a change of lane is spread over."),
        "host": ("localhost", "The CARLA server."),
        "port": ("2000", "Its port."),
        "timeout": ("10", "Seconds to wait for it."),
        "town": ("Town01", "The map to load."),
    }
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "start", default_value="all", choices=["all", "helpers", "none"], description=about_start
            ),
            DeclareLaunchArgument(
                "interface", default_value="pedals", choices=list(SETTINGS), description="The bridge's input."
            ),
            *launching.declared(arguments),
            *launching.follower_arguments("carla"),
            *launching.road_arguments(),
            OpaqueFunction(function=_actions),
        ]
    )
