"""One trip, driven by the follower or by one of its two controls."""

import math
import random
from collections.abc import Sequence
from typing import Literal

from spline_follower import DetectedObject, Detections, Follower, Parameters
from spline_follower.sim.world import World
from spline_follower.values import Mode

from .judge import Judge
from .town import CYCLE, Town, Trip
from .traffic import STEP, Traffic

Driver = Literal["follower", "blind", "sumo"]

SIGHT = 70.0  # m, all round
# The 50 km/h of SUMO's cars, and no houses to hide anything in a bend.
PARAMETERS = Parameters.from_mapping({"speed.max_speed": 13.9, "objects.sight_clearance": 1000})
DEADLOCK = 300.0  # s at rest; a queue of SUMO's own can stand for several cycles
NEAR = 15.0  # m, within which a car may be what holds us up


class _Follower:
    """In the built-in vehicle. It sees true boxes, one step late."""

    def __init__(self, trip: Trip, sees: bool) -> None:
        self.arrived, self.cause, self.reason = False, None, ""
        self._world = World(trip.scene.roads, [], PARAMETERS)
        self._follower, self._sees = Follower(PARAMETERS), sees
        self._follower.set_roads(trip.scene.roads)
        self._signs = [
            DetectedObject(-1000 - number, "StopSign", each.x, each.y, each.yaw, length=each.length, width=each.width)
            for number, each in enumerate(trip.scene.features)
            if each.kind == "stop"
        ]
        self._frames: list[Detections | None] = [None]

    def step(self, traffic: Traffic, seen: Sequence[DetectedObject]) -> DetectedObject:
        world, rate = self._world, PARAMETERS.control.rate
        self._frames.append(Detections(world.time, [*seen, *self._signs], SIGHT) if self._sees else None)
        frame = self._frames.pop(0)
        for _ in range(round(STEP * rate)):
            command = self._follower.step(world.time, world.odometry(), frame)
            world.obey(command)
            world.advance(1 / rate)
        status = command.status
        self.arrived, self.cause, self.reason = status.mode == Mode.ARRIVED, status.lead_id, status.reason
        traffic.put_ego(world.box())
        traffic.step()
        return world.box()


class _Sumo:
    """SUMO's own driver names no cause, so its hard brakings are counted and not judged."""

    def __init__(self, trip: Trip) -> None:
        self.arrived, self.cause, self.reason = False, None, ""
        self._goal = trip.scene.roads[0].points[-1, :2]

    def step(self, traffic: Traffic, seen: Sequence[DetectedObject]) -> DetectedObject:
        traffic.step()
        ego = traffic.ego()
        self.arrived = math.dist((ego.x, ego.y), self._goal) < ego.length
        return ego


def drive(town: Town, seed: int, who: Driver) -> Judge | None:
    """None if SUMO's traffic left no room at the start."""
    trip = town.trip(random.Random(seed))
    driver = _Sumo(trip) if who == "sumo" else _Follower(trip, sees=who == "follower")
    with Traffic(town, trip, PARAMETERS.vehicle, seed) as traffic:
        if not traffic.has_ego:
            return None
        judge, ego = Judge(trip.scene.roads[0], traffic.lights()), traffic.ego()
        seen = [*traffic.objects(ego, SIGHT), *traffic.lights()]
        while not driver.arrived and judge.at_rest < DEADLOCK:
            ego = driver.step(traffic, seen)
            others, lights = traffic.objects(ego, SIGHT), traffic.lights()
            judge.watch(ego, others, lights, driver.cause)
            seen = [*others, *(each for each in lights if math.dist((each.x, each.y), (ego.x, ego.y)) < SIGHT)]
        if driver.arrived:
            judge.counts["arrived"] += 1
        elif traffic.ego_is_queued:
            judge.counts["jams, in a queue"] += 1
        elif _stays_jammed(traffic, ego):
            judge.counts["jams, without us too"] += 1
        else:
            judge.blame("deadlocks, ours", driver.reason)
    judge.close()
    return judge


def _stays_jammed(traffic: Traffic, ego: DetectedObject) -> bool:
    """Whether the nearest car ahead still stands where it did, a whole cycle after our car has been taken away."""
    ahead = ego._replace(x=ego.x + NEAR / 2 * math.cos(ego.yaw), y=ego.y + NEAR / 2 * math.sin(ego.yaw))
    cars = [each for each in traffic.objects(ahead, NEAR / 2 + ego.length / 2) if each.tag == "NPCVehicle"]
    nearest = min(cars, key=lambda car: math.dist((car.x, car.y), (ego.x, ego.y)), default=None)
    traffic.remove_ego()
    for _ in range(round(CYCLE / STEP)):
        traffic.step()
    return nearest is not None and any(
        each.id == nearest.id and math.dist((each.x, each.y), (nearest.x, nearest.y)) < 1
        for each in traffic.objects(ego, SIGHT)
    )
