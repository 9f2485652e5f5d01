"""What the columns of a table hold when no title names x and y, judged by their numbers."""

from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from ...road.errors import RoadError
from .columns import Column, may_be_position
from .waypoints import Remarks

_MAX_COORDINATE = 1e8  # m; a larger number is a time since 1970, or its nanoseconds
_MAX_TIME = 1e19  # ns since 1970
_MAX_SKIPPED = 8  # columns before x
_UNIT_LENGTH = 0.01  # by which a rotation's rounded numbers may miss a norm of 1
_MAX_ROUNDING = 2e-4  # share by which the steps of an evenly sampled road differ
_REVERSAL = np.radians(120)


class Layout(NamedTuple):
    columns: dict[str, Column]
    note: str = ""
    warning: str = ""
    may_have_camera_axes: bool = False


def recognise_layout(sample: np.ndarray, titles: list[str]) -> Layout:
    """A known layout, or else the first two neighbouring columns that are not a row number, clock or rotation."""
    if not titles:
        whole_rows = sample[(np.abs(sample) < _MAX_TIME).all(axis=1)]
        for recognise in (_pose_matrices, _tum_trajectory, _f1tenth_log):
            if len(whole_rows) > 1 and (layout := recognise(whole_rows)):
                return layout
    return _first_position(sample, titles)


def in_level_axes(points: np.ndarray, remarks: Remarks) -> np.ndarray:
    """Visual odometry has x right, y down and z forward. A road shows that by being flat in y, and not in z."""
    x_span, y_span, z_span = np.ptp(points, axis=0)
    if z_span <= max(y_span, 0.3 * x_span):
        return points
    remarks.note("The poses are in camera axes (x right, y down, z forward), and are turned to x forward and y left.")
    return points[:, [2, 0, 1]] * [1, -1, -1]


def _numbered(**numbers: int) -> dict[str, Column]:
    return {role: Column(number, f"column {number + 1}") for role, number in numbers.items()}


def _pose_matrices(rows: np.ndarray) -> Layout | None:
    """KITTI's: a 3×4 or 4×4 matrix row by row, perhaps after a frame number or a time."""
    if rows.shape[1] not in (12, 13, 16, 17):
        return None
    first = rows.shape[1] % 4
    rotations = rows[:, first : first + 12].reshape(-1, 3, 4)[:, :, :3]
    if not _are_unit_vectors(rotations):
        return None
    columns = _numbered(x=first + 3, y=first + 7, z=first + 11)
    return Layout(columns, note="Each row is a pose matrix, as in KITTI.", may_have_camera_axes=True)


def _tum_trajectory(rows: np.ndarray) -> Layout | None:
    """Time, x, y, z and a quaternion."""
    if rows.shape[1] != 8 or not _are_unit_vectors(rows[:, 4:]) or not _never_falls(rows[:, 0]):
        return None
    if _are_unit_vectors(rows[:, 3:7]) and not _is_counter(rows[:, 0]):
        return None  # x, y, z and a quaternion, and one more column
    note = "Each row is a time, a position and a quaternion, as in TUM's format."
    return Layout(_numbered(x=1, y=2, z=3, qx=4, qy=5, qz=6, qw=7), note=note, may_have_camera_axes=True)


def _f1tenth_log(rows: np.ndarray) -> Layout | None:
    """The F1TENTH waypoint logger's x, y, yaw and speed in m/s."""
    if rows.shape[1] != 4 or not _is_heading(rows[:, 2], _path(rows, 0, 1)):
        return None
    speeds = rows[:, 3]
    if np.median(speeds) < 0.1 or (np.diff(speeds) > 0).all():  # a curvature, or a clock
        return None
    warning = "Column 4 is taken as a speed in m/s, as the F1TENTH logger writes it; --columns x,y leaves it unused."
    return Layout(_numbered(x=0, y=1, yaw=2) | {"speed": Column(3, "column 4", "m/s")}, warning=warning)


def _first_position(sample: np.ndarray, titles: list[str]) -> Layout:
    names = [title or f"column {number + 1}" for number, title in enumerate(titles + [""] * sample.shape[1])]
    numeric = [number for number, cells in enumerate(sample.T) if np.isfinite(cells).mean() >= 0.5]
    rows = sample[np.isfinite(sample[:, numeric]).all(axis=1)]
    usable = [
        number
        for number in numeric
        if may_be_position(names[number]) and np.abs(rows[:, number]).max(initial=0) < _MAX_COORDINATE
    ]
    if len(usable) < 2 or (titles and len(rows) > 2 and not np.ptp(rows[:, usable], axis=0).any()):
        held = f"; its titles are {', '.join(titles[:12])[:200]}" if titles else ""
        raise RoadError(f"no two columns hold x and y{held}. --columns names them, as in --columns _,x,y")

    x, y = _position_pair(rows, usable[: _MAX_SKIPPED + 2], numeric) if len(rows) > 2 else usable[:2]
    columns = {"x": Column(x, names[x]), "y": Column(y, names[y])}
    if not titles and y < numeric[-1] and _is_heading(rows[:, y + 1], _path(rows, x, y)):
        columns["yaw"] = Column(y + 1, names[y + 1], "rad")
    last = max(column.number for column in columns.values())
    if titles:
        warning = f"No title names x and y, so {names[x]!r} and {names[y]!r} are taken; --columns chooses others."
    elif x > numeric[0]:
        warning = (
            f"Column {numeric[0] + 1} looks like a row number, a clock or a rotation, so x and y are taken from "
            f"columns {x + 1} and {y + 1}, and no others are used; --columns chooses others."
        )
    elif last < numeric[-1]:
        several = f"Columns {last + 2} to {numeric[-1] + 1} have no names and are"
        which = f"Column {last + 2} has no name and is" if last + 1 == numeric[-1] else several
        warning = f"{which} left unused; for a height or a speed, add --columns x,y,z or --columns x,y,speed."
    else:
        warning = ""
    return Layout(columns, warning=warning)


def _position_pair(rows: np.ndarray, usable: list[int], numeric: list[int]) -> tuple[int, int]:
    pairs = list(pairwise(usable))
    for x, y in pairs:
        if any(_is_heading(rows[:, other], _path(rows, x, y)) for other in numeric if other not in (x, y)):
            return x, y
    if len(usable) >= 6 and _are_unit_vectors(rows[:, usable[:4]]):
        return pairs[4]  # a quaternion comes first
    rising = list(takewhile(lambda column: _never_falls(rows[:, column]), usable[:-2]))
    for index in reversed(range(len(rising))):
        if _stands_before_x(rows, *usable[index : index + 3]):
            return pairs[index + 1]
    return pairs[0]


def _stands_before_x(rows: np.ndarray, first: int, second: int, third: int) -> bool:
    """Whether a rising column only counts rows, time or distance, and the next two are the road.

    The x of a road that runs east rises steadily too. Where the numbers fit both readings, the user is asked.
    """
    counter, own, later = rows[:, first], _path(rows, first, second), _path(rows, second, third)
    if _is_noise(later) or not np.ptp(later.real):
        return False
    if not _is_counter(counter):  # an uneven clock gives itself away beside evenly spaced points
        return bool(np.ptp(later.imag)) and _unevenness(later) < min(0.1, _unevenness(own) / 2)
    if _unevenness(own) < _MAX_ROUNDING < _unevenness(counter) / 10:
        return False  # the second column makes up for each uneven step of the first
    if np.ptp(later.imag):
        # Next to a road, its own sideways and upward movement is small. Only an exact count rules that out.
        small = max(np.ptp(later.real), np.ptp(later.imag)) < 0.4 * np.ptp(counter)
        if not _doubles_back(later) and not (small and _unevenness(counter) > 0.01 and (counter % 1).any()):
            return True
    elif not (np.diff(later.real) * np.sign(later.real[-1] - later.real[0]) > 0).all():
        return False  # x, y and a constant
    raise RoadError(
        f"column {first + 1} rises steadily, so it may be x, or a row number or a clock; "
        f"add --columns x={first + 1},y={second + 1} or --columns x={second + 1},y={third + 1}"
    )


def _path(rows: np.ndarray, x: int, y: int) -> np.ndarray:
    return rows[:, x] + 1j * rows[:, y]


def _are_unit_vectors(vectors: np.ndarray) -> bool:
    return bool((np.abs(np.linalg.norm(vectors, axis=-1) - 1) < _UNIT_LENGTH).all())


def _never_falls(values: np.ndarray) -> bool:
    return bool(np.mean(np.diff(values) < 0) <= 0.01)


def _is_counter(values: np.ndarray) -> bool:
    """Whether the typical step is the same from start to end. Of a few rows, only 0, 1, 2 or 1, 2, 3 tells."""
    steps = np.diff(values)
    if len(steps) < 10:
        return values[0] in (0, 1) and bool((steps == 1).all())
    typical = [np.median(part) for part in np.array_split(steps, 5)]
    return bool(np.ptp(typical) <= 0.05 * max(typical))


def _unevenness(path: np.ndarray) -> float:
    """The spread of the step lengths, as a share of their mean."""
    steps = np.abs(np.diff(path))
    return float(np.std(steps) / (np.mean(steps) + 1e-12))


def _extent(path: np.ndarray) -> float:
    return float(np.hypot(np.ptp(path.real), np.ptp(path.imag)))


def _turns(path: np.ndarray) -> np.ndarray:
    legs = np.diff(path)
    return np.abs(np.angle(legs[1:] * legs[:-1].conj()))


def _is_noise(path: np.ndarray) -> bool:
    """Whether the points only scatter about one place."""
    return bool(np.median(np.abs(np.diff(path))) > 0.05 * _extent(path) and np.median(_turns(path)) > np.pi / 2)


def _coarse_rows(path: np.ndarray) -> list[int]:
    """Rows whose points are a hundredth of the extent apart, which hides standstills and noise."""
    rows, spacing = [0], _extent(path) / 100
    for row, point in enumerate(path.tolist()):
        if abs(point - path[rows[-1]]) > spacing:
            rows.append(row)
    return rows


def _doubles_back(path: np.ndarray) -> bool:
    return bool((_turns(path[_coarse_rows(path)]) > _REVERSAL).any())


def _is_heading(angles: np.ndarray, path: np.ndarray) -> bool:
    """Whether these angles, in radians, turn as the path does, forward or in reverse."""
    if len(path) < 10 or not np.abs(angles).max() <= 4 * np.pi or len(rows := _coarse_rows(path)) < 10:
        return False
    # Doubled, an angle is the same for both ways along a line.
    axes, stated = np.exp(2j * np.angle(np.diff(path[rows]))), np.exp(1j * angles[rows])
    error = np.mean(np.abs(np.angle((stated[1:] + stated[:-1]) ** 2 * axes.conj()))) / 2
    variation = np.mean(np.abs(np.angle(axes * np.conj(axes.sum())))) / 2
    return bool(error < min(0.3 * variation, 0.3) and variation > 0.01)
