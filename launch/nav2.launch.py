"""The follower in the place of Nav2's controller server. With `nav2_params`, also Nav2's planner and navigator."""

import os
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_path
from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from spline_follower.ros import launching

CONFIG = get_package_share_path(launching.PACKAGE) / "config"
SERVERS = {"planner_server": "nav2_planner", "bt_navigator": "nav2_bt_navigator"}
INSTALL = "sudo apt install ros-$ROS_DISTRO-navigation2"


def _actions(context: LaunchContext) -> list[Any]:
    launching.optional_package("nav2_msgs", INSTALL)
    use_sim_time = launching.is_on(context, "use_sim_time")
    return [
        *launching.twist_actions(context, use_sim_time, quiet_at_rest=True),
        *launching.follower_actions(context, use_sim_time),
        *(_nav2(context, use_sim_time) if context.launch_configurations["nav2_params"] else ()),
    ]


def _nav2(context: LaunchContext, use_sim_time: bool) -> list[Node]:
    given = context.launch_configurations
    users = Path(given["nav2_params"]).expanduser()
    if not users.is_file():
        raise ValueError(f"nav2_params must be your Nav2 parameter file, and there is no file {users}")
    ours = {
        "use_sim_time": use_sim_time,
        "default_nav_to_pose_bt_xml": str(CONFIG / "nav2_to_pose.xml"),
        "default_nav_through_poses_bt_xml": str(CONFIG / "nav2_through_poses.xml"),
    }
    common = {"namespace": given["namespace"] or None, "output": "screen"}
    nodes = []
    for name, package in SERVERS.items():
        launching.optional_package(package, INSTALL)
        # The planner is given no name, which its costmap node would take too.
        nodes.append(Node(package=package, executable=name, parameters=[users, CONFIG / "nav2.yaml", ours], **common))
    managed = {"use_sim_time": use_sim_time, "autostart": True, "node_names": list(SERVERS)}
    manager = {"package": "nav2_lifecycle_manager", "executable": "lifecycle_manager"}
    return [*nodes, Node(**manager, name="lifecycle_manager_navigation", parameters=[managed], **common)]


def generate_launch_description() -> LaunchDescription:
    stamped = os.environ.get("ROS_DISTRO") not in ("humble", "jazzy")  # as Nav2's own commands are
    about = "Your Nav2 parameter file, to start its planner and navigator with. Otherwise they are yours to start."
    return LaunchDescription(
        [
            *launching.follower_arguments(),
            *launching.vehicle_arguments(cmd_vel="cmd_vel", stamped=stamped),
            *launching.declared({"nav2_params": ("", about)}),
            OpaqueFunction(function=_actions),
        ]
    )
