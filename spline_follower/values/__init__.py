"""The frozen values of a tick: what goes in, what passes from stage to stage, and what comes out."""

from .public import NO_LIMIT, Command, DetectedObject, Detections, Learned, Limits, Mode, Status, VehicleState

__all__ = [
    "NO_LIMIT",
    "Command",
    "DetectedObject",
    "Detections",
    "Learned",
    "Limits",
    "Mode",
    "Status",
    "VehicleState",
]
