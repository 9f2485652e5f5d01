"""Node processes for demos, tests and benchmarks, kept away from any real vehicle. Imports no ROS."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, Any

import yaml

from spline_follower.io.parameter_files import for_ros


@contextmanager
def private_domain() -> Iterator[dict[str, str]]:
    """Environment variables for a ROS domain on this machine alone, which nothing else of ours is using."""
    with socket.socket(socket.AF_UNIX) as claim:
        # Low numbers are left to people; above 101, DDS ports collide with Linux's ephemeral ones.
        for domain in range(101, 50, -1):
            if str(domain) == os.environ.get("ROS_DOMAIN_ID"):
                continue
            try:
                claim.bind(f"\0spline_follower.domain.{domain}")
            except OSError:
                continue
            confined = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
            if os.environ.get("ROS_DISTRO") == "humble":
                confined = {"ROS_LOCALHOST_ONLY": "1"}
            yield {"ROS_DOMAIN_ID": str(domain), "ROS_DISCOVERY_SERVER": "", **confined}
            return
    raise OSError("every ROS domain from 51 to 101 is in use by another demo or test")


def node_command(
    module: str, parameters: Mapping[str, Any] | None = None, arguments: Sequence[str] = (), namespace: str = ""
) -> list[str]:
    """The command line of a module of `spline_follower.ros`. `arguments` are more ROS arguments, such as remappings."""
    command = [sys.executable, "-m", f"spline_follower.ros.{module}", "--ros-args", *arguments]
    if namespace:
        command += ["-r", f"__ns:=/{namespace.strip('/')}"]
    for name, value in (parameters or {}).items():
        command += ["-p", f"{name}:={_literal(value)}"]
    return command


def _literal(value: Any) -> str:
    """A value as ROS reads it from a command line, where unquoted text might be taken for a number."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, for_ros(tuple(value))))}]"
    if isinstance(value, bool | int | float):
        return str(value).lower()
    return yaml.safe_dump(str(value), default_style='"', allow_unicode=True, width=sys.maxsize).strip()


@contextmanager
def running(
    command: Sequence[str], log: IO[Any] | None = None, environment: Mapping[str, str] | None = None
) -> Iterator["subprocess.Popen[bytes]"]:
    """A process that is interrupted at the end of the block, and killed if that does not end it."""
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
