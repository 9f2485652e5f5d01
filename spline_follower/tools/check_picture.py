"""The picture of `spline-follower check`."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from ..io.road_files import Scene
from ..parameters import Vehicle
from ..road.drivable import full_lock, tight_bends
from ..road.spline import Road
from .map_plots import draw_lanes, draw_marks
from .marks import marks_of
from .plots import BLUE, FAINT, GREEN, INK, RED, drawing, save_picture


def write_picture(scene: Scene, vehicle: Vehicle, title: str, path: Path) -> None:
    """The roads from above, on their map or among their given points, and their curvature against full lock."""
    with drawing(10, 9) as figure:
        if scene.roads:
            above, along = figure.subplots(2, 1, gridspec_kw={"height_ratios": (3, 1)})
            _draw_curvature(along, scene.roads, vehicle)
        else:
            above = figure.add_subplot()
        if scene.lane_map:
            draw_lanes(above, scene.lane_map)
            draw_marks(above, [] if scene.roads else scene.lane_map.features, size=4)
        for road in scene.roads:
            if not scene.lane_map:
                given = road.points[:: len(road.points) // 20_000 + 1]
                above.plot(given[:, 0], given[:, 1], ".", color=INK, markersize=2.5, alpha=0.5, label="given points")
            _draw_road(above, road, vehicle)
        draw_marks(above, marks_of(scene.roads, scene.actors))
        handles, labels = above.get_legend_handles_labels()
        legend = dict(zip(labels, handles, strict=True))
        above.legend(legend.values(), legend, loc="lower right", bbox_to_anchor=(1, 1), ncol=9, columnspacing=1)
        above.set(xlabel="x (m)", ylabel="y (m)")
        above.set_aspect("equal", "datalim")
        save_picture(figure, title, path)


def _rows(road: Road) -> slice:
    return slice(None, None, len(road.x) // 50_000 + 1)


def _colour(road: Road) -> str:
    return BLUE if road.use_for_autopilot else FAINT


def _draw_road(axes: Axes, road: Road, vehicle: Vehicle) -> None:
    axes.plot(road.x[_rows(road)], road.y[_rows(road)], color=_colour(road), linewidth=1.6, label="road")
    arrow = 3, 0, np.degrees(road.heading[0]) - 90
    axes.plot(road.x[0], road.y[0], marker=arrow, color=GREEN, label="start", markersize=10, linestyle="")
    bends = [bend.station for bend in tight_bends(road, vehicle)]
    gaps = [station + length / 2 for station, length in road.gaps]
    cusps = [leg.start for leg in road.legs[1:]]
    for stations, marker, colour, label in (
        (bends, "o", RED, "too tight"),
        (gaps, "x", RED, "gap"),
        (cusps, "D", INK, "cusp"),
    ):
        if stations:
            x, y = np.array([road.pose(station)[:2] for station in stations]).T
            axes.plot(x, y, marker, color=colour, fillstyle="none", markersize=9, label=label)


def _draw_curvature(axes: Axes, roads: list[Road], vehicle: Vehicle) -> None:
    for road in roads:
        axes.plot(road.stations[_rows(road)], road.curvature[_rows(road)], color=_colour(road))
    lock = full_lock(vehicle)
    axes.axhline(lock, color=RED, linestyle="--", label="full lock")
    axes.axhline(-lock, color=RED, linestyle="--")
    axes.set(xlabel="station (m)", ylabel="curvature (1/m)")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1))
