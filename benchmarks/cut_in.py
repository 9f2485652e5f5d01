"""A slower car cuts in, over the ranges of UN Regulation 157's scenarios. `cut_in.py [EVERY_NTH_CASE]`

The car starts in the next lane, 1.6 m from our side, and moves over until it is in the middle of ours.
Each case is also driven without ever braking, and with full braking from the moment that it begins.
"""

import itertools
import math
import sys
from typing import NamedTuple

from goals import show_at_most

from spline_follower import DetectedObject, Detections, Follower, Parameters, Road, VehicleState
from spline_follower.sim.traffic import touch
from spline_follower.sim.vehicle import Chassis, Vehicle
from spline_follower.tools.workers import on_all_cores

SPEEDS = (30, 10), (50, 20), (60, 10), (60, 40), (90, 40), (110, 70), (130, 40), (130, 100)  # km/h, ours and theirs
GAPS = 3, 7, 12, 18, 25, 35, 48, 60  # m
SIDEWAYS = 0.3, 0.7, 1.2, 1.7  # m/s
SWERVE = 1.5  # m/s^2 with which it gains that speed
BESIDE, LENGTH, WIDTH = 1.6, 4.5, 1.8  # m
DT, FRAME, LEAD_IN = 0.02, 5, 1.0  # s, ticks from frame to frame, and s for which the car is in view beforehand
NOTICE = 0.4  # s from the start of the move to the full braking that a crash is measured against
HARD = 3.5  # m/s^2


class Case(NamedTuple):
    ours: float
    theirs: float
    gap: float
    sideways: float


class Outcome(NamedTuple):
    crash: bool
    braked_hard: bool


def drive(case: Case, brake_at: float | None = None) -> Outcome:
    """By the follower or, with `brake_at`, at a steady speed until then and with the full brake after."""
    parameters = Parameters.from_mapping({"speed.max_speed": case.ours})
    follower, body = Follower(parameters), parameters.vehicle
    follower.set_roads([Road([(-100, 0), (1500, 0)])])
    vehicle = Vehicle(Chassis.described_by(parameters), speed=case.ours)
    vehicle.x, y, hardest = -case.ours * LEAD_IN, BESIDE + WIDTH, 0.0
    for tick in range(round((LEAD_IN + 3 + (BESIDE + WIDTH) / case.sideways) / DT)):
        time = tick * DT - LEAD_IN
        x = body.nose + case.gap + LENGTH / 2 + case.theirs * time
        sideways = min(SWERVE * max(time, 0), case.sideways) * (y > 0)
        y -= sideways * DT
        other = DetectedObject(1, "NPCVehicle", x, y, 0, case.theirs, -sideways, LENGTH, WIDTH)
        middle = vehicle.x + (body.nose - body.rear_overhang) / 2
        if touch(other, other._replace(x=middle, y=vehicle.y)):
            return Outcome(crash=True, braked_hard=hardest > HARD)
        if tick % FRAME == 0:
            frame = Detections(time, [other], range=math.inf)
        if brake_at is None:
            state = VehicleState(time, vehicle.x, vehicle.y, vehicle.yaw, vehicle.speed, vehicle.yaw_rate)
            command = follower.step(time, state, frame)
            vehicle.press(command.steering_angle, command.throttle, command.brake)
        elif time < brake_at:
            vehicle.drive(0.0, case.ours)
        else:
            vehicle.press(0.0, 0.0, 1.0)
        vehicle.advance(DT)
        hardest = max(hardest, -vehicle.acceleration)
        if x + 3 * LENGTH < vehicle.x or (vehicle.speed < case.theirs and y < WIDTH / 2):
            break
    return Outcome(crash=False, braked_hard=hardest > HARD)


def judged(case: Case) -> tuple[bool, bool, bool, bool]:
    """Whether it crashes with no braking, with ours, and where either choice avoids that; and brakes hard in vain."""
    ours, unbraked, full = drive(case), drive(case, math.inf), drive(case, NOTICE)
    avoidable = ours.crash and not (unbraked.crash and full.crash)
    return unbraked.crash, ours.crash, avoidable, ours.braked_hard and not unbraked.crash


def main(every: int = 1) -> int:
    grid = itertools.product(SPEEDS, GAPS, SIDEWAYS)
    cases = [Case(ours / 3.6, theirs / 3.6, gap, sideways) for (ours, theirs), gap, sideways in grid][::every]
    results = on_all_cores(judged, cases, "Cut-ins")
    print("| km/h, ours and theirs | Cases | Crashes with no braking | Ours | Avoidable | Needless hard braking |")
    print("|---" * 6 + "|")
    for speeds, rows in itertools.groupby(zip(cases, results, strict=True), key=lambda row: row[0][:2]):
        counts = [result for _, result in rows]
        sums = " | ".join(str(sum(column)) for column in zip(*counts, strict=True))
        print(f"| {speeds[0] * 3.6:.0f}, {speeds[1] * 3.6:.0f} | {len(counts)} | {sums} |")
    _, _, avoidable, needless = (100 * sum(column) / len(cases) for column in zip(*results, strict=True))
    met = show_at_most("Avoidable crashes", avoidable, "%", 3), show_at_most("Needless hard braking", needless, "%", 2)
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
