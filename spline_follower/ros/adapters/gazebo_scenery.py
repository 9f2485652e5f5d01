"""What a Gazebo world only shows: asphalt, markings, kerbs and trees, as triangles of a few colours."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from ...road.spline import Road

LANE = 3.5  # m. The road's line is the middle of the right one of two lanes.
MAX_TREES = 1500
COLOURS = {
    "asphalt": "0.2 0.2 0.22",
    "markings": "0.95 0.95 0.92",
    "kerbs": "0.85 0.1 0.08",
    "trunks": "0.35 0.22 0.12",
    "leaves": "0.13 0.38 0.16",
}


def write_scenery(roads: Sequence[Road], folder: Path) -> dict[Path, str]:
    """Write a mesh for each colour, and give the files with their colours."""
    parts: dict[str, list[np.ndarray]] = {}
    for name, triangles in [*(part for road in roads for part in _surface(road)), *_trees(roads)]:
        if len(triangles):
            parts.setdefault(name, []).append(triangles)
    for name, pieces in parts.items():
        _write_stl(np.concatenate(pieces), folder / f"{name}.stl")
    return {folder / f"{name}.stl": COLOURS[name] for name in parts}


def _surface(road: Road) -> Iterator[tuple[str, np.ndarray]]:
    rows = np.linspace(0, len(road.x) - 1, round(road.length) + 2).round().astype(int)
    metre, bend = np.arange(len(rows) - 1), np.abs(road.curvature[rows[:-1]]) > 1 / 80

    def strip(right: float, left: float, height: float) -> np.ndarray:
        """Two triangles for each metre, between two offsets."""
        x, y, heading = road.x[rows], road.y[rows], road.heading[rows]
        a, b = (
            np.c_[x - side * np.sin(heading), y + side * np.cos(heading), np.full(len(x), height)]
            for side in (right, left)
        )
        return np.stack([a[:-1], a[1:], b[1:], a[:-1], b[1:], b[:-1]], axis=1)

    right, left = -LANE / 2, 1.5 * LANE
    yield "asphalt", strip(right - 0.4, left + 0.4, 0.0)
    yield "markings", strip(LANE / 2 - 0.07, LANE / 2 + 0.07, 0.01)[metre % 8 < 3]
    for edge, outside in ((right, right - 0.7), (left, left + 0.7)):
        yield "markings", strip(edge - 0.07, edge + 0.07, 0.01)
        kerb = strip(outside - 0.3, outside + 0.3, 0.01)
        yield "markings", kerb[bend & (metre % 2 == 0)]
        yield "kerbs", kerb[bend & (metre % 2 == 1)]


def _trees(roads: Sequence[Road]) -> Iterator[tuple[str, np.ndarray]]:
    line = np.concatenate([np.c_[road.x, road.y] for road in roads])
    random = np.random.default_rng(0)
    count = min(round(sum(road.length for road in roads) / 2), MAX_TREES)
    places = random.choice(line, count) + random.normal(0, 28, (count, 2))
    places = places[KDTree(line).query(places)[0] > 3.5 * LANE]
    feet, sizes = np.c_[places, np.full(len(places), -0.05)], random.uniform(0.7, 1.3, len(places))
    cones = ("trunks", 0.3, 0, 5), ("leaves", 2.2, 1.2, 5), ("leaves", 1.7, 3, 6.4), ("leaves", 1.15, 4.7, 7.6)
    angles = np.linspace(0, 2 * np.pi, 9)
    for name, radius, bottom, top in cones:
        rim = np.c_[radius * np.cos(angles), radius * np.sin(angles), np.full(9, bottom)]
        cone = np.stack([rim[:-1], rim[1:], np.tile([0, 0, top], (8, 1))], axis=1)
        yield name, (feet[:, None, None] + sizes[:, None, None, None] * cone).reshape(-1, 3, 3)


def _write_stl(corners: np.ndarray, path: Path) -> None:
    triangles = corners.reshape(-1, 3, 3)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    faces = np.zeros(len(triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])
    faces["normal"] = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    faces["corners"] = triangles
    path.write_bytes(bytes(80) + len(faces).to_bytes(4, "little") + faces.tobytes())
