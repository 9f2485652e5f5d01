"""The ROS nodes, and the only part of the package that imports ROS."""

import os
import signal
import sys


def exit_at_once_on_signals() -> None:
    """For the second or so of imports, until `node.run` takes over. Nothing has been sent yet, so no stop is due."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))


if sys.argv[:1] == ["-m"]:  # as it is only while `python -m` looks for one of our nodes
    exit_at_once_on_signals()
