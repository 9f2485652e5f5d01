"""An OpenDRIVE map as both sides read it, and random trips through it."""

import math
import random
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

import sumo
import sumolib
from goals import OUT
from sumolib.geomhelper import positionAtShapeOffset

from spline_follower import DetectedObject
from spline_follower.io.road_files import Scene, load_map, scene_on_map
from spline_follower.road.via import Via

CAR = "passenger"
TRIP_LENGTH = 650.0  # m, at least
MIN_END_LANE = 20.0  # m; a trip starts and ends in the middle of a lane that is at least this long
CYCLE = 60  # s, of every light


class Light(NamedTuple):
    """One of SUMO's, as it governs a trip."""

    program: str
    link: int
    line: DetectedObject


class Trip(NamedTuple):
    lanes: list[Any]  # SUMO's, outside the junctions
    lights: list[Light]
    scene: Scene  # our own route through the middle of each of those lanes


class Town:
    def __init__(self, path: Path) -> None:
        self.name, self.network = path.stem, OUT / f"{path.stem}.net.xml"
        _convert(path, self.network)
        net = sumolib.net.readNet(str(self.network))
        self.streets = [edge for edge in net.getEdges() if edge.allows(CAR)]
        self.pavements = [edge for edge in net.getEdges() if edge.allows("pedestrian")]
        self._map = load_map(path)

    def trip(self, rng: random.Random) -> Trip:
        """It turns at random and passes no street twice. It changes no lane: the follower would not look first."""
        starts = [lane for edge in self.streets for lane in edge.getLanes() if lane.allows(CAR) and _is_long(lane)]
        while True:
            lanes, links = [rng.choice(starts)], []
            while onward := [link for link in lanes[-1].getOutgoing() if _is_new(link.getToLane(), lanes)]:
                links.append(rng.choice(onward))
                lanes.append(links[-1].getToLane())
                if _is_long(lanes[-1]) and sum(lane.getLength() for lane in lanes[1:-1]) > TRIP_LENGTH / 2:
                    scene = scene_on_map(self._map, [_place(lane, 0.5) for lane in lanes if _is_long(lane)])
                    if scene.roads[0].length >= TRIP_LENGTH:
                        lights = [_light(link, number) for number, link in enumerate(links) if link.getTLSID()]
                        return Trip(lanes, lights, scene)


def _convert(path: Path, network: Path) -> None:
    home = Path(sumo.SUMO_HOME)
    types = ",".join(str(home / "data/typemap" / f"opendriveNetconvert{kind}.typ.xml") for kind in ("", "Pedestrians"))
    network.parent.mkdir(parents=True, exist_ok=True)
    switches = [
        "--offset.disable-normalization",  # the map's own frame
        "--opendrive.internal-shapes",  # and its own lanes through the junctions
        "--opendrive.ignore-misplaced-signals",
        "--geometry.remove",  # or a corner of Town01 is cut by 3 m
        "--no-turnarounds",
        "--opendrive.import-all-lanes",  # these three are for walkers
        "--crossings.guess",
        "--walkingareas",
        "--no-warnings",
    ]
    files = ["--opendrive-files", path, "--type-files", types, "--output-file", network]
    command = [home / "bin/netconvert", *files, *switches, "--tls.cycle.time", str(CYCLE)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def _is_long(lane: Any) -> bool:
    return bool(lane.getLength() >= MIN_END_LANE)


def _is_new(lane: Any, passed: list[Any]) -> bool:
    return lane.allows(CAR) and all(lane.getEdge() is not other.getEdge() for other in passed)


def _place(lane: Any, share: float) -> Via:
    shape = lane.getShape()
    offset = share * sumolib.geomhelper.polyLength(shape)
    (x0, y0), (x, y) = positionAtShapeOffset(shape, max(offset - 0.5, 0)), positionAtShapeOffset(shape, offset)
    return Via(x, y, yaw=math.atan2(y - y0, x - x0))


def _light(link: Any, number: int) -> Light:
    """SUMO's stop line is the end of the lane before the junction."""
    x, y, _, yaw = _place(link.getFromLane(), 1.0)
    line = DetectedObject(-1 - number, "RedLight", x, y, yaw, length=0.3, width=link.getFromLane().getWidth())
    return Light(link.getTLSID(), link.getTLLinkIndex(), line)
