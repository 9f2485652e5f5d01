"""One lap or run in the built-in simulator, judged on the truth."""

import math
from array import array
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..control.follower import Follower
from ..io.actors import Actor
from ..io.trace import Trace
from ..parameters import Parameters
from ..road.spline import Road
from ..values import Command, Detections, Mode, VehicleState
from ..values.tracks import STOP_LINE_TAGS, Signal
from .conditions import Conditions
from .traffic import ScriptedActor
from .world import World

PATIENCE = 60.0  # s without progress, beyond the longest wait at a light, after which a drive is given up
BUMP_TOLERANCE = 0.3  # m/s
AT_REST = 0.01  # m/s


class Driver(Protocol):
    """The part of `Follower` that the simulator calls."""

    def set_roads(self, roads: Iterable[Road]) -> None: ...
    def set_parameters(self, parameters: Parameters) -> None: ...
    def set_enabled(self, enabled: bool) -> None: ...
    def step(self, now: float, state: VehicleState | None, detections: Detections | None = None) -> Command: ...


MakeDriver = Callable[[Parameters], Driver]


class Run:
    """The record of a world. Call `record` once a tick, before the world advances."""

    def __init__(self, world: World) -> None:
        self.world, self.trace = world, Trace()
        self.completed = False
        self.bump_speeds: dict[int, float] = {}  # the highest with an axle on each bump, by its number
        self.offences: list[str] = []  # a sentence for each red light and stop sign that was run
        self._approached: dict[int, bool] = {}  # the stop lines ahead, by number, and whether we have stood at each
        cycles = [line.spec.cycle for line in world.stop_lines if line.spec.cycle]
        self._patience = PATIENCE + max((cycle.amber + cycle.red for cycle in cycles), default=0.0)
        self._truth = array("d")  # five values a tick
        self._farthest = self._progressed_at = 0.0

    def record(self, command: Command) -> None:
        world = self.world
        vehicle, body = world.vehicle, world.parameters.vehicle
        self.trace.add(world.time, world.truth(), command)
        place = world.place
        self._truth.extend((place.offset, world.gap, vehicle.lateral_acceleration, place.station, world.distance))
        for bump in world.bumps:
            under = -body.nose - bump.spec.length < bump.gap < -body.front_overhang
            if under and abs(bump.offset - world.place.offset) < (bump.spec.width + body.width) / 2:
                self.bump_speeds[bump.number] = max(self.bump_speeds.get(bump.number, 0.0), abs(vehicle.speed))
        for line in world.stop_lines:
            self._watch(line)
        if world.distance > self._farthest + 0.1 * body.wheelbase:
            self._farthest, self._progressed_at = world.distance, world.time
        if world.road.closed:
            self.completed = world.distance >= world.road.length
        else:
            self.completed = command.status.mode == Mode.ARRIVED and abs(vehicle.speed) < AT_REST

    def _watch(self, line: ScriptedActor) -> None:
        """A line is crossed when the bumper passes its middle."""
        world, gap = self.world, line.gap + line.spec.length / 2
        if line.road is not world.road or abs(line.offset - world.place.offset) > line.spec.width / 2:
            return
        if gap >= 0:
            stands = gap < world.parameters.vehicle.wheelbase and abs(world.vehicle.speed) < AT_REST
            self._approached[line.number] = stands or self._approached.get(line.number, False)
        elif line.number in self._approached:
            signal, stood = STOP_LINE_TAGS[line.tag.casefold()], self._approached.pop(line.number)
            if line.exists(world.time) and (signal is Signal.RED or (signal is Signal.SIGN and not stood)):
                what = "A red light" if signal is Signal.RED else "A stop sign"
                self.offences.append(
                    f"{what} was run at station {line.station:.1f} m, at {world.vehicle.speed:.1f} m/s."
                )

    @property
    def finished(self) -> bool:
        """Completed, or there is no point in going on."""
        return self.completed or self.contact or self.world.time - self._progressed_at > self._patience

    @property
    def contact(self) -> bool:
        return self.world.contact is not None

    @property
    def distance(self) -> float:
        return self.world.distance

    def _column(self, index: int) -> NDArray[np.float64]:
        return np.array(self._truth[index::5])

    @property
    def errors(self) -> NDArray[np.float64]:
        """The true cross-track error at each tick."""
        return self._column(0)

    @property
    def gaps(self) -> NDArray[np.float64]:
        """The true gap at each tick; infinite on a clear road."""
        return self._column(1)

    @property
    def lateral_accelerations(self) -> NDArray[np.float64]:
        return self._column(2)

    @property
    def stations(self) -> NDArray[np.float64]:
        return self._column(3)

    @property
    def distances(self) -> NDArray[np.float64]:
        return self._column(4)

    @property
    def rms_error(self) -> float:
        return math.sqrt(np.mean(self.errors**2))

    @property
    def max_error(self) -> float:
        return float(np.abs(self.errors).max())

    @property
    def problems(self) -> list[str]:
        """A sentence for each thing that kept the drive from being clean."""
        world, parameters, found = self.world, self.world.parameters, list(self.offences)
        if self.contact:
            found.append(f"Contact at station {world.place.station:.1f} m, at {world.vehicle.speed:.1f} m/s.")
        elif not self.completed:
            found.append(f"The drive ended at station {world.place.station:.1f} m. {self.trace.events[-1].reason}")
        if self.max_error > parameters.path.max_deviation / 2 + abs(world.conditions.start_offset):
            station = self.stations[np.argmax(np.abs(self.errors))]
            found.append(f"The vehicle was {self.max_error:.2f} m off the road at station {station:.1f} m.")
        if not world.road.closed and (past := world.place.station - world.road.length) > 0:
            found.append(f"The vehicle ran {past:.2f} m past the end of the road.")
        slow = parameters.speed_bump.slow_speed
        if (fastest := max(self.bump_speeds.values(), default=0.0)) > slow + BUMP_TOLERANCE:
            found.append(f"A bump was taken at {fastest:.1f} m/s, not {slow:g}.")
        if fault := next((event for event in self.trace.events if event.mode == Mode.FAULT), None):
            found.append(f"Fault at {fault.time:.1f} s. {fault.reason}")
        return found


def start(driver: Driver, roads: Iterable[Road], parameters: Parameters) -> None:
    driver.set_roads(roads)
    if not parameters.control.start_enabled:  # nobody else is here to do it
        driver.set_enabled(True)


def drive(
    roads: Sequence[Road],
    actors: Sequence[Actor],
    parameters: Parameters,
    driver: Driver | None = None,
    conditions: Conditions | None = None,
    progress: Callable[[float], None] | None = None,
    duration: float = math.inf,
) -> Run:
    """Drive the first road that is enabled for autopilot: a lap if it is closed, and to its end if it is open."""
    world = World(roads, actors, parameters, conditions)
    run, driver, dt = Run(world), driver or Follower(parameters), 1 / parameters.control.rate
    start(driver, roads, parameters)
    while True:
        command = driver.step(world.time, world.odometry(), world.detections())
        world.follow(command.status.road)
        run.record(command)
        if run.finished or world.time >= duration:
            return run
        world.obey(command)
        world.advance(dt)
        if progress and len(run.trace) % 500 == 0:
            progress(min(world.distance / world.road.length, 1.0))
