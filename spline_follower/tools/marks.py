"""The lights, stop signs and bumps that a picture marks."""

from collections.abc import Sequence
from typing import NamedTuple

from ..io.actors import Actor
from ..road.lane_map import Kind
from ..road.spline import Road


class Mark(NamedTuple):
    kind: Kind
    x: float
    y: float


def marks_of(roads: Sequence[Road], actors: Sequence[Actor]) -> list[Mark]:
    named = {road.name: road for road in roads}
    return [
        Mark(actor.kind, *named.get(actor.road or "", roads[0]).pose(actor.station)[:2])
        for actor in actors
        if actor.kind
    ]
