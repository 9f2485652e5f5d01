"""Which detection continues which track. It goes by place, since many detectors give no lasting ids."""

from collections.abc import Sequence

import numpy as np

from .frame import Frame
from .target import Target


def associate(targets: Sequence[Target], frame: Frame, bump_tag: str) -> dict[int, Target]:
    """By the index of the detection. Of the pairs within a gate, the closest are taken first."""
    if not targets or not frame.objects:
        return {}
    predicted = np.array([[target.motion.position] for target in targets])
    distances = np.abs(predicted - (frame.table[0] + 1j * frame.table[1]))
    rows, columns = (distances < [[target.gate] for target in targets]).nonzero()
    pairs = sorted(zip(distances[rows, columns].tolist(), rows.tolist(), columns.tolist(), strict=True))
    matches: dict[int, Target] = {}
    taken = set()
    for _, row, index in pairs:
        same_kind = targets[row].is_bump == (frame.objects[index].tag.casefold() == bump_tag)
        if same_kind and row not in taken and index not in matches:
            matches[index] = targets[row]
            taken.add(row)
    return matches
