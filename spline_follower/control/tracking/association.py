"""Which detection continues which track. The gate is by place, since many detectors give no lasting ids."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...values import DetectedObject
from ...values.tracks import WALL_TAG
from .frame import Frame
from .target import Target

SAME_SIZE = 0.3  # of a mover's length; a piece of wall that differs from its box by less is taken for it

Pair = tuple[bool, float, int, int]  # whether the ids differ, the distance, and the indices of the track and detection


def associate(targets: Sequence[Target], frame: Frame, bump_tag: str) -> dict[int, Target]:
    """By the index of the detection. Of the pairs within a gate, those with the same id go first, then the closest."""
    matches: dict[int, Target] = {}
    for pairs in (_pairs_by_id, _pairs_by_place):
        taken = set(matches.values())
        if frame.objects and (left := [target for target in targets if target not in taken]):
            for *_, row, index in sorted(pairs(left, frame)):
                target = left[row]
                if target not in taken and index not in matches and _is_alike(target, frame.objects[index], bump_tag):
                    matches[index] = target
                    taken.add(target)
    return matches


def _pairs_by_id(targets: Sequence[Target], frame: Frame) -> Iterator[Pair]:
    """Where each object has an id of its own, most tracks need no search."""
    indices = {item.id: index for index, item in enumerate(frame.objects)}
    for row, target in enumerate(targets if len(indices) == len(frame.objects) else ()):
        if (index := indices.get(target.detected.id)) is not None:
            distance = abs(target.motion.position - complex(frame.table[0, index], frame.table[1, index]))
            if distance < target.gate:
                yield False, distance, row, index


def _pairs_by_place(targets: Sequence[Target], frame: Frame) -> Iterator[Pair]:
    predicted = np.array([[target.motion.position] for target in targets])
    distances = np.abs(predicted - (frame.table[0] + 1j * frame.table[1]))
    rows, columns = (distances < [[target.gate] for target in targets]).nonzero()
    for row, index in zip(rows.tolist(), columns.tolist(), strict=True):
        yield targets[row].detected.id != frame.objects[index].id, distances.item(row, index), row, index


def _is_alike(target: Target, item: DetectedObject, bump_tag: str) -> bool:
    if item.tag != WALL_TAG:
        return target.is_bump == (item.tag.casefold() == bump_tag)
    width, length = sorted((item.length, item.width))
    alike = abs(length - target.length) + abs(width - target.width) < SAME_SIZE * target.length
    return alike and target.established and target.moves


def is_part_of_a_mover(position: complex, targets: Sequence[Target]) -> bool:
    """A scan takes a vehicle for a piece of wall while it is close to one, or half hidden by one."""
    return any(one.moves and abs(position - one.motion.position) < one.length + one.gate for one in targets)
