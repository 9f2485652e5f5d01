"""Which detection continues which track. The gate is by place, since many detectors give no lasting ids."""

from collections.abc import Sequence

import numpy as np

from ...values import DetectedObject
from ...values.tracks import WALL_TAG
from .frame import Frame
from .target import Target

SAME_SIZE = 0.3  # of a mover's length; a piece of wall that differs from its box by less is taken for it


def associate(targets: Sequence[Target], frame: Frame, bump_tag: str) -> dict[int, Target]:
    """By the index of the detection. Of the pairs within a gate, those with the same id go first, then the closest."""
    if not targets or not frame.objects:
        return {}
    predicted = np.array([[target.motion.position] for target in targets])
    distances = np.abs(predicted - (frame.table[0] + 1j * frame.table[1]))
    rows, columns = (distances < [[target.gate] for target in targets]).nonzero()
    pairs = sorted(
        (targets[row].detected.id != frame.objects[index].id, distances.item(row, index), row, index)
        for row, index in zip(rows.tolist(), columns.tolist(), strict=True)
    )
    matches: dict[int, Target] = {}
    taken = set()
    for _, _, row, index in pairs:
        if row not in taken and index not in matches and _is_alike(targets[row], frame.objects[index], bump_tag):
            matches[index] = targets[row]
            taken.add(row)
    return matches


def _is_alike(target: Target, item: DetectedObject, bump_tag: str) -> bool:
    if item.tag != WALL_TAG:
        return target.is_bump == (item.tag.casefold() == bump_tag)
    width, length = sorted((item.length, item.width))
    alike = abs(length - target.length) + abs(width - target.width) < SAME_SIZE * target.length
    return alike and target.established and target.moves


def is_part_of_a_mover(position: complex, targets: Sequence[Target]) -> bool:
    """A scan takes a vehicle for a piece of wall while it is close to one, or half hidden by one."""
    return any(one.moves and abs(position - one.motion.position) < one.length + one.gate for one in targets)
