"""Runs the follower over a bag. It is open loop: the recorded vehicle obeyed the recorded commands, not these."""

import math
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from ...geometry import clamp
from ...io import bag_messages as messages
from ...io.actors import kind_of
from ...io.bag import Bag, BagError
from ...io.bag_messages import leading_stamp
from ...io.bag_topics import Topics, find_topics, open_bag
from ...io.trace import Trace
from ...parameters import Parameters
from ...road.spline import Road
from ...runtime import conversion
from ...runtime.pipeline import Pipeline
from ...runtime.sensors import SENSOR_TYPES, SENSORS
from ...runtime.settings import Wiring
from ...values import DetectedObject, Mode, VehicleState
from ...wording import counted
from ..marks import Mark
from ..outcome import Column, Outcome
from .receivers import Receivers
from .record import SIMULATED
from .recorded_ticks import RecordedTicks
from .ticks import SECOND, SteadyTicks, Tick

OPEN_LOOP = (
    "Replay is open loop: the recorded vehicle obeyed the recorded commands, so other parameters change the commands "
    "but not the path, and learning uses the recorded commands."
)
_NO_COMMANDS = (
    "Replay is open loop: the recorded vehicle did not obey these commands. The bag has none of its own to learn "
    "from, so learning is off."
)
_NOTHING = (math.nan,) * 3
_MAX_PROBLEMS = 10
_MAX_ROADS = 20
_MAX_STOP_LINES, _STOP_LINE_TICKS = 300, 50  # that the map shows, and the ticks between looks for them
_STANDSTILL = 0.1  # m/s, below which a yaw rate says nothing of the steering
_NEAR, _MOSTLY = (0.01, 0.5), 0.75  # rad and m/s, on this share of ticks: advice on the commands holds for the drive


class Replay(NamedTuple):
    """`recorded` has the bag's steering angle, speed and magnitude of acceleration for each tick, or NaN."""

    outcome: Outcome
    recorded: Column
    faithful: bool  # the follower got just what the recorded one did, so its commands should be the very same
    topics: Topics
    head_start: int  # ticks for which the follower had a road before the trace begins; negative if that came later


def replay_bag(
    path: str | Path,
    parameters: Parameters,
    overrides: Mapping[str, Any],
    *,
    roads: Sequence[Road] | None = None,
    topics: Mapping[str, str | None] | None = None,
    start: float = 0.0,
    end: float = math.inf,
    progress: Callable[[float], None] = lambda share: None,
) -> Replay:
    """The bag's own parameters go over `parameters`, and `overrides` over those.

    The follower always runs from the bag's beginning, so that at `start` it knows all that the recorded one knew.
    """
    if start >= end:
        raise ValueError(f"the end ({end:g} s) must come after the start ({start:g} s)")
    with open_bag(path) as bag:
        found = find_topics(bag, topics or {}, SENSOR_TYPES, road_needed=roads is None)
        length = (bag.end - bag.start) / SECOND
        if start > length:
            raise BagError(f"{bag.path} is {length:.1f} s long, so it cannot be replayed from {start:g} s")
        unlearning = {} if found.drive else {"steering.learning": False}
        receivers = Receivers(parameters, {**overrides, **unlearning}, found.node)
        pipeline = receivers.pipeline
        if roads is not None:
            receivers.set_roads(roads, _road_frame(bag, found))
            found = found._replace(roads=[])
        source = _tick_source(bag, found, receivers, rate_is_set="control.rate" in overrides)

        log = _Log()
        for tick in source:
            if (into := (tick.received - bag.start) / SECOND) > end:
                break
            log.run(pipeline, tick, traced=not start or into >= start)
            if not log.ticks % 500:
                progress(into / (min(end, length) or 1))
        if not len(trace := log.trace):
            raise BagError(f"{bag.path} has no odometry or commands between {start:g} and {min(end, length):g} s")

        recorded = np.array(log.recorded, dtype=float).reshape(-1, 3)
        shown = Outcome(
            bag.path.resolve().name,
            trace,
            list(dict.fromkeys([*pipeline.roads.offered, *log.roads])),
            pipeline.follower.parameters,
            notes=[*_notes(bag, found, pipeline.settings.wiring, roads is not None), *receivers.notes],
            node=found.node,
            replayed=True,
            recorded_steering=recorded[:, 0] if found.drive else None,
            curvatures=log.curvatures,
            obeyed=_is_obeyed(trace, recorded),
            start=start,
            stop_lines=list(log.stop_lines.values()),
        )
        damage = filter(None, [*bag.notes, receivers.transforms.damage])
        problems = [*damage, *receivers.health.problems(found.odom, trace["time"][0], start), *_alarms(shown)]
        faithful = (source.faithful and not receivers.transforms.used) or _is_simulated(bag, found)
        head_start = log.ticks - len(trace) - (log.first_on_road or 0)
        return Replay(shown.with_problems(problems), recorded, faithful, found, head_start)


class _Log:
    """Runs the ticks, and keeps what they gave."""

    def __init__(self) -> None:
        self.trace, self.recorded, self.curvatures = Trace(), array("f"), array("f")
        self.roads: deque[Road] = deque(maxlen=_MAX_ROADS)  # a planner may send a new one every second
        self.stop_lines: dict[tuple[str, int, int], Mark] = {}  # by kind and cell, as a detector's places scatter
        self.ticks = 0
        self.first_on_road: int | None = None
        self._speed_sent = 0.0

    def run(self, pipeline: Pipeline, tick: Tick, traced: bool) -> None:
        follower, sent, now = pipeline.follower, tick.recorded, conversion.seconds(tick.now)
        if sent and sent.speed and not pipeline.has_odometry:
            return  # the node was driving by odometry that the recorder had not found yet
        command = pipeline.step(now)
        if sent is None:
            follower.note_applied(_steering_shown(pipeline.state, follower.parameters), math.nan)
        elif not pipeline.settings.halt:
            follower.note_applied(sent.steering_angle, self._acceleration_sent(sent, command.acceleration))
            self._speed_sent = abs(sent.speed)
        road, station = follower.road, command.status.station
        if self.first_on_road is None and road:
            self.first_on_road = self.ticks
        self.ticks += 1
        if traced:
            self.trace.add(now, pipeline.state, command)
            self.recorded.extend((sent.steering_angle, sent.speed, sent.acceleration) if sent else _NOTHING)
            self.curvatures.append(road.pose(station)[3] if road and station is not None else 0.0)
            if road and not (self.roads and self.roads[-1] is road):
                self.roads.append(road)
            if not self.ticks % _STOP_LINE_TICKS:
                self._note_stop_lines(pipeline.objects, follower.parameters.vehicle.wheelbase)

    def _note_stop_lines(self, objects: Iterable[DetectedObject], cell: float) -> None:
        for each in objects:
            kind = kind_of(each.tag)
            if kind in ("light", "stop") and math.isfinite(each.x + each.y) and len(self.stop_lines) < _MAX_STOP_LINES:
                self.stop_lines[kind, round(each.x / cell), round(each.y / cell)] = Mark(kind, each.x, each.y)

    def _acceleration_sent(self, sent: Any, ours: float) -> float | None:
        """None if it was ours, and NaN if it was left unset. The message has no sign, so its speed's trend gives it."""
        if sent.acceleration == float(np.float32(abs(ours))):
            return None
        trend = abs(sent.speed) - self._speed_sent if sent.speed else -1.0
        return math.copysign(sent.acceleration or math.nan, trend or ours)


def _tick_source(bag: Bag, topics: Topics, inputs: Receivers, rate_is_set: bool) -> RecordedTicks | SteadyTicks:
    """The recorded commands set the ticks if they are the follower's, or come as its own would."""
    pipeline = inputs.pipeline
    sensors = {topic: name for name, topic in topics.sensors.items()}
    receivers = {
        name: inputs.receiver(name, bag.types[name], bag.decoder(name), sensors.get(name)) for name in topics.inputs
    }
    is_ours = topics.settings is not None and bag.types[topics.settings] == messages.SETTINGS
    if topics.drive and ((is_ours and not rate_is_set) or _keeps_time(bag, topics, pipeline.settings.parameters)):
        return RecordedTicks(bag, topics, receivers)
    return SteadyTicks(bag, topics, receivers, lambda: pipeline.settings.parameters.control.rate)


def _keeps_time(bag: Bag, topics: Topics, parameters: Parameters) -> bool:
    """True if the commands are stamped at the control rate, and on odometry's clock."""
    commands = bag.first(topics.drive or "", 20)
    stamps = [leading_stamp(data) for _, _, data in commands]
    period = median([later - stamp for stamp, later in pairwise(stamps)] or [0]) / SECOND
    if not 0.8 < period * parameters.control.rate < 1.25:
        return False
    for _, received, odometry in bag.first(topics.odom, 1):
        waited = commands[-1][1] - received
        return abs(stamps[-1] - (leading_stamp(odometry) or received) - waited) < SECOND + abs(waited)
    return False


def _road_frame(bag: Bag, topics: Topics) -> str:
    """A road file stands in for the bag's road, so it lies in that frame; with none, in odometry's."""
    for topic in topics.roads:
        for _, _, data in bag.first(topic, 1):
            return conversion.frame_name(bag.decoder(topic)(data).header.frame_id)
    return ""


def _is_simulated(bag: Bag, topics: Topics) -> bool:
    return bool(topics.settings) and any(SIMULATED.encode() in data for *_, data in bag.first(topics.settings or "", 1))


def _is_obeyed(trace: Trace, recorded: Column) -> bool:
    """Most of the time, steering and speed are near what the vehicle was sent."""
    near = (np.abs(trace.commands()[:, :2] - recorded[:, :2]) < _NEAR).all(axis=1)
    return bool(near.mean() > _MOSTLY)


def _steering_shown(state: VehicleState | None, parameters: Parameters) -> float:
    """With no recorded command, the angle that explains the motion: ours would be taken for ignored or reversed."""
    if state is None or not state.yaw_rate or not abs(state.speed) > _STANDSTILL:
        return 0.0
    lock = parameters.vehicle.max_steering_angle
    return clamp(math.atan(parameters.vehicle.wheelbase * state.yaw_rate / state.speed), -lock, lock)


def _notes(bag: Bag, topics: Topics, wiring: Wiring, road_given: bool) -> list[str]:
    used = [topics.odom, *topics.roads, *topics.sensors.values(), topics.drive, topics.settings]
    notes = [OPEN_LOOP if topics.drive else _NO_COMMANDS, f"Read {', '.join(filter(None, used))}."]
    for name in SENSORS:
        if name in topics.sensors:
            continue
        if name in wiring.topics:
            notes.append(f"The recorded follower listened to {wiring.topics[name]}, but no message on it is replayed.")
        elif SENSORS[name].watches and (
            unread := [each for each in bag.topics(*SENSOR_TYPES[name]) if each not in used]
        ):
            notes.append(f"{unread[0]} is not replayed; name it with --{name}-topic to use it.")
    if not topics.roads and not road_given:
        notes.append("The bag has no road, so the follower only waits; give one with --road (the bag itself will do).")
    return notes


def _alarms(outcome: Outcome) -> list[str]:
    """Each distinct fault and emergency, with when it first came."""
    times: dict[str, list[float]] = {}
    for event in outcome.trace.events:
        if event.mode in (Mode.FAULT, Mode.EMERGENCY):
            times.setdefault(event.reason, []).append(outcome.elapsed[event.tick])
    sentences = []
    for reason, (first, *later) in list(times.items())[:_MAX_PROBLEMS]:
        again = f" and {counted(len(later), 'more time')}" if later else ""
        sentences.append(f"At {first:.1f} s{again}: {reason}")
    return sentences
