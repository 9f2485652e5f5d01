"""The follower driving the built-in vehicle, on simulated time."""

from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction

from launch import LaunchContext, LaunchDescription
from spline_follower.ros import launching
from spline_follower.runtime.sensors import GROUND_TRUTH


def _actions(context: LaunchContext) -> list[Any]:
    given = context.launch_configurations
    launching.set_over_preset(context, GROUND_TRUTH)
    vehicle = {
        **launching.tuning(context),
        **launching.road_parameters(context),
        "interface": given["interface"],
        "real_time_factor": float(given["real_time_factor"]),
    }
    return [launching.node(context, "vehicle", vehicle), *launching.follower_actions(context, use_sim_time=True)]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *launching.follower_arguments(),
            DeclareLaunchArgument(
                "interface", default_value="ackermann", choices=["ackermann", "pedals"], description="What is obeyed."
            ),
            DeclareLaunchArgument("real_time_factor", default_value="1", description="0 is as fast as possible."),
            *launching.road_arguments("demo"),
            OpaqueFunction(function=_actions),
        ]
    )
