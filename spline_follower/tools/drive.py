"""`spline-follower drive`: one lap or run in the built-in simulator."""

import argparse
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..io.road_files import Scene, load_scene
from ..parameters import Parameters
from ..road import drivable
from ..runtime.rules import make_follower
from ..sim import DEMO_ROAD
from ..sim.run import Driver, Run, drive
from ..sim.world import Conditions
from .marks import marks_of
from .outcome import Outcome, Settings
from .present import check_outputs, present
from .road_options import road_options
from .terminal import progress_bar


def run(arguments: argparse.Namespace, parameters: Parameters) -> int:
    check_outputs(arguments)
    scene = scene_of(arguments.road, parameters, road_options(arguments))
    with ExitStack() as stack:
        driver: Driver = make_follower(parameters)
        if arguments.record:
            from .bags.record import recording

            driver = stack.enter_context(recording(arguments.record, parameters, arguments.overwrite))
        progress = stack.enter_context(progress_bar("Driving"))
        result = drive(scene.roads, scene.actors, parameters, driver, conditions_of(arguments), progress)
    outcome = outcome_of(result, title_of(arguments.road), scene)
    present(outcome, arguments, measures(result), [("Bag", str(arguments.record))] if arguments.record else [])
    return 1 if outcome.problems else 0


def scene_of(road: Path | None, parameters: Parameters, options: dict[str, Any]) -> Scene:
    """A road file or, with none, the demo road."""
    return load_scene(road or DEMO_ROAD, **options_for(road, parameters, options))


def options_for(road: Path | None, parameters: Parameters, options: dict[str, Any]) -> dict[str, Any]:
    """The demo road takes the vehicle's own scale, unless one is given."""
    return options if road else {"scale": parameters.vehicle.scale, **options}


def title_of(road: Path | None) -> str:
    return road.name if road else "Demo road"


def conditions_of(arguments: argparse.Namespace) -> Conditions:
    return Conditions(interface="pedals" if arguments.pedals else "ackermann")


def outcome_of(result: Run, title: str, scene: Scene) -> Outcome:
    """A simulated run, ready to be shown."""
    parameters = result.world.parameters
    undrivable = drivable.problems(result.world.road, parameters.vehicle)
    notes = [*scene.notes, *undrivable, *parameters.warnings()]
    outcome = Outcome(
        title,
        result.trace,
        scene.roads,
        parameters,
        result.problems,
        notes,
        result.errors,
        result.gaps,
        stop_lines=[mark for mark in marks_of(scene.roads, scene.actors) if mark.kind != "bump"],
        lane_map=scene.lane_map,
    )

    def rerun(settings: Settings) -> Outcome:
        changed = parameters.updated(settings)
        again = drive(scene.roads, scene.actors, changed, make_follower(changed), result.world.conditions)
        return outcome_of(again, title, scene)

    return outcome.with_rerun(rerun)


def measures(result: Run) -> dict[str, Any]:
    """The figures of --json, in SI units."""
    return {
        "completed": bool(result.completed),
        "distance": float(result.distance),
        "time": float(result.world.time),
        "rms_error": result.rms_error,
        "max_error": result.max_error,
        "max_speed": float(abs(result.trace["speed"]).max()),
        "min_gap": float(result.gaps.min()),
        "contact": result.contact,
        "ticks": len(result.trace),
        "digest": result.trace.digest(),
    }
