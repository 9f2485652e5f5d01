"""Laps in f1tenth_gym, by its own lidar: `f1tenth.py MAP.yaml RACE_LINE.csv`, with a Python that has `f110_gym`."""

import math
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from f110_gym.envs import F110Env
from scipy.spatial.transform import Rotation

from spline_follower import Detections, Follower, Road, VehicleState, load_roads
from spline_follower.io.parameter_files import load_parameters
from spline_follower.runtime.scans import read_scan

STEP = 0.01  # s, of the gym's physics
STEPS_A_TICK = 2
SCAN_RATE = 40.0  # Hz
FIELD_OF_VIEW, LIDAR_RANGE = 4.7, 30.0  # rad and m
LIDAR_AHEAD = 0.275  # m from the reported point, as in f1tenth_gym_ros
CAR_LENGTH = 0.58  # m, centred on the reported point
LONGEST_LAP = 300.0  # s
HEAD_START = 3.0  # m
OPPONENT_SPEEDS = (3.0, 5.0, 0.0, 4.0, 1.5)  # m/s, each for `OPPONENT_PHASE` in turn
OPPONENT_PHASE = 6.0  # s
SETTINGS = {"vehicle.odometry_offset": 0.17, "speed.max_speed": 5}
PARAMETERS = load_parameters("f1tenth", settings=SETTINGS)


class Lap(NamedTuple):
    completed: bool
    contact: bool
    time: float
    max_error: float
    least_gap: float  # to the opponent, bumper to bumper
    slowed: float  # s for which an obstacle set the speed
    emergencies: int


def odometry(seen: dict[str, Any], car: int, time: float) -> VehicleState:
    fields = ("poses_x", "poses_y", "poses_theta", "linear_vels_x", "ang_vels_z")
    return VehicleState(time, *(float(seen[field][car]) for field in fields))


def lidar(seen: dict[str, Any], time: float) -> Detections:
    state, ranges = odometry(seen, 0, time), seen["scans"][0]
    rotation = Rotation.from_euler("z", state.yaw).as_matrix()
    return read_scan(
        time,
        ranges,
        angle_min=-FIELD_OF_VIEW / 2,
        angle_increment=FIELD_OF_VIEW / (len(ranges) - 1),
        range_min=0.0,
        range_max=LIDAR_RANGE,
        origin=(state.x, state.y, 0.0) + LIDAR_AHEAD * rotation[:, 0],
        rotation=rotation,
        parameters=PARAMETERS,
    )


def lap(map_file: Path, road: Road, *, scans: bool, opponent: bool) -> Lap:
    """From rest. The opponent is a second follower, which is blind, and changes speed and stops."""
    followers = [Follower(PARAMETERS) for _ in range(1 + opponent)]
    for follower in followers:
        follower.set_roads([road])
    gym = F110Env(map=str(map_file.with_suffix("")), num_agents=len(followers), timestep=STEP, lidar_dist=LIDAR_AHEAD)
    seen = gym.reset(np.array([road.pose(HEAD_START * car)[:3] for car in range(len(followers))]))[0]
    detections, statuses, gaps, driven, step = None, [], [math.inf], 0.0, 0
    while driven < road.length and step * STEP < LONGEST_LAP and not seen["collisions"].any():
        time = step * STEP
        if scans and math.floor(time * SCAN_RATE) > math.floor((time - STEP) * SCAN_RATE):
            detections = lidar(seen, time)
        if opponent and step % round(OPPONENT_PHASE / STEP) == 0:
            speed = OPPONENT_SPEEDS[round(time / OPPONENT_PHASE) % len(OPPONENT_SPEEDS)]
            followers[1].set_parameters(PARAMETERS.updated({"speed.max_speed": speed}))
        if step % STEPS_A_TICK == 0:
            commands = [
                follower.step(time, odometry(seen, car, time), None if car else detections)
                for car, follower in enumerate(followers)
            ]
            statuses.append(status := commands[0].status)
            driven += road.distance(statuses[-2:][0].station, status.station)
            if opponent:
                gaps.append(road.distance(status.station, commands[1].status.station, CAR_LENGTH) - CAR_LENGTH)
        seen = gym.step(np.array([(command.steering_angle, command.speed) for command in commands]))[0]
        step += 1
    emergency = np.array([status.mode == "emergency" for status in statuses])
    return Lap(
        completed=driven >= road.length,
        contact=bool(seen["collisions"].any()),
        time=step * STEP,
        max_error=max(abs(status.cross_track_error) for status in statuses),
        least_gap=min(gaps),
        slowed=sum(status.limit == "obstacle" for status in statuses) * STEP * STEPS_A_TICK,
        emergencies=int((emergency[1:] > emergency[:-1]).sum()),
    )


def main(map_file: str, race_line: str) -> int:
    road = load_roads(race_line)[0]
    blind, alone, behind = (
        lap(Path(map_file), road, scans=scans, opponent=opponent)
        for scans, opponent in ((False, False), (True, False), (True, True))
    )
    for name, result in (("With no lidar", blind), ("With the lidar", alone), ("Behind the opponent", behind)):
        print(f"{name}: " + ", ".join(f"{field} {round(value, 3)}" for field, value in result._asdict().items()))
    clean = all(result.completed and not result.contact for result in (blind, alone, behind))
    return int(not clean or alone.time > 1.005 * blind.time)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
