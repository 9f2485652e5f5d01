"""The pieces that the launch files share. An argument left empty is not passed on, so the node's default holds."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import yaml
from ament_index_python.packages import PackageNotFoundError, get_package_share_path
from launch.actions import DeclareLaunchArgument, ExecuteProcess, LogInfo, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext

from ..io.bag_messages import UNUSED
from ..io.parameter_files import PRESETS, for_ros, load_parameters, parse_setting, read_parameter_file
from ..io.road_files import is_map
from ..io.road_files.options import Options
from ..parameters import DECLARATIONS, Vehicle
from ..runtime.sensors import SENSORS
from .bag_recorder import record_command

PACKAGE = "spline_follower"
# Launch argument and topic. `road` itself names a file.
TOPICS = {
    "odom": "odom",
    "road_topic": "road",
    "path": "path",
    **{name: name for name in SENSORS},
    "drive": "drive",
    "pedals": "pedals",
    "applied": "applied",
}


def declared(arguments: Mapping[str, tuple[str, str]]) -> list[DeclareLaunchArgument]:
    """From each argument's default and description."""
    return [
        DeclareLaunchArgument(name, default_value=value, description=about)
        for name, (value, about) in arguments.items()
    ]


def follower_arguments(preset: str = "car") -> list[DeclareLaunchArgument]:
    about_config = "A parameter file. It wins over the preset; NAME:=VALUE, as in speed.max_speed:=10, over both."
    return [
        DeclareLaunchArgument(
            "preset", default_value=preset, choices=list(PRESETS), description="The kind of vehicle."
        ),
        DeclareLaunchArgument("config", default_value="", description=about_config),
        DeclareLaunchArgument("namespace", default_value="", description="The namespace of the nodes."),
        DeclareLaunchArgument("rviz", default_value="false", description="Open RViz."),
        DeclareLaunchArgument("record", default_value="", description="A new folder for a bag that replay can run."),
    ]


def vehicle_arguments(cmd_vel: str = "", stamped: bool = False) -> list[DeclareLaunchArgument]:
    """For a vehicle of the user's own."""
    return declared(
        {
            "use_sim_time": ("false", "Run on /clock."),
            **{name: (topic, f"The topic to use for {topic}.") for name, topic in TOPICS.items()},
            **{
                name: ("", f"The topic to use for {name}, which is then required; or '{UNUSED}' to ignore it.")
                for name in SENSORS
            },
            "cmd_vel": (cmd_vel, "A topic on which to send the commands as Twists too."),
            "stamped": (str(stamped).lower(), "Send TwistStamped, as ros2_control takes, instead of Twist."),
        }
    )


def road_arguments(road: str = "") -> list[DeclareLaunchArgument]:
    """`topic` is the reader's option for a bag, as on the command line."""
    return [
        DeclareLaunchArgument("road", default_value=road, description="A road file to publish, or 'demo'."),
        DeclareLaunchArgument("frame", default_value="map", description="The frame of the road file."),
        *(
            DeclareLaunchArgument(option.name, default_value="", description=option.metadata["help"])
            for option in fields(Options)
        ),
    ]


def optional_package(package: str, fix: str) -> Path:
    """The share folder of a package that rosdep does not bring."""
    try:
        return get_package_share_path(package)
    except PackageNotFoundError:
        raise RuntimeError(f"{package} is missing; {fix}") from None


def is_on(context: LaunchContext, name: str) -> bool:
    text = context.launch_configurations.get(name) or "false"
    if text.lower() not in ("true", "false", "1", "0"):
        raise ValueError(f"{name} must be true or false, not {text!r}")
    return text.lower() in ("true", "1")


def tuning(context: LaunchContext) -> dict[str, Any]:
    """The preset, the file, and each argument with a dot in its name.

    The file is read here, because ROS would pass over one written for another node name or namespace in silence.
    """
    given = context.launch_configurations
    values = {"preset": given["preset"]}
    if given["config"]:
        values |= read_parameter_file(Path(given["config"]).expanduser())
    return values | dict(parse_setting(f"{name}={text}") for name, text in given.items() if _is_tuning(name))


def vehicle(context: LaunchContext) -> Vehicle:
    settings = tuning(context)
    return load_parameters(settings.pop("preset"), settings=settings).vehicle


def set_over_preset(context: LaunchContext, values: Mapping[str, Any]) -> None:
    """Give parameters these values, unless the user's file or arguments do."""
    chosen = tuning(context)
    for name, value in values.items():
        if name not in chosen:
            context.launch_configurations[name] = ",".join(value) if isinstance(value, tuple) else str(value)


def _is_tuning(name: str) -> bool:
    """One misspelt half is still meant for us. A launch file that includes ours may have dotted names of its own."""
    group, dot, key = name.partition(".")
    return bool(dot) and any(known.startswith(f"{group}.") or known.endswith(f".{key}") for known in DECLARATIONS)


def road_parameters(context: LaunchContext) -> dict[str, Any]:
    given = context.launch_configurations
    values: dict[str, Any] = {"road": str(Path(given["road"]).expanduser()), "frame": given["frame"]}
    if given["road"] == "demo":
        values["scale"] = vehicle(context).scale
    for option in fields(Options):
        if text := given[option.name]:
            values[option.name] = text if option.type in (str | None, Any) else yaml.safe_load(text)
    return values


def _topics(context: LaunchContext, executable: str) -> dict[str, str]:
    """The topic in use for each of the follower's own names. That of an unused sensor joins no two nodes."""
    given = {usual: context.launch_configurations.get(name) or usual for name, usual in TOPICS.items()}
    return {usual: f"{UNUSED}/{executable}/{usual}" if topic == UNUSED else topic for usual, topic in given.items()}


def node(context: LaunchContext, executable: str, parameters: Mapping[str, Any], **options: Any) -> Node:
    """One of this package's nodes. The whole launch ends with it, so that nothing is left half running."""
    given = context.launch_configurations
    return Node(
        package=PACKAGE,
        executable=executable,
        namespace=given["namespace"] or None,
        parameters=[{name: _kept_as_is(value) for name, value in parameters.items()}],
        remappings=[(usual, topic) for usual, topic in _topics(context, executable).items() if topic != usual],
        output="screen",
        **{"on_exit": Shutdown(reason=f"{executable} has ended"), **options},
    )


def twist_actions(
    context: LaunchContext, use_sim_time: bool, executable: str = "twist_adapter", **more: Any
) -> list[Node]:
    """The adapter, if `cmd_vel` names a topic."""
    if not (topic := context.launch_configurations["cmd_vel"]):
        return []
    settings = {**tuning(context), "use_sim_time": use_sim_time, "stamped": is_on(context, "stamped"), **more}
    return [node(context, executable, settings, ros_arguments=["-r", f"cmd_vel:={topic}"])]


def map_actions(context: LaunchContext, use_sim_time: bool, lights: bool = True) -> list[Node]:
    """If the road is a map, the adapter for its signs and lights, which the follower then waits for."""
    given = context.launch_configurations
    if given["road"] in ("", "demo") or not is_map((road := road_parameters(context))["road"]):
        return []
    del road["frame"]
    given["map_objects"] = given.get("map_objects") or "map_objects"
    return [node(context, "map_adapter", {**tuning(context), **road, "use_sim_time": use_sim_time, "lights": lights})]


def follower_actions(
    context: LaunchContext, use_sim_time: bool, own_arguments: Iterable[str] = (), open_loop: bool = False
) -> list[Any]:
    """The follower and, as the arguments ask, the road publisher, the recorder and RViz.

    `own_arguments` are those of the launch file that share a name with the second half of a parameter's.
    """
    given = context.launch_configurations
    own: dict[str, Any] = {"use_sim_time": use_sim_time, "wait_for_recorder": bool(given["record"])}
    if open_loop:
        own["open_loop"] = True
    if named := [name for name in SENSORS if given.get(name, "") not in ("", UNUSED)]:
        own["required_sensors"] = ",".join(named)
    if any(SENSORS[name].watches for name in named):
        own["objects.required"] = True
    if is_on(context, "rviz"):
        own["debug.view_frame"] = True
    actions = [node(context, "follower", tuning(context) | own)]
    for name in DECLARATIONS:
        if (key := name.split(".")[1]) in given and key not in own_arguments:
            actions.append(LogInfo(msg=f"The follower does not read {key}:=; its parameter is {name}."))
    if given.get("road"):
        actions.append(node(context, "road_publisher", road_parameters(context)))
    if given["record"]:
        ours = "status", "status/learned", "settings", "inputs", *(f"inputs/{name}" for name in SENSORS)
        # `applied` has the type of `drive`, so replay could not tell the two apart. Its verdict is in the settings.
        wired = [topic for usual, topic in _topics(context, "follower").items() if usual != "applied"]
        topics = [*wired, *(f"{PACKAGE}/{topic}" for topic in ours)]
        outer = given.get("ros_namespace", "")
        space = given["namespace"] if given["namespace"].startswith("/") else f"{outer}/{given['namespace']}"
        full = [topic if topic.startswith("/") else f"{space.rstrip('/')}/{topic}" for topic in topics]
        actions.append(ExecuteProcess(cmd=record_command(given["record"], full), output="screen"))
    if is_on(context, "rviz"):
        optional_package("rviz2", "sudo apt install ros-$ROS_DISTRO-rviz2")
        view = str(get_package_share_path(PACKAGE) / "config" / "follower.rviz")
        actions.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=given["namespace"] or None,
                arguments=["-d", view, "-f", given.get("frame", "map")],
                parameters=[{"use_sim_time": use_sim_time}],
            )
        )
    return actions


def _kept_as_is(value: Any) -> Any:
    """launch_ros reads text as YAML, which would turn a file named 1 or a tag named yes into something else."""
    if isinstance(value, tuple):
        return ParameterValue(for_ros(value), value_type=list[str])
    return ParameterValue(value, value_type=str) if isinstance(value, str) else value
