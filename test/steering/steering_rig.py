"""Closed-loop drives for the steering's tests, with odometry as poor as a test asks for."""

import math
import random
from collections import deque
from dataclasses import dataclass

import numpy as np
from drawing import drawn

from spline_follower import Follower
from spline_follower.io.parameter_files import load_parameters
from spline_follower.sim.run import Run
from spline_follower.sim.world import Conditions, World
from spline_follower.values.lateral import SteeringValues

WORN = {"steering_delay": 0.2, "steering_lag": 0.25, "steering_gain": 0.85, "steering_offset": 0.02}
RIGID = {"front_stiffness": 1e5, "rear_stiffness": 1e5}


STRAIGHT = drawn(3000)
WINDING = drawn(60, (60, 40), 30, (-90, 25), 40, (45, 80), (-45, 60), 30, (100, 30), 40, (-70, 45), 400)


@dataclass
class Sensor:
    """Turns the truth into odometry. Called after each small step of the world."""

    rate: float = 50
    late: float = 0.0
    jitter: float = 0.0  # s of error in the stamps
    noise: float = 0.0  # m; the yaw, the speed and the yaw rate are noisy in proportion
    position_rate: float = math.inf  # below `rate`, positions repeat
    yaw_rate: object = float  # what is reported for the true one
    seed: int = 1

    def __post_init__(self):
        self._dice, self._queue, self._due, self._moved = random.Random(self.seed), deque(), 0.0, -math.inf
        self.latest = None

    def __call__(self, truth):
        if truth.time >= self._due - 1e-9:
            self._due += 1 / self.rate
            x, y, yaw, speed, rate = (self._dice.gauss(0, self.noise) for _ in range(5))
            if truth.time - self._moved >= 1 / self.position_rate - 1e-9:
                self._moved, self._pose = truth.time, (truth.x + x, truth.y + y, truth.yaw + yaw / 10)
            stamp = truth.time - self._dice.uniform(0, self.jitter)
            twist = truth.speed + speed, self.yaw_rate(truth.yaw_rate + rate / 5)
            self._queue.append((truth.time + self.late, type(truth)(stamp, *self._pose, *twist)))
        while self._queue and self._queue[0][0] <= truth.time + 1e-9:
            self.latest = self._queue.popleft()[1]


class Trip:
    """A follower in a world. `go` drives on, and gives the record of that stretch."""

    def __init__(self, road, settings=None, *, preset="car", sensor=None, actors=(), knowledge=None, **conditions):
        self.parameters = load_parameters(preset, settings=settings)
        self.world = World([road], actors, self.parameters, Conditions(**conditions))
        self.follower, self.sensor, self.commands = Follower(self.parameters, knowledge=knowledge), sensor, []
        self.follower.set_roads([road])
        if sensor:
            sensor(self.world.truth())

    @property
    def learned(self):
        learned = self.commands[-1].status.learned
        return SteeringValues(*(getattr(learned, name) for name in SteeringValues._fields))

    def go(self, seconds, steer=None, past_the_end=False):
        """`steer` is someone else at the wheel: it gives the angle that the vehicle gets instead of ours."""
        world, run, dt = self.world, Run(self.world), 1 / self.parameters.control.rate
        parts = math.ceil(dt * max(self.sensor.rate, 100) - 1e-9) if self.sensor else 1
        for _ in range(round(seconds / dt)):
            state = self.sensor.latest if self.sensor else world.odometry()
            command = self.follower.step(world.time, state, world.detections() if world.actors else None)
            self.commands.append(command)
            run.record(command)
            if run.completed and not past_the_end:
                break
            world.obey(command._replace(steering_angle=steer(world, command)) if steer else command)
            for _ in range(parts):
                world.advance(dt / parts)
                if self.sensor:
                    self.sensor(world.truth())
        return run


def angles(run):
    return run.trace["steering_angle"]


def busyness(run):
    """RMS rate of the steering command, in rad/s."""
    return float(np.sqrt(np.mean((np.diff(angles(run)) / np.diff(run.trace["time"])) ** 2)))
