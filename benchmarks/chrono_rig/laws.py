"""Chrono's own steering laws, with the gains of its demos, and its PID law with stiffer ones."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pychrono as chrono
import pychrono.vehicle as veh

from spline_follower import Road

from .plant import Plant

RUN_OUT = 30.0  # m past the road's end, for a law to look at


def _pid(path: Any, plant: Plant, gains: tuple[float, ...] = (0.5, 0, 0), look_ahead: float = 5.0) -> Any:
    return _tuned(veh.ChPathSteeringController(path), plant, gains, look_ahead)


def _stiff_pid(path: Any, plant: Plant) -> Any:
    return _pid(path, plant, gains=(2, 0, 0.1), look_ahead=4.0)


def _stanley(path: Any, plant: Plant) -> Any:
    return _tuned(veh.ChPathSteeringControllerStanley(path, False, plant.lock), plant, (0.5, 0, 0), look_ahead=5.0)


def _xt(path: Any, plant: Plant) -> Any:
    return _tuned(veh.ChPathSteeringControllerXT(path, False, plant.lock), plant, (0.4, 1, 1, 1), look_ahead=5.0)


def _sr(path: Any, plant: Plant) -> Any:
    law = veh.ChPathSteeringControllerSR(path, False, plant.lock, plant.wheelbase)
    law.SetPreviewTime(0.5)
    return _tuned(law, plant, (0.1, 5), look_ahead=0.0)


def _tuned(law: Any, plant: Plant, gains: tuple[float, ...], look_ahead: float) -> Any:
    law.SetGains(*gains)
    law.SetLookAheadDistance(look_ahead)
    law.Reset(plant.vehicle)
    return law


LAWS = {"pid": _pid, "stiff-pid": _stiff_pid, "stanley": _stanley, "xt": _xt, "sr": _sr}


def steering_by(name: str, plant: Plant, road: Road) -> Callable[[float], float]:
    """For `Plant.advance`."""
    shape, points = road.shape(np.arange(-RUN_OUT, road.length + RUN_OUT)), chrono.vector_ChVectorD()
    for x, y in zip(shape.x.tolist(), shape.y.tolist(), strict=True):
        points.append(chrono.ChVectorD(x, y, 0.5))
    law = LAWS[name](chrono.ChBezierCurve(points), plant)
    return lambda dt: plant.lock * law.Advance(plant.vehicle, dt)
