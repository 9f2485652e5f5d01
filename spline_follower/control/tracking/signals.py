"""Stop lines, and what each shows. A line does not move, so it needs a mean place and no filter.

Red holds until green is confirmed, whether or not the light stays in view. Each line has a measure of the evidence
for stopping, from 0 to 1. Frames that say stop raise it quickly, frames that say green lower it slowly, and the line
changes only at the two ends.
"""

import cmath
from dataclasses import dataclass
from itertools import count
from typing import Any

from ...geometry import angle_between, clamp
from ...parameters import Parameters
from ...values.frames import STOP_LINE_TAGS, Frame, Signal
from ...values.tracks import StopLine

# Times are for a car, and shrink with a smaller vehicle.
STOP_TIME, GREEN_TIME = 0.25, 0.65  # s of frames that confirm each; a classifier's flicker is shorter
FRAME_TIMES = 0.1, 0.2  # s that a line's first frame counts for, and the most that any does
SAME_DIRECTION = 0.8  # rad between two reports of one line
GATE, RANGE_GATE = 1.0, 0.05  # wheelbases along the road, and m more for each metre from which it was last seen
SMOOTHING = 0.2  # of a report's difference from the known place is taken
PASSED = 2.0  # wheelbases behind the rear axle, from which a line that is out of view is forgotten
CAUTION = Signal.GREEN, Signal.SIGN, Signal.UNKNOWN, Signal.AMBER, Signal.RED  # of two reports, the later one counts


@dataclass
class _Line:
    number: int
    position: complex
    yaw: float
    width: float
    signal: Signal  # the last that asked for a stop; green until there is one
    seen_at: float
    seen_from: float = 0.0  # m
    evidence: float = 0.0
    confirmed: bool = False


class SignalTracker:
    def __init__(self, parameters: Parameters) -> None:
        self._numbers = count()
        self._lines: list[_Line] = []
        self.configure(parameters)

    def configure(self, parameters: Parameters) -> None:
        self._vehicle, self._timeout = parameters.vehicle, parameters.objects.timeout

    def forget_unseen(self, now: float) -> None:
        self._lines = [line for line in self._lines if self._is_in_view(line, now)]

    def update(self, frame: Frame, heading: float) -> None:
        reports: dict[int, tuple[_Line, Any, Signal]] = {}
        for box in frame.stop_lines:
            signal = STOP_LINE_TAGS[box["tag"].casefold()]
            line = self._line_of(box, signal, frame.time)
            if line.number not in reports or CAUTION.index(signal) > CAUTION.index(reports[line.number][2]):
                reports[line.number] = line, box, signal
        for line, box, signal in reports.values():
            _take(line, box, signal, frame, self._vehicle.time_scale)
        axis, passed = cmath.rect(1.0, heading), -PASSED * self._vehicle.wheelbase
        self._lines = [
            line
            for line in self._lines
            if self._is_in_view(line, frame.time)
            or (line.confirmed and ((line.position - frame.viewpoint) / axis).real > passed)
        ]

    def stop_lines(self, now: float) -> tuple[StopLine, ...]:
        return tuple(
            StopLine(
                number=line.number,
                position=line.position,
                yaw=line.yaw,
                width=line.width,
                signal=line.signal if line.evidence else Signal.GREEN,
                confirmed=line.confirmed,
                in_view=self._is_in_view(line, now),
            )
            for line in self._lines
        )

    def _is_in_view(self, line: _Line, now: float) -> bool:
        return abs(now - line.seen_at) < self._timeout

    def _line_of(self, box: Any, signal: Signal, time: float) -> _Line:
        """The known line that a report is of, or else a new one."""
        position, yaw, width = complex(box["position"]), float(box["yaw"]), float(box["width"])

        def is_same(line: _Line) -> bool:
            local, slack = (position - line.position) * cmath.rect(1.0, -yaw), RANGE_GATE * line.seen_from
            return (
                abs(local.real) < GATE * self._vehicle.wheelbase + slack
                and abs(local.imag) < max(width, self._vehicle.width) / 2
                and abs(angle_between(line.yaw, yaw)) < SAME_DIRECTION
                and (line.signal is Signal.SIGN) == (signal is Signal.SIGN)
            )

        line = min(filter(is_same, self._lines), key=lambda line: abs(position - line.position), default=None)
        if line is None:
            seen_at = time - FRAME_TIMES[0] * self._vehicle.time_scale
            line = _Line(next(self._numbers), position, yaw, width, signal, seen_at=seen_at)
            self._lines.append(line)
        return line


def _take(line: _Line, box: Any, signal: Signal, frame: Frame, time_scale: float) -> None:
    lasted = clamp((frame.time - line.seen_at) / time_scale, 0.0, FRAME_TIMES[1])
    if signal is not Signal.GREEN:
        line.signal, change = signal, lasted / STOP_TIME
    else:  # one green frame is enough against a stop that is not confirmed
        change = -lasted / (GREEN_TIME if line.confirmed else STOP_TIME)
    line.evidence = clamp(line.evidence + change, 0.0, 1.0)
    line.confirmed = line.evidence == 1 or (line.confirmed and line.evidence > 0)
    line.position += SMOOTHING * (complex(box["position"]) - line.position)
    line.yaw += SMOOTHING * angle_between(line.yaw, float(box["yaw"]))
    line.width, line.seen_at = float(box["width"]), max(frame.time, line.seen_at)
    line.seen_from = abs(line.position - frame.viewpoint)
