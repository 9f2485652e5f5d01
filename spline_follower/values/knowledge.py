"""All that a follower has learned of its vehicle, from which another can go on."""

from typing import NamedTuple

from ..parameters import Vehicle
from .longitudinal import PedalModel
from .single_track import Model

# What is learned is relative to these `vehicle.` parameters, so it holds only where they are the same.
DATA_SHEET = "wheelbase", "odometry_offset", "max_steering_angle", "max_acceleration", "max_deceleration"


class ProvenSteering(NamedTuple):
    model: Model
    covariance: tuple[tuple[float, ...], ...]  # of its fields


class Knowledge(NamedTuple):
    data_sheet: tuple[float, ...]  # in the order of DATA_SHEET
    pedals: PedalModel
    steering: ProvenSteering | None = None

    def check_for(self, vehicle: Vehicle) -> None:
        for name, learned_with, given in zip(DATA_SHEET, self.data_sheet, data_sheet(vehicle), strict=True):
            if learned_with != given:
                raise ValueError(f"it was learned with vehicle.{name} at {learned_with:g}, which is now {given:g}")


def data_sheet(vehicle: Vehicle) -> tuple[float, ...]:
    return tuple(getattr(vehicle, name) for name in DATA_SHEET)
