"""Plays a bag into the live follower on simulated time, in a namespace of its own, so that no vehicle hears it."""

from typing import Any

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown

from launch import LaunchContext, LaunchDescription
from spline_follower.ros import launching
from spline_follower.ros.bag_player import plan_playing
from spline_follower.runtime.sensors import ROLES


def _actions(context: LaunchContext) -> list[Any]:
    given = context.launch_configurations
    named = {role: given[f"bag_{role}"] for role in ROLES}
    playing = plan_playing(given["bag"], given["namespace"], named, float(given["rate"]), with_road=not given["road"])
    launching.set_over_preset(context, playing.parameters)
    player = ExecuteProcess(cmd=playing.command, output="screen", on_exit=Shutdown(reason="the bag has ended"))
    return [*launching.follower_actions(context, use_sim_time=True, own_arguments=["rate"], open_loop=True), player]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A bag folder, or a bare .mcap or .db3 file."),
            DeclareLaunchArgument("rate", default_value="1", description="Times real time."),
            DeclareLaunchArgument("namespace", default_value="replay", description="Of the node and all it hears."),
            *(
                DeclareLaunchArgument(f"bag_{role}", default_value="", description=f"The bag's topic for {role}.")
                for role in ROLES
            ),
            *(argument for argument in launching.follower_arguments() if argument.name != "namespace"),
            *launching.road_arguments(),
            OpaqueFunction(function=_actions),
        ]
    )
