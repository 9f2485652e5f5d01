"""Following a lead: string stability, and comfort on a drive cycle. `following.py [CYCLE.csv]`

A cycle has a title row, and then a time in s and a speed in m/s on each row.
"""

import math
import sys
from pathlib import Path

import numpy as np
from goals import ROOT, show_at_most
from numpy.typing import NDArray

from spline_follower import DetectedObject, Detections, Follower, Parameters, Road, VehicleState
from spline_follower.sim.vehicle import Chassis, Vehicle

DT = 0.02
FRAME = 5  # ticks between two detections, and from a detection to its arrival
UDDS = ROOT.parent / "shared" / "data" / "drive_cycles" / "udds.csv"
UDDS_JERK = 0.314  # m/s^3, that of release 0.1.0
PARAMETERS = Parameters.from_mapping({"speed.max_speed": 40})


def follow(lead_speeds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Our speed at each tick, from a start at the lead's speed and in its gap."""
    rules, start = PARAMETERS.following, float(lead_speeds[0])
    gap = rules.min_follow_gap + rules.time_gap * start if start else rules.stop_gap
    tails = PARAMETERS.vehicle.nose + gap + np.cumsum(lead_speeds) * DT
    follower, vehicle = Follower(PARAMETERS), Vehicle(Chassis.described_by(PARAMETERS), speed=start)
    follower.set_roads([Road([(0, 0), (tails[-1] + 1000, 0)])])
    speeds, detections = [], None
    for tick in range(len(tails)):
        if tick % FRAME == 0:
            seen = max(tick - FRAME, 0)
            lead = DetectedObject(1, rules.tag, tails[seen] + 2.25, 0.0, vx=lead_speeds[seen], length=4.5, width=1.8)
            detections = Detections(seen * DT, [lead], range=math.inf)
        state = VehicleState(tick * DT, vehicle.x, vehicle.y, vehicle.yaw, vehicle.speed, vehicle.yaw_rate)
        command = follower.step(tick * DT, state, detections)
        vehicle.drive(command.steering_angle, command.speed, command.acceleration)
        vehicle.advance(DT)
        speeds.append(vehicle.speed)
        assert vehicle.x + PARAMETERS.vehicle.nose < tails[tick], "contact"
    return np.array(speeds)


def amplification(period: float) -> float:
    """Of a wave of ±1 m/s about 20 m/s, over the last two of four periods."""
    times = np.arange(0, 4 * period, DT)
    lead = 20 + np.sin(math.tau * times / period)
    settled = times >= 2 * period
    return float(np.std(follow(lead)[settled]) / np.std(lead[settled]))


def rms_jerk(cycle: Path) -> float:
    """From the speed's differences over 0.2 s."""
    times, speeds = np.loadtxt(cycle, delimiter=",", skiprows=1, usecols=(0, 1)).T
    ours = follow(np.interp(np.arange(0, times[-1], DT), times, speeds))[::10]
    return float(np.sqrt(np.mean((np.diff(ours, 2) / 0.2**2) ** 2)))


def main(cycle: Path = UDDS) -> int:
    met = [show_at_most(f"A wave of {period} s, for each car", amplification(period), "", 1) for period in (10, 20, 40)]
    if cycle.exists():
        met.append(
            show_at_most(f"RMS jerk on {cycle.stem}", rms_jerk(cycle), "m/s^3", UDDS_JERK if cycle == UDDS else None)
        )
    else:
        print(f"Not measured on a drive cycle: {cycle} is absent.")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
