"""Latitudes and longitudes as metres east and north."""

import numpy as np

from ...road.errors import RoadError
from ...wording import counted
from .waypoints import Remarks, Waypoints

_MAX_DISTANCE = 1e6  # m from the origin, at which the projection stretches lengths by over 1%


def project(roads: list[Waypoints], origin: str | None, remarks: Remarks) -> None:
    """Turn the points of these roads into metres, in place. Of a collection, those too far away are taken out."""
    import pyproj

    for road in roads:
        _refuse(road, ~(np.abs(road.points[:, :2]) <= [360, 90]).all(axis=1), "is no place on earth")
    if origin and origin.strip().upper().startswith("EPSG:"):
        try:
            plane = pyproj.CRS(origin)
        except pyproj.exceptions.CRSError:
            raise RoadError(f"--origin {origin} is no known projection") from None
        if not plane.is_projected or plane.axis_info[0].unit_name != "metre":
            raise RoadError(f"--origin {origin} is no projection in metres")
        farthest = np.inf
        remarks.note(f"x is east and y north in {plane.name}.")
    else:
        latitude, longitude = parsed_origin(origin) if origin else roads[0].points[0, 1::-1]
        plane, farthest = pyproj.CRS(proj="tmerc", lat_0=latitude, lon_0=longitude, datum="WGS84"), _MAX_DISTANCE
        source = "" if origin else " (the first point; --origin LAT,LON sets another)"
        remarks.note(f"x is east and y north of the origin {latitude:.8f},{longitude:.8f}{source}.")
    transformer = pyproj.Transformer.from_crs("EPSG:4326", plane, always_xy=True)
    too_far, given = f"over {_MAX_DISTANCE / 1000:,.0f} km from the origin", len(roads)
    for road in list(roads):
        flat = np.column_stack(transformer.transform(road.points[:, 0], road.points[:, 1]))
        beyond = ~(np.hypot(*flat.T) < farthest)
        if beyond.any() and road.optional and len(roads) > 1:
            roads.remove(road)
            continue
        _refuse(road, beyond, f"lies {too_far}")
        road.points[:, :2] = flat
    if len(roads) < given:
        remarks.warn(f"Left out {counted(given - len(roads), 'track')}, {too_far}; --origin LAT,LON chooses the area.")


def parsed_origin(origin: str) -> tuple[float, float]:
    try:
        latitude, longitude = map(float, origin.replace(",", " ").split())
        if abs(latitude) <= 90 and abs(longitude) <= 360:
            return latitude, longitude
    except ValueError:
        pass
    raise RoadError(f"--origin takes degrees, as in 48.137,11.575, or a projection such as EPSG:32633; not {origin!r}")


def _refuse(road: Waypoints, faulty: np.ndarray, cause: str) -> None:
    if faulty.any():
        point = int(np.argmax(faulty))
        longitude, latitude = road.points[point, :2]
        raise RoadError(f"{road.place_of(point)}: latitude {latitude:.9g}, longitude {longitude:.9g} {cause}")
