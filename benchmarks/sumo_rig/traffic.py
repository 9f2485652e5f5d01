"""SUMO's simulation, in our units and axes. Its positions are front bumpers, and its angles are compass degrees."""

import math
import random
from typing import Any

import libsumo

from spline_follower import DetectedObject
from spline_follower.parameters import Vehicle

from .town import Town, Trip

STEP = 0.1  # s
CARS, WALKERS = 50, 40
WARM_UP = 60.0  # s before our car enters, and a random share of as much again
MAX_WAIT = 120.0  # s for room to enter; SUMO's traffic can jam by itself
QUEUE_GAP = 3.0  # m more than SUMO's own cars leave
EGO = "ego"
_TAGS = {"r": "RedLight", "u": "RedLight", "y": "AmberLight", "Y": "AmberLight"}


class Traffic:
    """libsumo holds one simulation in a process. Our car has just entered it, at rest, if there was room."""

    def __init__(self, town: Town, trip: Trip, body: Vehicle, seed: int) -> None:
        self._town, self._trip, self._rng = town, trip, random.Random(seed)
        self._numbers: dict[str, int] = {}
        self._added = 0
        options = {
            "net-file": town.network,
            "step-length": STEP,
            "seed": seed,
            "lanechange.duration": 3,  # s; by default a car jumps from one lane to the next
            "time-to-teleport": -1,
            "collision.action": "warn",
            "collision.check-junctions": True,
            "no-warnings": True,
            "no-step-log": True,
        }
        libsumo.start(["sumo", *(f"--{name}={value}" for name, value in options.items())])
        for _ in range(round(WARM_UP * (1 + self._rng.random()) / STEP)):
            self.step()
        self._add_ego(body)

    def __enter__(self) -> "Traffic":
        return self

    def __exit__(self, *_: object) -> None:
        libsumo.close()

    def _add_ego(self, body: Vehicle) -> None:
        first, last = self._trip.lanes[0], self._trip.lanes[-1]
        libsumo.vehicletype.copy("DEFAULT_VEHTYPE", EGO)
        libsumo.vehicletype.setLength(EGO, body.nose + body.rear_overhang)
        libsumo.vehicletype.setWidth(EGO, body.width)
        libsumo.route.add(EGO, [lane.getEdge().getID() for lane in self._trip.lanes])
        start = {"departLane": str(first.getIndex()), "departPos": str(first.getLength() / 2 + body.nose)}
        libsumo.vehicle.add(EGO, EGO, EGO, **start, arrivalPos=str(last.getLength()))
        libsumo.vehicle.setLaneChangeMode(EGO, 0)
        for _ in range(round(MAX_WAIT / STEP)):
            if not self.has_ego:
                self.step()

    @property
    def has_ego(self) -> bool:
        return EGO in libsumo.vehicle.getIDList()

    @property
    def ego_is_queued(self) -> bool:
        """Close behind another car in a street, and clear of any junction. Queues round a block can lock each other."""
        leader, gap = libsumo.vehicle.getLeader(EGO, QUEUE_GAP) or ("", math.inf)
        lane, place = libsumo.vehicle.getLaneID(EGO), libsumo.vehicle.getLanePosition(EGO)
        in_street = not lane.startswith(":") and place > libsumo.vehicle.getLength(EGO)
        return in_street and gap < QUEUE_GAP and libsumo.vehicle.getLaneID(leader) == lane

    def step(self) -> None:
        """Cars and walkers go between random streets. A car gets a new goal in its last street, or it would vanish."""
        for car in libsumo.vehicle.getIDList():
            if car != EGO and libsumo.vehicle.getRoadID(car) == libsumo.vehicle.getRoute(car)[-1]:
                self._send_on(car)
        self._added += 1
        name = str(self._added)
        if libsumo.vehicle.getIDCount() + len(libsumo.simulation.getPendingVehicles()) < CARS:
            start, goal = (edge.getID() for edge in self._rng.sample(self._town.streets, 2))
            if edges := libsumo.simulation.findRoute(start, goal).edges:
                libsumo.route.add(name, edges)
                libsumo.vehicle.add(f"car_{name}", name, departLane="best")
        if libsumo.person.getIDCount() < WALKERS and len(self._town.pavements) > 1:
            start, goal = (edge.getID() for edge in self._rng.sample(self._town.pavements, 2))
            for stage in libsumo.simulation.findIntermodalRoute(start, goal)[:1]:
                libsumo.person.add(f"walker_{name}", start, 0)
                libsumo.person.appendWalkingStage(f"walker_{name}", stage.edges, 0)
        libsumo.simulationStep()

    def _send_on(self, car: str) -> None:
        goal = self._rng.choice(self._town.streets).getID()
        if edges := libsumo.simulation.findRoute(libsumo.vehicle.getRoadID(car), goal).edges:
            libsumo.vehicle.setRoute(car, edges)

    def put_ego(self, box: DetectedObject) -> None:
        x, y = box.x + box.length / 2 * math.cos(box.yaw), box.y + box.length / 2 * math.sin(box.yaw)
        libsumo.vehicle.setSpeedMode(EGO, 0)
        libsumo.vehicle.setSpeed(EGO, math.hypot(box.vx, box.vy))
        libsumo.vehicle.moveToXY(EGO, "", -1, x, y, 90 - math.degrees(box.yaw), keepRoute=1)

    def remove_ego(self) -> None:
        libsumo.vehicle.remove(EGO)

    def ego(self) -> DetectedObject:
        return self._box(libsumo.vehicle, EGO, "NPCVehicle")

    def objects(self, centre: DetectedObject, reach: float) -> list[DetectedObject]:
        return [
            self._box(domain, name, tag)
            for domain, tag in ((libsumo.vehicle, "NPCVehicle"), (libsumo.person, "Pedestrian"))
            for name in domain.getIDList()
            if name != EGO and math.dist(domain.getPosition(name), (centre.x, centre.y)) < reach
        ]

    def lights(self) -> list[DetectedObject]:
        """The stop line of each of the trip's lights."""
        state = libsumo.trafficlight.getRedYellowGreenState
        return [
            each.line._replace(tag=_TAGS.get(state(each.program)[each.link], "GreenLight"))
            for each in self._trip.lights
        ]

    def _box(self, domain: Any, name: str, tag: str) -> DetectedObject:
        (x, y), yaw, speed = domain.getPosition(name), math.radians(90 - domain.getAngle(name)), domain.getSpeed(name)
        cos, sin, length = math.cos(yaw), math.sin(yaw), domain.getLength(name)
        number = self._numbers.setdefault(name, len(self._numbers))
        x, y = x - length / 2 * cos, y - length / 2 * sin
        return DetectedObject(number, tag, x, y, yaw, speed * cos, speed * sin, length, domain.getWidth(name))
