"""The follower, for a vehicle of your own, with the road publisher and the adapters as the arguments ask."""

from typing import Any

from launch.actions import OpaqueFunction

from launch import LaunchContext, LaunchDescription
from spline_follower.ros import launching


def _actions(context: LaunchContext) -> list[Any]:
    use_sim_time = launching.is_on(context, "use_sim_time")
    return [
        *launching.twist_actions(context, use_sim_time),
        *launching.map_actions(context, use_sim_time),
        *launching.follower_actions(context, use_sim_time),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *launching.follower_arguments(),
            *launching.vehicle_arguments(),
            *launching.road_arguments(),
            OpaqueFunction(function=_actions),
        ]
    )
