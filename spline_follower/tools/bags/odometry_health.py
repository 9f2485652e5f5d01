"""What is wrong with a bag's odometry, judged from every message and not only those that a tick used."""

from array import array

import numpy as np

from ..outcome import finite

_WINDOW = 0.5  # s each way, over which the pose gives a speed
_MOVING = 0.1  # m/s
_NOTABLE_SHARE, _NOTABLE_COUNT = 0.05, 10  # of messages with a flaw; fewer do no harm
_SPIKE_FACTOR, _SPIKE_MARGIN = 2.0, 3.0  # a speed over this many times the pose's, plus this many m/s, is a spike


class OdometryHealth:
    """Add each message, then ask for `problems`."""

    def __init__(self) -> None:
        self._samples = array("d")

    def add(self, stamp: float, x: float, y: float, speed: float) -> None:
        self._samples.extend((stamp, x, y, speed))

    def problems(self, topic: str, first_stamp: float, start: float) -> list[str]:
        """A sentence for each kind of flaw from the first tick on, which has this stamp and lies `start` s in."""
        table = finite(self._samples).reshape(-1, 4)
        if start:
            table = table[np.logical_or.accumulate(table[:, 0] >= first_stamp)]
        sound = ~np.isnan(table).any(axis=1)
        stamp, x, y, speed = table[sound].T
        found = []
        if not sound.all():
            found.append(f"{(~sound).sum()} messages hold NaN or an impossible value")
        if len(stamp) > 2:
            steps = np.diff(stamp)
            if (stalled := (steps <= 0).mean()) > _NOTABLE_SHARE:
                found.append(f"{stalled:.0%} of stamps are no later than the one before, so those messages go unused")
            time = start + max(stamp[0] - first_stamp, 0) + np.r_[0, np.cumsum(np.maximum(steps, 0))]
            # A source that reports less often than it publishes is still for a few messages, and then leaps.
            same = (np.diff(x) == 0) & (np.diff(y) == 0)
            before = np.searchsorted(time, time - _WINDOW)
            after = np.searchsorted(time, time + _WINDOW, side="right") - 1
            behind, ahead = np.hypot(x - x[before], y - y[before]), np.hypot(x[after] - x, y[after] - y)
            under_way = (np.minimum(behind, ahead) > _MOVING * _WINDOW)[1:]
            if (same & under_way).sum() > max(_NOTABLE_SHARE * under_way.sum(), _NOTABLE_COUNT):
                found.append(
                    f"{same.mean():.0%} of positions repeat the one before, even while moving, so the pose is older "
                    "than its stamp says"
                )
            pose_speed = (behind + ahead) / np.maximum(time[after] - time[before], 1e-3)
            spikes = np.flatnonzero(np.abs(speed) > _SPIKE_FACTOR * pose_speed + _SPIKE_MARGIN)
            if spikes.size:
                worst = spikes[np.argmax(np.abs(speed[spikes]))]
                found.append(
                    f"speed spikes in {spikes.size} of {len(speed)} messages, up to {abs(speed[worst]):.1f} m/s at "
                    f"{time[worst]:.1f} s, where the pose shows {pose_speed[worst]:.1f} m/s"
                )
        return [f"Odometry on {topic}: {flaw}." for flaw in found]
