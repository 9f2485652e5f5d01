"""The one error of roads and road files, and the limits of their size."""

MAX_POINTS = 2_000_000
MAX_LENGTH = 1e7  # m


class RoadError(ValueError):
    """A road or a road file cannot be used; the message names the place and the cause."""

    def __init__(self, message: str, point: int | None = None) -> None:
        super().__init__(message)
        self.point = point  # index of the waypoint at fault, so that a reader can name its line
