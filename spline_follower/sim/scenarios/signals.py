"""What a rule can be about: one value for every tick of a run."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from ...geometry import Array
from ...parameters import GRAVITY
from ...values import Mode
from ..run import Run

LABELS = ("mode", "limit", "reason")


class Subject(NamedTuple):
    """A run, and those it may be compared with."""

    run: Run
    ahead: Run | None  # the follower in front, in a platoon
    twin: Run | None
    time_scale: float  # a car's second, for this vehicle
    speed_scale: float  # a car's metre a second


class Signal(NamedTuple):
    unit: str
    scales_with: Literal["length", "width", "speed", "nothing"]
    values: Callable[[Subject], Array]


def _change(subject: Subject, values: Array, seconds: float) -> Array:
    """The mean rate of change over the last while."""
    rate = subject.run.world.parameters.control.rate
    ticks = max(1, round(seconds * subject.time_scale * rate))
    return (values - np.r_[np.full(ticks, values[0]), values][: len(values)]) * rate / ticks


def _acceleration(subject: Subject, seconds: float = 0.2) -> Array:
    return _change(subject, subject.run.trace["speed"], seconds)


def _jerk_share(subject: Subject) -> Array:
    """Of what ISO 15622 allows over a second: 5 m/s^3 at 5 m/s, falling to 2.5 at 20."""
    allowed = np.interp(subject.run.trace["speed"] / subject.speed_scale, (5, 20), (5, 2.5)) / min(
        subject.time_scale, 1.0
    )
    return np.abs(_change(subject, _acceleration(subject), 1.0)) / allowed


def _grip_share(subject: Subject) -> Array:
    run = subject.run
    return np.hypot(_acceleration(subject), run.lateral_accelerations) / (run.world.vehicle.chassis.friction * GRAVITY)


def _brake_share(subject: Subject) -> Array:
    parameters = subject.run.world.parameters
    return subject.run.trace["brake"] * parameters.vehicle.max_deceleration / parameters.hardest_braking


def _stops(subject: Subject) -> Array:
    moving = np.abs(subject.run.trace["speed"]) > 0.01 * subject.speed_scale
    return np.cumsum(np.r_[0.0, moving[:-1] & ~moving[1:]])


def _entries(mode: str) -> Callable[[Subject], Array]:
    def count(subject: Subject) -> Array:
        inside = subject.run.trace.labels("mode") == mode
        return np.cumsum(np.r_[float(inside[0]), inside[1:] & ~inside[:-1]])

    return count


def _pedal_changes(subject: Subject) -> Array:
    """Between throttle, coasting and brake, in the last five seconds."""
    trace = subject.run.trace
    changes = np.cumsum(np.r_[0.0, np.diff(np.sign(trace["throttle"] - trace["brake"])) != 0])
    return _change(subject, changes, 5.0) * 5.0 * subject.time_scale


def _speed_off_lane(subject: Subject) -> Array:
    """0 while any of the vehicle is over the centre line's lane."""
    run = subject.run
    return run.trace["speed"] * (np.abs(run.errors) > run.world.parameters.vehicle.width)


def _rolled(subject: Subject) -> Array:
    """Back from the farthest point reached."""
    return np.maximum.accumulate(subject.run.distances) - subject.run.distances


def _progress_error(subject: Subject) -> Array:
    run = subject.run
    return np.abs(run.world.road.distances(0.0, run.trace["station"] - run.stations))


def _left(subject: Subject) -> Array:
    world = subject.run.world
    leading = 0.0 if world.road.legs[-1].reverse else max(world.parameters.vehicle.odometry_offset, 0.0)
    left = world.road.length - subject.run.stations - leading
    return left / world.parameters.path.end_of_path_threshold


def _line_gap(subject: Subject) -> Array:
    """From the bumper to the first stop line; negative beyond it."""
    world = subject.run.world
    first = min((line.station for line in world.stop_lines), default=np.inf)
    return first - subject.run.stations - world.parameters.vehicle.nose


def _yaw_error(subject: Subject) -> Array:
    """To the road's direction, whichever way along that the vehicle faces."""
    run = subject.run
    headings = np.array([run.world.road.pose(station)[2] for station in run.stations.tolist()])
    return np.degrees(np.arcsin(np.abs(np.sin(run.trace["yaw"] - headings))))


def _amplification(subject: Subject) -> Array:
    """Root-mean-square acceleration so far, over that of the follower in front."""
    if subject.ahead is None:
        return np.zeros(len(subject.run.trace))
    ours, theirs = (np.cumsum(_acceleration(subject._replace(run=run)) ** 2) for run in (subject.run, subject.ahead))
    return np.sqrt(ours / np.maximum(theirs, 1e-9))


def _against_twin(column: str) -> Callable[[Subject], Array]:
    def difference(subject: Subject) -> Array:
        assert subject.twin is not None
        ours = subject.run.trace[column]
        return np.abs(np.abs(ours) - np.abs(np.resize(subject.twin.trace[column], len(ours))))

    return difference


SIGNALS = {
    "speed": Signal("m/s", "speed", lambda s: s.run.trace["speed"]),
    "speed_off_lane": Signal("m/s", "speed", _speed_off_lane),
    "commanded_speed": Signal("m/s", "speed", lambda s: s.run.trace["commanded_speed"]),
    "speed_over_top": Signal("m/s", "speed", lambda s: s.run.trace["speed"] - s.run.trace["limits.max_speed"]),
    "speed_over_slow": Signal(
        "m/s", "speed", lambda s: s.run.trace["speed"] - s.run.world.parameters.speed_bump.slow_speed
    ),
    "acceleration": Signal("m/s^2", "nothing", _acceleration),
    "braking": Signal("m/s^2", "nothing", lambda s: -_acceleration(s)),
    "braking_over_2s": Signal("m/s^2", "nothing", lambda s: -_acceleration(s, 2.0)),
    "commanded_acceleration": Signal("m/s^2", "nothing", lambda s: s.run.trace["acceleration"]),
    "jerk_share": Signal("of ISO 15622's limit", "nothing", _jerk_share),
    "grip_share": Signal("of the grip", "nothing", _grip_share),
    "throttle": Signal("", "nothing", lambda s: s.run.trace["throttle"]),
    "brake": Signal("", "nothing", lambda s: s.run.trace["brake"]),
    "brake_share": Signal("of full braking", "nothing", _brake_share),
    "pedal_changes": Signal("in 5 s", "nothing", _pedal_changes),
    "gap": Signal("m", "length", lambda s: s.run.gaps),
    "gap_over_stop_gap": Signal("m", "length", lambda s: s.run.gaps - s.run.world.parameters.following.stop_gap),
    "error": Signal("m", "width", lambda s: np.abs(s.run.errors)),
    "offset": Signal("m", "width", lambda s: s.run.errors),
    "yaw_error": Signal("degrees", "nothing", _yaw_error),
    "line_gap": Signal("m", "length", _line_gap),
    "distance": Signal("m", "length", lambda s: s.run.distances),
    "rolled_back": Signal("m", "length", _rolled),
    "progress_error": Signal("m", "length", _progress_error),
    "road_left": Signal("of end_of_path_threshold", "nothing", _left),
    "stops": Signal("", "nothing", _stops),
    "emergencies": Signal("", "nothing", _entries(Mode.EMERGENCY)),
    "faults": Signal("", "nothing", _entries(Mode.FAULT)),
    "arrivals": Signal("", "nothing", _entries(Mode.ARRIVED)),
    "amplification": Signal("times", "nothing", _amplification),
    "twin_speed_difference": Signal("m/s", "speed", _against_twin("speed")),
    "twin_steering_difference": Signal("rad", "nothing", _against_twin("steering_angle")),
}
