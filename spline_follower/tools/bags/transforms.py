"""A bag's TF, answering as tf2 does: interpolated, never extrapolated, and ten seconds deep."""

import math
from bisect import bisect_left, insort
from collections import deque
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

from ...runtime.conversion import frame_name, stamp_nanoseconds
from ...runtime.frames import Transform

_DEPTH = 10_000_000_000  # ns
_MOST_UNREAD = 10_000


class _Vector(NamedTuple):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0


class _Rotation(NamedTuple):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    w: float = 1.0


class _Pose(NamedTuple):
    translation: _Vector = _Vector()
    rotation: _Rotation = _Rotation()

    def then(self, inner: "_Pose") -> "_Pose":
        (a, b, c, d), (x, y, z, w) = self.rotation, inner.rotation
        rotation = _Rotation(
            d * x + a * w + b * z - c * y,
            d * y - a * z + b * w + c * x,
            d * z + a * y - b * x + c * w,
            d * w - a * x - b * y - c * z,
        )
        return _Pose(_Vector(*Transform.of(*self).move(*inner.translation)), rotation)

    def inverse(self) -> "_Pose":
        (x, y, z), (a, b, c, d) = self
        return _Pose(rotation=_Rotation(-a, -b, -c, d)).then(_Pose(_Vector(-x, -y, -z)))

    def toward(self, other: "_Pose", share: float) -> "_Pose":
        """Straight between the positions, and along the shorter arc between the rotations."""
        cosine = sum(mine * theirs for mine, theirs in zip(self.rotation, other.rotation, strict=True))
        angle = math.acos(min(abs(cosine), 1 - 1e-15))
        mine, theirs = (math.sin(part * angle) / math.sin(angle) for part in (1 - share, share))
        theirs = math.copysign(theirs, cosine)
        return _Pose(
            _Vector(*(a + share * (b - a) for a, b in zip(self.translation, other.translation, strict=True))),
            _Rotation(*(mine * a + theirs * b for a, b in zip(self.rotation, other.rotation, strict=True))),
        )


class _Link(NamedTuple):
    parent: str
    static: bool
    history: list[tuple[int, _Pose]]

    def at(self, time: int) -> _Pose | None:
        history = self.history
        if self.static or time == history[-1][0]:
            return history[-1][1]
        if not history[0][0] <= time < history[-1][0]:
            return None
        after = max(bisect_left(history, (time,)), 1)
        (start, first), (end, second) = history[after - 1 : after + 1]
        return first.toward(second, (time - start) / (end - start or 1))


class TransformTree:
    """TF can be most of a bag and is seldom needed, so it is decoded only once somebody asks."""

    def __init__(self) -> None:
        self.used = False  # a moving link has gone into an answer
        self._links: dict[str, _Link] = {}
        self._unread: deque[tuple[Callable[[bytes], Any], bytes]] = deque(maxlen=_MOST_UNREAD)

    def add(self, decode: Callable[[bytes], Any], data: bytes, static: bool) -> None:
        """One TFMessage, still in its bytes."""
        if static:
            self._take(decode(data), static=True)
        else:
            self._unread.append((decode, data))

    def lookup(self, target: str, source: str, time: float | None) -> Any:
        """As `ros.inputs.Lookup` describes."""
        while self._unread:
            decode, data = self._unread.popleft()
            self._take(decode(data), static=False)
        above_target, above_source = self._ancestry(target), self._ancestry(source)
        meeting = next((frame for frame in above_source if frame in above_target), None)
        if meeting is None:
            return None
        chains = [[self._links[f] for f in frames[: frames.index(meeting)]] for frames in (above_target, above_source)]
        newest = [link.history[-1][0] for chain in chains for link in chain if not link.static]
        self.used = self.used or bool(newest)
        stamp = min(newest, default=0) if time is None else round(time * 1e9)
        ends = [_Pose(), _Pose()]
        for side, chain in enumerate(chains):
            for link in chain:
                if (pose := link.at(stamp)) is None:
                    return None
                ends[side] = pose.then(ends[side])
        header = SimpleNamespace(stamp=SimpleNamespace(sec=stamp // 10**9, nanosec=stamp % 10**9))
        return SimpleNamespace(header=header, transform=ends[0].inverse().then(ends[1]))

    def _ancestry(self, frame: str) -> list[str]:
        frames = [frame]
        while (link := self._links.get(frames[-1])) and link.parent not in frames:
            frames.append(link.parent)
        return frames

    def _take(self, message: Any, static: bool) -> None:
        for item in message.transforms:
            child, parent = frame_name(item.child_frame_id), frame_name(item.header.frame_id)
            stamp, move, turn = (
                stamp_nanoseconds(item.header.stamp),
                item.transform.translation,
                item.transform.rotation,
            )
            pose = _Pose(_Vector(move.x, move.y, move.z), _Rotation(turn.x, turn.y, turn.z, turn.w))
            if not math.isfinite(sum(pose.translation) + sum(pose.rotation)):
                continue
            link = self._links.get(child)
            # A stamp from well before the newest means that the clock was reset.
            if static or link is None or link[:2] != (parent, static) or stamp < link.history[-1][0] - _DEPTH // 10:
                link = self._links[child] = _Link(parent, static, [])
            insort(link.history, (stamp, pose))
            del link.history[: bisect_left(link.history, (link.history[-1][0] - _DEPTH,))]
