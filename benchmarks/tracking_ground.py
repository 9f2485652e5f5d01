"""Laps on CommonRoad's vehicle dynamics, which are no part of this project, at a speed that every law shares."""

import math
import random
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from vehiclemodels.init_std import init_std
from vehiclemodels.vehicle_dynamics_ks import vehicle_dynamics_ks
from vehiclemodels.vehicle_dynamics_st import vehicle_dynamics_st
from vehiclemodels.vehicle_dynamics_std import vehicle_dynamics_std
from vehiclemodels.vehicle_parameters import setup_vehicle_parameters

from spline_follower import Parameters, Road, VehicleState
from spline_follower.control.planning.road_speeds import braking_curve, grip_speeds

TICK = 0.02  # s
LOCK, RATE = 0.6, 0.4  # rad and rad/s; the rate is that of CommonRoad's cars
DYNAMICS = {"none": vehicle_dynamics_ks, "linear": vehicle_dynamics_st, "Pacejka": vehicle_dynamics_std}
body_of = cache(setup_vehicle_parameters)

Law = Callable[[VehicleState], float]


@dataclass(frozen=True)
class Car:
    """A CommonRoad vehicle (1 Ford Escort, 2 BMW 320i, 3 VW Vanagon) behind a steering and sensors of our choosing."""

    body: int
    tyres: str
    delay: float
    lag: float
    gain: float = 1.0
    offset: float = 0.0
    noise: float = 0.0  # m and m/s; a tenth of it in rad, and a fifth in rad/s
    cornering: float = 4.0  # m/s^2 at which bends are taken
    stretched_to: float | None = None  # another wheelbase, with the same weight on each axle

    @property
    def wheelbase(self) -> float:
        return self.stretched_to or body_of(self.body).a + body_of(self.body).b

    def told(self, **more: Any) -> Parameters:
        """All that the follower is told of it."""
        limits = {"wheelbase": self.wheelbase, "max_steering_angle": LOCK, "max_steering_rate": RATE}
        return Parameters.from_mapping({"vehicle": limits, **more})


class Plant:
    """A car in motion. Poses are those of the rear axle."""

    def __init__(self, car: Car, x: float, y: float, yaw: float, speed: float) -> None:
        body = body_of(car.body)
        size = car.wheelbase / (body.a + body.b)
        self._body = replace(body, a=body.a * size, b=body.b * size, h_s=body.h_s * size, I_z=body.I_z * size**2)
        self._car, self._dice, self.time = car, random.Random(0), 0.0
        self._ahead = 0.0 if car.tyres == "none" else self._body.b  # the others move the centre of gravity
        state = [x + self._ahead * math.cos(yaw), y + self._ahead * math.sin(yaw), 0.0, speed, yaw, 0.0, 0.0]
        self._state = {"none": state[:5], "linear": state}.get(car.tyres) or init_std(state, self._body)
        self._late = deque([0.0] * round(car.delay / TICK))

    @property
    def wheel_angle(self) -> float:
        return self._state[2]

    def truth(self) -> VehicleState:
        x, y, wheel, speed, yaw, *rest = self._state
        rate, slip = rest[:2] or (speed * math.tan(wheel) / self._car.wheelbase, 0.0)
        x, y = x - self._ahead * math.cos(yaw), y - self._ahead * math.sin(yaw)
        return VehicleState(self.time, x, y, yaw, speed * math.cos(slip), rate)

    def odometry(self) -> VehicleState:
        time, *values, _ = self.truth()
        shares = 1, 1, 0.1, 1, 0.2
        noisy = [
            value + self._dice.gauss(0, self._car.noise * share) for value, share in zip(values, shares, strict=True)
        ]
        return VehicleState(time, *noisy)

    def advance(self, angle: float, acceleration: float) -> None:
        car, speed = self._car, self._state[3]
        self._late.append(min(max(angle, -LOCK), LOCK))
        wanted = car.gain * self._late.popleft() + car.offset
        # Euler's steps must be short for the tyres, and shorter still for the spin of the wheels, at low speed.
        parts = 4 + math.ceil({"none": 0, "linear": 5, "Pacejka": 100}[car.tyres] / max(speed, 0.1))
        for _ in range(parts):
            rates = DYNAMICS[car.tyres](self._state, [(wanted - self._state[2]) / car.lag, acceleration], self._body)
            self._state = [value + rate * TICK / parts for value, rate in zip(self._state, rates, strict=True)]
        self.time += TICK


class Lap(NamedTuple):
    distances: np.ndarray
    errors: np.ndarray
    wheel_angles: np.ndarray
    finished: bool

    def figures(self, after: float) -> tuple[float, float, float]:
        """RMS error, worst error and RMS rate of the wheels, from a distance on. Infinite if the car left the road."""
        if not self.finished:
            return math.inf, math.inf, math.inf
        errors, rates = self.errors[self.distances > after], np.diff(self.wheel_angles[self.distances > after]) / TICK
        return math.sqrt(np.mean(errors**2)), float(np.abs(errors).max()), math.sqrt(np.mean(rates**2))


def shared_speeds(road: Road, cornering: float) -> list[float]:
    """At each row of the road: at most 30 m/s, slowing at 2 m/s² and gaining at 1.5, from 10 m/s."""
    limits = np.minimum(grip_speeds(road.curvature, cornering), 30.0)
    slowing = braking_curve(np.tile(limits, 1 + road.closed), 2.0, road.step)[: len(limits)]
    slowing[0] = min(slowing[0], 10.0)
    return braking_curve(slowing[::-1], 1.5, road.step)[::-1].tolist()


def lap(road: Road, car: Car, law: Law) -> Lap:
    speeds = shared_speeds(road, car.cornering)
    plant, distance, station, rows = Plant(car, *road.pose(0)[:3], speeds[0]), 0.0, 0.0, []
    while distance < road.length - 10:
        truth = plant.truth()
        place = road.project(truth.x, truth.y, station)
        distance, station = distance + road.distance(station, place.station), place.station
        rows.append((distance, place.offset, plant.wheel_angle))
        if not abs(place.offset) < 10:
            break
        wanted = speeds[min(round((distance + truth.speed / 2) / road.step), len(speeds) - 1)]
        plant.advance(law(plant.odometry()), min(max(2 * (wanted - truth.speed), -3.0), 2.0))
    return Lap(*np.array(rows).T, finished=distance >= road.length - 10)
