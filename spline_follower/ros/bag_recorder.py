"""The `ros2 bag record` command line behind the launch files' `record:=` argument."""

import re
from collections.abc import Iterable
from pathlib import Path


def record_command(directory: str, topics: Iterable[str]) -> list[str]:
    """Records these topics, given by their full names, TF and the clock into a new bag folder."""
    folder = Path(directory).expanduser()
    if folder.exists():
        raise ValueError(f"{folder} exists already; record into a new folder")
    # Humble takes topics only by position, which Jazzy deprecates. Every distribution takes a regular expression.
    names = "|".join(re.escape("/" + topic.lstrip("/")) for topic in (*topics, "tf", "tf_static", "clock"))
    return ["ros2", "bag", "record", "--output", str(folder), "--regex", f"^({names})$"]
