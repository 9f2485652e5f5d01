"""Which detection continues which track: the one assignment with the greatest likelihood.

The evidence for a pair is the log of the ratio between two densities: that the track's filter gives to the detection's
place, and that of objects that are new. Ids, class and size add to it, since many detectors give no lasting ids.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import cKDTree
from scipy.special import logit

from ...geometry import Array
from ...road.swept_path import Indices
from ...values.frames import Kind, Table
from .imm import POSITION, STANDING, STEADY

# Lengths are those for a car.
CANDIDATES = 6  # the nearest detections to each track; so the time grows linearly with their number
NEW_DENSITY = 0.002  # 1/m^2, of objects that are new in a frame
LEAST_EVIDENCE = -3.0  # the cost of not matching
JUMP = 0.1  # of its length, the standard deviation of a jump that a box may make while its object does not
LEAST_SIZE = 3.0  # m that count as the length of an established object, which a radar shows as a point
SAME_ID, OTHER_TAG = 2.0, -2.0
OTHER_SIZE = -3.0  # for a box that has nothing of the track's size
SIZE_FLOOR = 1.0  # m; sizes that are small beside this are all alike
SAME_SIZE = 0.3  # of a mover's length; a piece of wall that differs from its box by less may be it
SCORES = 0.002, 0.9  # the least and the most that a score counts as
CONFIRMED = 2.0  # of two tracks that could both take a detection, this favours the one that surely exists


class Matches(NamedTuple):
    tracks: Indices
    boxes: Indices
    evidence: Array


def associate(tracks: Table, boxes: Table, existence: Array, scale: float) -> Matches:
    if not len(tracks) or not len(boxes):
        return Matches(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))
    candidates = _nearest(tracks["states"][:, STEADY, POSITION], boxes["position"])
    evidence = _evidence(tracks, boxes, candidates, scale)
    gains = np.where(evidence > LEAST_EVIDENCE, evidence - LEAST_EVIDENCE + CONFIRMED * existence[:, None], 0.0)
    rows = np.flatnonzero(gains.any(axis=1))
    choices = gains.argmax(axis=1)[rows]
    if len(set(candidates[rows, choices].tolist())) < len(rows):  # not every track can have its best
        rows, choices = _assignment(gains, candidates, len(boxes))
    return Matches(tracks=rows, boxes=candidates[rows, choices], evidence=evidence[rows, choices])


def score_log_odds(boxes: Table, unscored: Array | float) -> Array:
    score = boxes["score"]
    return logit(np.where(np.isnan(score), unscored, np.minimum(np.maximum(score, SCORES[0]), SCORES[1])))


def _nearest(predicted: Table, detected: Table) -> Indices:
    if len(detected) <= CANDIDATES:
        return np.arange(len(detected))[None].repeat(len(predicted), axis=0)
    tree = cKDTree(np.array((detected.real, detected.imag)).T)
    return tree.query(np.array((predicted.real, predicted.imag)).T, CANDIDATES)[1]


def _evidence(tracks: Table, boxes: Table, candidates: Indices, scale: float) -> Array:
    """A row for each track, and a column for each of its candidates."""
    known, length = tracks["box"][:, None], boxes["length"][candidates]
    resized = abs(length - known["length"]) + abs(boxes["width"][candidates] - known["width"])
    # When more or less of an object comes into view, the centre of its box moves though the object does not.
    size = np.maximum(known["length"], LEAST_SIZE * scale * tracks["established"][:, None])
    jump = tracks["noise"][:, :1] + (JUMP * size) ** 2 + (resized / 3) ** 2
    variances = tracks["covariances"][:, None, :, POSITION, POSITION] + jump[:, :, None]
    squared = abs(boxes["position"][candidates][:, :, None] - tracks["states"][:, None, :, POSITION]) ** 2
    densities = (tracks["modes"][:, None] * np.exp(squared / (-2 * variances)) / variances).sum(axis=2)
    evidence = np.log(densities * (scale * scale / (math.tau * NEW_DENSITY)) + 1e-300)
    evidence += OTHER_SIZE * resized / (np.maximum(length, known["length"]) + SIZE_FLOOR * scale)
    evidence += SAME_ID * ((boxes["id"][candidates] == known["id"]) & (known["id"] != 0))
    if (boxes["score"] < 0.5).any():  # a faint box is more likely clutter than an object that was clear
        theirs, ours = (np.minimum(score_log_odds(each, 0.5), 0.0) for each in (boxes, known))
        evidence += np.minimum(theirs[candidates] - ours, 0.0)

    kind = boxes["kind"][candidates]
    evidence += OTHER_TAG * (boxes["tag"][candidates] != known["tag"])
    # A scan takes a vehicle for a piece of wall while it is close to one, or half hidden by one.
    is_a_mover = (tracks["established"] & (tracks["modes"][:, STANDING] < 0.5))[:, None]
    alike = (kind == known["kind"]) | ((kind == Kind.WALL) & is_a_mover & (resized < SAME_SIZE * known["length"]))
    return np.where(alike, evidence, -math.inf)


def _assignment(gains: Array, candidates: Indices, count: int) -> tuple[Indices, Indices]:
    """The tracks that are matched, and the candidate that each takes. For no match, each has a column of its own."""
    size = len(gains)
    columns = np.column_stack((candidates, count + np.arange(size)))
    costs = gains.max() + 1 - np.column_stack((np.where(gains > 0, gains, -0.5), np.zeros(size)))
    graph = csr_matrix((costs.ravel(), columns.ravel(), np.arange(size + 1) * columns.shape[1]), (size, count + size))
    _, taken = min_weight_full_bipartite_matching(graph)
    rows, choices = (candidates == taken[:, None]).nonzero()
    return rows, choices
