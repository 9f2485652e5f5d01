"""One frame from a detector's and a laser scan's, since the tracker takes what a frame lacks as missed."""

from collections import deque

import numpy as np

from ..parameters import Parameters
from ..values import DetectedObject, Detections
from .frames import quiet

FRAMES_KEPT = 20  # half a second of a fast scanner, to match a detector that answers late
MAX_WAIT = 0.15  # s that one source waits for the other; just over the period of most detectors


class Fusion:
    """Give it each source's frames as they come, and ask for `latest` on every tick."""

    def __init__(self) -> None:
        self._frames: dict[str, deque[Detections]] = {}
        self._fused: Detections | None = None
        self._fused_at = 0.0

    def add(self, source: str, frame: Detections) -> None:
        """`source` is objects or scan."""
        self._frames.setdefault(source, deque(maxlen=FRAMES_KEPT)).append(frame)

    def latest(self, now: float, parameters: Parameters) -> Detections | None:
        newest = [frames[-1] for frames in self._frames.values()]
        if len(newest) < 2:
            return newest[0] if newest else None
        if unsound := [frame for frame in newest if not frame.time <= now + parameters.objects.timeout]:
            return unsound[0]  # for the tracker to refuse
        if now < self._fused_at:  # the clock has jumped back
            self._fused = None
        fresh = [frame.time for frame in newest if self._fused is None or frame.time > self._fused.time]
        if len(fresh) == len(newest) or (fresh and now - self._fused_at >= MAX_WAIT):
            time = min(fresh)
            with quiet():
                self._fused = _fuse(self._nearest("objects", time), self._nearest("scan", time), time, parameters)
            self._fused_at = now
        return self._fused

    def fault(self, now: float, parameters: Parameters) -> str:
        """The tracker cannot tell that one of two sources has fallen silent."""
        timeout = parameters.objects.timeout
        silent = [source for source, frames in self._frames.items() if now - frames[-1].time > timeout]
        if len(self._frames) < 2 or len(silent) != 1:
            return ""
        return (
            f"Stopped because nothing newer than objects.timeout ({timeout:g} s) came on {silent[0]}; "
            "driving resumes on fresh data."
        )

    def _nearest(self, source: str, time: float) -> Detections:
        return min(reversed(self._frames[source]), key=lambda frame: abs(frame.time - time))


def _fuse(objects: Detections, scan: Detections, time: float, parameters: Parameters) -> Detections:
    age = time - objects.time
    boxes = [box._replace(x=box.x + box.vx * age, y=box.y + box.vy * age) for box in objects.objects]
    explained = _inside(list(scan.objects), boxes, parameters.objects.lateral_margin)
    unexplained = [cluster for cluster, known in zip(scan.objects, explained, strict=True) if not known]
    return Detections(time=time, objects=boxes + unexplained, range=scan.range)


def _inside(clusters: list[DetectedObject], boxes: list[DetectedObject], margin: float) -> list[bool]:
    """Which clusters lie wholly inside one of the boxes. Those are the same thing, and the box has its class."""
    if not clusters or not boxes:
        return [False] * len(clusters)
    x, y, yaw, length, width = _columns(clusters)[:, :, None]
    box_x, box_y, box_yaw, box_length, box_width = _columns(boxes)[:, None, :]
    along = (x - box_x) * np.cos(box_yaw) + (y - box_y) * np.sin(box_yaw)
    across = (y - box_y) * np.cos(box_yaw) - (x - box_x) * np.sin(box_yaw)
    cos, sin = np.abs(np.cos(yaw - box_yaw)), np.abs(np.sin(yaw - box_yaw))
    fits_along = np.abs(along) + (length * cos + width * sin) / 2 <= box_length / 2 + margin
    fits_across = np.abs(across) + (length * sin + width * cos) / 2 <= box_width / 2 + margin
    return (fits_along & fits_across).any(axis=1).tolist()


def _columns(items: list[DetectedObject]) -> np.ndarray:
    return np.array([(item.x, item.y, item.yaw, item.length, item.width) for item in items]).T
