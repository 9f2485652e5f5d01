"""The line that the steering follows."""

from ...parameters import Parameters
from ...values.estimate import Estimate
from ...values.plan import Line


class LineKeeper:
    def __init__(self, parameters: Parameters) -> None:
        self.configure(parameters)

    def configure(self, parameters: Parameters) -> None:
        self._parameters = parameters

    def update(self, estimate: Estimate) -> Line | None:
        progress = estimate.progress
        return None if progress is None else Line(road=progress.road, station=progress.place.station)
