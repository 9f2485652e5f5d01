"""A bag's TF, answering as tf2 does: interpolated, never extrapolated, and ten seconds deep."""

import math
from bisect import bisect_left, insort
from collections import deque
from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ...geometry import Array
from ...io.bag import BagError
from ...runtime.conversion import frame_name, seconds, stamp_nanoseconds
from ...runtime.frames import Vector, is_rotation, transform, xyz, xyzw
from ...runtime.placement import StampedTransform

_DEPTH = 10_000_000_000  # ns
_CLOCK_RESET = 1_000_000_000  # ns; a stamp this long before the newest is not just late
_MAX_UNREAD = 10_000
_STAMP = attrgetter("stamp")


class _Pose(NamedTuple):
    stamp: int
    translation: Vector
    quaternion: tuple[float, ...]


class _Link(NamedTuple):
    parent: str
    static: bool
    history: list[_Pose]

    def at(self, stamp: int) -> Array | None:
        oldest, newest = self.history[0], self.history[-1]
        if self.static or stamp == newest.stamp:
            return transform(Rotation.from_quat(newest.quaternion).as_matrix(), newest.translation)
        if not oldest.stamp <= stamp < newest.stamp:
            return None
        after = max(bisect_left(self.history, stamp, key=_STAMP), 1)
        first, second = self.history[after - 1 : after + 1]
        share = (stamp - first.stamp) / (second.stamp - first.stamp or 1)
        start, end = Rotation.from_quat(first.quaternion), Rotation.from_quat(second.quaternion)
        rotation = start * Rotation.from_rotvec(share * (start.inv() * end).as_rotvec())
        translation = (1 - share) * np.array(first.translation) + share * np.array(second.translation)
        return transform(rotation.as_matrix(), translation)


class TransformTree:
    """TF can be most of a bag and is seldom needed, so it is decoded only once somebody asks."""

    def __init__(self) -> None:
        self.used = False  # a moving link has gone into an answer
        self.damage = ""  # about the last message that could not be decoded
        self._links: dict[str, _Link] = {}
        self._unread: deque[tuple[Callable[[bytes], Any], bytes]] = deque(maxlen=_MAX_UNREAD)

    def add(self, decode: Callable[[bytes], Any], data: bytes, static: bool) -> None:
        """One TFMessage, still in its bytes."""
        if static:
            self._insert(decode(data), static=True)
        else:
            self._unread.append((decode, data))

    def lookup(self, target: str, source: str, time: float | None) -> StampedTransform | None:
        """A `runtime.placement.Lookup`."""
        while self._unread:
            decode, data = self._unread.popleft()
            try:
                self._insert(decode(data), static=False)
            except BagError as error:
                self.damage = f"{error}; it is left out."
        above_target, above_source = self._ancestry(target), self._ancestry(source)
        common = next((frame for frame in above_source if frame in above_target), None)
        if common is None:
            return None
        chains = [
            [self._links[frame] for frame in frames[: frames.index(common)]] for frames in (above_target, above_source)
        ]
        newest = [link.history[-1].stamp for chain in chains for link in chain if not link.static]
        self.used = self.used or bool(newest)
        stamp = min(newest, default=0) if time is None else round(time * 1e9)
        target_pose, source_pose = (_compose(chain, stamp) for chain in chains)
        if target_pose is None or source_pose is None:
            return None
        return StampedTransform(time=seconds(stamp), matrix=np.linalg.inv(target_pose) @ source_pose)

    def _ancestry(self, frame: str) -> list[str]:
        frames = [frame]
        while (link := self._links.get(frames[-1])) and link.parent not in frames:
            frames.append(link.parent)
        return frames

    def _insert(self, message: Any, static: bool) -> None:
        for item in message.transforms:
            child, parent = frame_name(item.child_frame_id), frame_name(item.header.frame_id)
            pose = _Pose(
                stamp_nanoseconds(item.header.stamp), xyz(item.transform.translation), xyzw(item.transform.rotation)
            )
            if not (math.isfinite(sum(pose.translation)) and is_rotation(pose.quaternion)):
                continue
            link = self._links.get(child)
            continues = link and not (static or link.static) and link.parent == parent
            if not (link and continues and pose.stamp >= link.history[-1].stamp - _CLOCK_RESET):
                link = self._links[child] = _Link(parent, static, [])
            insort(link.history, pose)
            del link.history[: bisect_left(link.history, link.history[-1].stamp - _DEPTH, key=_STAMP)]


def _compose(chain: list[_Link], stamp: int) -> Array | None:
    """The pose of the chain's first frame in the parent of its last."""
    pose = np.eye(4)
    for link in chain:
        if (step := link.at(stamp)) is None:
            return None
        pose = step @ pose
    return pose
