"""A drive from rest to rest. The follower always works the pedals, so every steering law gets the same speed plan."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from drawing import drawn

from spline_follower import DetectedObject, Detections, Follower, Parameters, Road, VehicleState
from spline_follower.geometry import clamp

from .laws import steering_by
from .plant import MODELS, Plant

OURS = "ours"
CIRCUIT = 70, (35, 120), 40, (-170, 16), 50, (70, 30), (-70, 30), 60
STREET = 300.0  # m
BUMP_STATION, CAR_STATION = 110.0, 260.0  # of their centres
DETECTOR_RANGE = 150.0  # m
TOP_SPEED = 18.0  # m/s
LOST = 5.0  # m off the road
AT_REST = 0.15  # m/s; Chrono's brakes creep
PATIENCE, LONGEST_DRIVE = 3.0, 120.0  # s at rest, and in all


class Drive(NamedTuple):
    vehicle: str
    course: str  # "circuit", or "street": a bump and then a stopped car
    law: str = OURS
    play: float = 0.0  # degrees at the wheels, from side to side
    brake_gain: float = 1.0

    def __str__(self) -> str:
        flaws = [f"{self.play:g}° of play"] * bool(self.play) + [f"brakes at {self.brake_gain:.0%}"] * (
            self.brake_gain != 1
        )
        return ", ".join([f"{self.vehicle} {self.course}", *flaws, self.law])


def measure(drive: Drive) -> dict[str, float]:
    plant = Plant(MODELS[drive.vehicle], math.radians(drive.play), drive.brake_gain)
    start = plant.odometry(0.0)
    shape = drawn(*CIRCUIT) if drive.course == "circuit" else drawn(STREET)
    road = Road(shape.points[:, :2] + (start.x, start.y))
    bump = DetectedObject(1, "SpeedBump", start.x + BUMP_STATION, start.y, length=0.5, width=4.0)
    car = DetectedObject(2, "NPCVehicle", start.x + CAR_STATION, start.y, length=4.5, width=1.8)
    settings = plant.data_sheet | {"speed.max_speed": TOP_SPEED}
    if drive.law != OURS:  # the follower must not stop, or slow, for another law's errors
        settings |= {"path.max_deviation": 2 * LOST, "steering.learning": False}
    parameters = Parameters.from_mapping(settings)
    states, emergency = _run(plant, parameters, road, [bump, car] if drive.course == "street" else [], drive.law)

    figures = {"emergency": emergency, "last speed": abs(states[-1].speed)}
    if drive.course == "street":
        on_bump = [state.speed for state in states if -0.25 < bump.x - state.x < plant.wheelbase + 0.25]
        gap = car.x - car.length / 2 - parameters.vehicle.nose - states[-1].x
        return figures | {"bump speed": max(on_bump, default=math.nan), "gap": gap}
    stations, errors = _along(road, states, 0.0)
    # Each law holds another point of the vehicle on the road, so each is also judged at the point that suits it.
    best = min(_rms(_along(road, states[::5], ahead)[1]) for ahead in np.arange(-1, 12, 0.25).tolist())
    left = road.length - stations[-1]
    return figures | {"RMS": _rms(errors), "worst": np.abs(errors).max(), "RMS at best point": best, "left": left}


def _run(
    plant: Plant, parameters: Parameters, road: Road, objects: list[DetectedObject], law: str
) -> tuple[list[VehicleState], float]:
    """The states while it moves and the last, and the seconds of emergency."""
    follower, period = Follower(parameters), 1 / parameters.control.rate
    follower.set_roads([road])
    theirs = None if law == OURS else steering_by(law, plant, road)
    states: list[VehicleState] = []
    emergency = moved_at = 0.0
    for time in np.arange(0, LONGEST_DRIVE, period).tolist():
        state = plant.odometry(time)
        seen = [item for item in objects if item.x - state.x < DETECTOR_RANGE]
        command = follower.step(time, state, Detections(time, seen, range=DETECTOR_RANGE))
        emergency += period * (command.status.mode == "emergency")
        if abs(state.speed) > AT_REST:
            states.append(state)
            moved_at = time
        if time > moved_at + PATIENCE or abs(command.status.cross_track_error or 0.0) > LOST:
            break
        plant.advance(period, theirs or _servo(plant, command.steering_angle, period), command.throttle, command.brake)
        if theirs:
            follower.note_applied(plant.steering_angle)
    return [*states, state], emergency


def _servo(plant: Plant, angle: float, period: float) -> Callable[[float], float]:
    """Reaches the angle at an even rate over one period. Chrono's rack would take a step in no time."""
    rate = abs(angle - plant.steering_angle) / period
    return lambda dt: clamp(angle, plant.steering_angle - rate * dt, plant.steering_angle + rate * dt)


def _along(road: Road, states: list[VehicleState], ahead: float) -> tuple[np.ndarray, np.ndarray]:
    """The stations and offsets of the point this far ahead of the rear axle."""
    station, places = ahead, []
    for state in states:
        x, y = state.x + ahead * math.cos(state.yaw), state.y + ahead * math.sin(state.yaw)
        station, offset, _, _ = road.project(x, y, station)
        places.append((station, offset))
    stations, offsets = np.array(places).T
    return stations, offsets


def _rms(values: np.ndarray) -> float:
    return math.sqrt(np.mean(values**2))
