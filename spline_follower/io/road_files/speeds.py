"""A table's speeds in m/s. A speed column is never dropped: if its unit is unclear, the slower reading is taken."""

import numpy as np

from .columns import Column
from .options import SPEED_UNITS, Options
from .source import Source

_CLOCK_TICKS = (1.0, 1e-3, 1e-6, 1e-9)  # s
_AGREEMENT = 0.06  # of a speed column with distance over time, as a share; mph and knots differ by 0.15
_INTERVALS = 200  # over which that is measured: long enough for noise, and short enough for bends
_METRES_A_DEGREE = 111_200.0


def speed_columns(columns: dict[str, Column], options: Options) -> dict[str, Column]:
    """The column of the speed or, failing that, those of the velocity's components."""
    roles = ("speed",) if "speed" in columns else ("vx", "vy") if "vx" in columns else ()
    return {} if options.ignore_speeds else {role: columns[role] for role in roles if role in columns}


def speeds_in_mps(
    columns: dict[str, Column],
    values: dict[str, np.ndarray],
    source: Source,
    measured: str | None = None,
    length_unit: str = "m",
) -> np.ndarray:
    """`measured` is the unit that the table's clock shows, if any. An empty cell gives 0, which sets no limit."""
    column, speeds = next(iter(columns.values())), np.nan_to_num(_magnitude(columns, values), posinf=np.inf)
    if unit := source.options.speed_unit or column.unit:
        source.remarks.note(f"Speeds are in {unit}.")
    elif unit := measured:
        source.remarks.note(f"Speeds are in {unit}, as distance over time shows.")
    else:
        unit = "cm/s" if length_unit == "cm" else "km/h"
        source.remarks.warn(
            f"{column.title!r} has no unit, so the slower reading is taken: {unit}. "
            "If it is in m/s, add --speed-unit m/s; --ignore-speeds leaves it unused."
        )
    return speeds * SPEED_UNITS[unit]


def measured_unit(sample: np.ndarray, columns: dict[str, Column], metres: float) -> str | None:
    """The unit in which the speeds agree with the positions and the clock. `metres` is the unit of x and y."""
    values = {role: sample[:, column.number] for role, column in columns.items() if column.number < sample.shape[1]}
    velocities = speed_columns(columns, Options())
    if not values.keys() >= columns.keys():
        return None
    if "lat" in values:
        places = _METRES_A_DEGREE * (values["lon"] * np.cos(np.radians(np.nanmean(values["lat"]))) + 1j * values["lat"])
    else:
        places = metres * (values["x"] + 1j * values["y"])
    speeds = _magnitude(velocities, values)
    rows = np.flatnonzero(np.isfinite(places + speeds + values["time"]))
    rows = rows[:: len(rows) // _INTERVALS + 1]
    stated = (speeds[rows][1:] + speeds[rows][:-1]) / 2 * np.diff(values["time"][rows])
    if not (moving := stated > 0).any():
        return None
    ratio = np.median(np.abs(np.diff(places[rows]))[moving] / stated[moving])
    for unit, factor in SPEED_UNITS.items():
        if any(abs(ratio / (factor * tick) - 1) < _AGREEMENT for tick in _CLOCK_TICKS):
            return unit
    return None


def _magnitude(columns: dict[str, Column], values: dict[str, np.ndarray]) -> np.ndarray:
    return values["speed"] if "speed" in columns else np.hypot(values["vx"], values["vy"] if "vy" in columns else 0)
