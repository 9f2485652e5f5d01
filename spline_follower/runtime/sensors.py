"""The table of sensors. The node, the launch files, recording and replay all follow it.

To add a kind, write its reader and give it a row.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from ..io import bag_messages as messages
from ..parameters import Parameters
from ..values import Detections
from . import readers
from .conversion import Sample
from .object_types import CONVERTERS, OWN_TYPE
from .placement import Placement

Reader = Callable[[Sample, Placement, Parameters], Detections]
"""May raise `MissingTransform` or `UnusableMessage`."""


class Sensor(NamedTuple):
    name: str  # also of its topic, its launch argument and its option in replay
    readers: Mapping[str, Reader]  # by message type; the first type is the usual one
    watches: bool = True  # False if its frames say nothing of whether the road is clear

    @property
    def usual_type(self) -> str:
        return next(iter(self.readers))


_OBJECT_READERS = {kind: partial(readers.read_objects, converter) for kind, converter in CONVERTERS.items()}
SENSORS = {
    sensor.name: sensor
    for sensor in (
        Sensor(name="objects", readers=_OBJECT_READERS),
        Sensor(name="scan", readers={messages.SCAN: readers.read_scan}),
        Sensor(name="points", readers={messages.POINTS: readers.read_points}),
        Sensor(name="map_objects", readers={OWN_TYPE: readers.read_map_objects}, watches=False),
    )
}
SENSOR_TYPES = {name: list(sensor.readers) for name, sensor in SENSORS.items()}
ROLES = "odom", "road", *SENSORS, "drive"  # the topics of a bag that a user may name

# The parameters of a simulator's list of objects, which holds all that there is. No message has a field to say so.
GROUND_TRUTH = {"objects.range": 10000.0, "objects.rear_range": 10000.0, "objects.sight_clearance": 1000.0}


def with_ground_truth(parameters: Parameters) -> Parameters:
    """With `GROUND_TRUTH` for each of its parameters that is still at its default."""
    given, usual = parameters.as_mapping(), Parameters().as_mapping()
    unset = [name for name in GROUND_TRUTH if name in parameters.derived or given[name] == usual[name]]
    return parameters.updated({name: GROUND_TRUTH[name] for name in unset})
