"""`spline-follower replay`, and the same comparison as a function for pytest."""

import argparse
import math
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ..io.parameter_files import load_parameters, read_parameter_file
from ..io.road_files import load_roads, load_scene
from ..parameters import Parameters, flatten
from ..runtime.sensors import ROLES
from .bags.compare import Comparison, compare, read_run, save_run
from .bags.playback import replay_bag
from .outputs import check_output
from .parameter_options import settings_of
from .present import check_outputs, present
from .road_options import road_options
from .terminal import progress_bar


def assert_replay_matches(
    bag: str | Path,
    saved_run: str | Path | None = None,
    *,
    road: str | Path | None = None,
    preset: str = "car",
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    topics: Mapping[str, str] | None = None,
    start: float = 0.0,
    end: float = math.inf,
    steering_tolerance: float | None = None,
    speed_tolerance: float | None = None,
    acceleration_tolerance: float | None = None,
    settling: float | None = None,
) -> Comparison:
    """Raise an AssertionError that shows the first divergence, unless a replay of the bag gives the same commands.

    They are held against the bag's own, or against a file from `replay --save`. The keywords are the options of
    `spline-follower replay`; `topics` has any of the keys odom, road and drive, and the sensors' names.
    """
    __tracebackhide__ = True
    saved = None if saved_run is None else read_run(Path(saved_run))
    replay = replay_bag(
        bag,
        load_parameters(preset, config, settings),
        _overrides(config, settings or {}),
        roads=None if road is None else load_roads(road),
        topics=topics,
        start=start,
        end=end,
    )
    tolerances = {"steering": steering_tolerance, "speed": speed_tolerance, "acceleration": acceleration_tolerance}
    comparison = compare(replay, saved, {**tolerances, "settling": settling})
    if not comparison.passed:
        raise AssertionError(comparison.sentence)
    return comparison


def run(arguments: argparse.Namespace, parameters: Parameters) -> int:
    """Exits 1 only if a comparison fails: what went wrong in the recorded drive is reported, but is no failure."""
    check_outputs(arguments)
    check_output(arguments.save, (".csv",), arguments.overwrite, remade=False)
    saved = read_run(arguments.compare) if isinstance(arguments.compare, Path) else None
    scene = load_scene(arguments.road, **road_options(arguments)) if arguments.road else None
    overrides = _overrides(arguments.config, settings_of(arguments))
    play = partial(
        replay_bag,
        arguments.bag,
        parameters,
        roads=scene.roads if scene else None,
        topics={role: getattr(arguments, f"{role}_topic") for role in ROLES},
        start=arguments.start,
        end=arguments.end,
    )
    with progress_bar("Replaying") as progress:
        replay = play(overrides, progress=progress)
    outcome = replay.outcome.with_notes(scene.notes if scene else [])
    outcome = outcome.with_rerun(lambda settings: play(overrides | settings).outcome)
    if scene and scene.actors:
        outcome = outcome.with_notes(
            ["The road file's bumps, lights and vehicles are left out: objects come from the bag."]
        )
    result: dict[str, Any] = {"ticks": len(outcome.trace), "digest": outcome.trace.digest()}
    figures = [("Ticks", str(result["ticks"])), ("Digest", result["digest"])]
    passed = True
    if arguments.compare:
        tolerances = {name: getattr(arguments, f"{name}_tolerance") for name in ("steering", "speed", "acceleration")}
        comparison = compare(replay, saved, {**tolerances, "settling": arguments.settling})
        result["comparison"] = {**comparison._asdict(), "tolerances": comparison.tolerances._asdict()}
        passed = comparison.passed
        outcome = outcome.with_comparison(comparison.sentence, passed)
    if arguments.save:
        save_run(outcome, arguments.save)
        figures.append(("Saved run", str(arguments.save)))
    present(outcome, arguments, result, figures)
    return 0 if passed else 1


def _overrides(config: str | Path | None, settings: Mapping[str, Any]) -> dict[str, Any]:
    """What the user has set outright. A preset only fills in what the bag leaves open."""
    return {**(read_parameter_file(config) if config else {}), **flatten(settings)}
