"""What a reader may be told about a road file. Nothing here imports numpy."""

import math
from dataclasses import dataclass, field
from typing import Any

from ...road.via import read_places

LENGTH_UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0, "ft": 0.3048}
SPEED_UNITS = {"m/s": 1.0, "km/h": 1 / 3.6, "mph": 0.44704, "knots": 1852 / 3600, "cm/s": 0.01}


def _option(default: Any, metavar: str, description: str) -> Any:
    return field(default=default, metadata={"metavar": metavar, "help": description})


@dataclass(frozen=True)
class Options:
    """The keywords of `load_roads`. Each is also a flag of the command line, as in --speed-unit."""

    route: Any = field(  # text or rows, which become a tuple of `Via`
        default=None, metadata={"metavar": "X,Y;X,Y", "help": "the places to drive through on a map, in order"}
    )
    columns: str | None = _option(
        None, "LIST", "what a table's columns hold: in order, as in x,y,_,speed, or by name, as in x=East,y=North"
    )
    unit: str | None = _option(None, "UNIT", f"unit of x, y and z: {', '.join(LENGTH_UNITS)}")
    speed_unit: str | None = _option(None, "UNIT", f"unit of the speed column: {', '.join(SPEED_UNITS)}")
    ignore_speeds: bool = _option(False, "", "leave the file's own speeds unused")
    ignore_headings: bool = _option(False, "", "drive forward, whichever way the file's headings point")
    scale: float = _option(1.0, "FACTOR", "multiply the road's size, as in 0.1 for a 1:10 car")
    left_handed: bool = _option(False, "", "y points right, as in Unreal and CARLA's own coordinates")
    reverse: bool = _option(False, "", "drive from the last point to the first")
    closed: bool | None = _option(None, "", "the road is a loop, or has two ends (default: found from its points)")
    origin: str | None = _option(
        None, "LAT,LON", "where x = y = 0 for latitudes and longitudes, or a projection such as EPSG:32633"
    )
    noise: float | None = _option(
        None, "METRES", "scatter of the points, to be smoothed away; 0 passes through each (default: measured)"
    )
    topic: str | None = _option(None, "TOPIC", "the odometry, pose or path topic of a bag that holds the road")

    def __post_init__(self) -> None:
        if self.route is not None:
            object.__setattr__(self, "route", read_places(self.route))
        for name, unit, known in (("unit", self.unit, LENGTH_UNITS), ("speed_unit", self.speed_unit, SPEED_UNITS)):
            if unit is not None and unit not in known:
                raise ValueError(f"{name} must be one of {', '.join(known)}, not {unit!r}")
        if not 0 < self.scale < math.inf:
            raise ValueError(f"scale must be a number above 0, not {self.scale:g}")
        if self.noise is not None and not 0 <= self.noise < math.inf:
            raise ValueError(f"noise must be 0 m or more, not {self.noise:g}")
