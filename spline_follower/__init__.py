"""A road follower for Ackermann vehicles. Everything named here works with no ROS installed."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .control.follower import Follower
    from .control.planning import Cause, Constraint, Scene
    from .io.knowledge_files import load_knowledge, save_knowledge
    from .io.road_files import load_roads
    from .parameters import ParameterError, Parameters
    from .road.spline import Road, RoadError
    from .values import Command, DetectedObject, Detections, Status, VehicleState

# The generated `msg` package is installed elsewhere, and this folder hides it when Python starts beside it.
__path__ = extend_path(__path__, __name__)

# Imported on first use, so that `spline_follower.msg` and `--help` do not pay for scipy.
_HOMES = {
    "Cause": ".control.planning",
    "Command": ".values",
    "Constraint": ".control.planning",
    "DetectedObject": ".values",
    "Detections": ".values",
    "Follower": ".control.follower",
    "ParameterError": ".parameters",
    "Parameters": ".parameters",
    "Road": ".road.spline",
    "RoadError": ".road.spline",
    "Scene": ".control.planning",
    "Status": ".values",
    "VehicleState": ".values",
    "load_knowledge": ".io.knowledge_files",
    "load_roads": ".io.road_files",
    "save_knowledge": ".io.knowledge_files",
}

__all__ = [
    "Cause",
    "Command",
    "Constraint",
    "DetectedObject",
    "Detections",
    "Follower",
    "ParameterError",
    "Parameters",
    "Road",
    "RoadError",
    "Scene",
    "Status",
    "VehicleState",
    "load_knowledge",
    "load_roads",
    "save_knowledge",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
