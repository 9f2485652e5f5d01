"""What `ros2 topic echo` prints of odometry, poses, points, fixes or a path."""

import csv
import re

import numpy as np

from ...road.errors import RoadError
from ...wording import counted
from ..yaml_files import parse_yaml_documents
from .columns import by_title, places_points
from .source import Source
from .tables import ArrayTable, waypoints_of
from .waypoints import Contents

_CUT_PATH = "`ros2 topic echo` has cut this path short; add --full-length, or record a bag"
_STAMP = r"\d+,\d{1,9},(?:[A-Za-z/][\w/.-]*)?,"  # seconds, nanoseconds and frame
_SURE_STAMP = r"\d+,\d{6,9},(?:[A-Za-z/][\w/.-]*)?,.*,|\d+,\d+,/?(?:map|odom|world),"
_POSE_CELLS = 10  # of a PoseStamped
# The cells that matter, by the number of cells in a message's row.
_ODOMETRY = {"x": 4, "y": 5, "z": 6, "qx": 7, "qy": 8, "qz": 9, "qw": 10}
_POSE = {"x": 3, "y": 4, "z": 5, "qx": 6, "qy": 7, "qz": 8, "qw": 9}
_CELLS = {
    6: {"x": 3, "y": 4, "z": 5},  # PointStamped
    _POSE_CELLS: _POSE,
    11: _ODOMETRY,  # cut off after the pose
    18: {"latitude": 5, "longitude": 6, "altitude": 7},  # NavSatFix
    46: _POSE,  # PoseWithCovarianceStamped
    89: _ODOMETRY | {"twist.linear.x": 47, "twist.linear.y": 48},
}


def is_yaml(source: Source) -> bool:
    """Messages with `---` after each. A YAML file of one document may start with that, but not end with it."""
    return source.has_line(r"(header|pose|position|x): *.*\n") and source.has_line(r"[ \w-]+:? .*\n--- *$")


def read_yaml(source: Source) -> Contents:
    # Warnings may stand before and between the messages, and Ctrl-C cuts the last one short.
    whole = source.text.rpartition("\n---")[0]
    whole = re.sub(r"covariance:\n(?: *- .*\n)+", "covariance:\n", whole + "\n")  # most of odometry's lines
    text = re.sub(r"(?m)^(?![\w]+:( .*)?$| |-)[^\n]*$|^WARNING.*", "", whole)
    messages = [each for each in parse_yaml_documents(text, source.path) if isinstance(each, dict)]
    if paths := [each["poses"] for each in messages if isinstance(each.get("poses"), list)]:
        messages = max(paths, key=len)
        if "..." in messages:
            raise RoadError(_CUT_PATH)
    table = ArrayTable.of_records(messages)
    if not places_points(by_title(table.titles)) and not source.options.columns:
        raise RoadError("this output of `ros2 topic echo` holds no positions; echo odometry, or record a bag")
    return Contents([waypoints_of(table, source)])


def is_csv(source: Source) -> bool:
    """Rows that start with a message's header, and have no titles above them."""
    # A table of whole x, whole y and a name starts alike, but never counts hundreds of thousands of nanoseconds.
    return source.starts_with(rf"(?:WARNING.*\n|Could not.*\n)*{_STAMP}") and source.has_line(_SURE_STAMP)


def read_csv(source: Source) -> Contents:
    lines = [line.rstrip(", ") for line in source.text.split("\n") if line.strip(", ")]
    rows = list(csv.reader(line for line in lines if re.match(_STAMP, line + ",")))
    longest = max(rows, key=len)
    if "..." in longest:
        raise RoadError(_CUT_PATH)
    if len(longest) > 2 * _POSE_CELLS and len(longest) % _POSE_CELLS == 3:  # a Path: its header, then each pose
        rows = [longest[start : start + _POSE_CELLS] for start in range(3, len(longest), _POSE_CELLS)]
    elif left_out := len(lines) - sum(len(row) == len(longest) for row in rows):
        source.remarks.warn(f"Left out {counted(left_out, 'line')} with no whole message.")
    width = max(map(len, rows))
    cells = _CELLS.get(width)
    if cells is None:
        raise RoadError(
            f"this output of `ros2 topic echo --csv` has {width} cells a row, "
            "which is not odometry, a pose, a point, a fix or a path; record a bag of the topic"
        )
    try:
        array = np.array([[row[at] for at in cells.values()] for row in rows if len(row) == width], dtype=float)
    except ValueError as error:
        raise RoadError(f"this output of `ros2 topic echo --csv` is damaged: {error}") from None
    return Contents([waypoints_of(ArrayTable(list(cells), array), source)])
