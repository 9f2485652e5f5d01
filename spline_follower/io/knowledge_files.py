"""What a follower has learned, as a JSON document and as a file."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from ..parameters import Vehicle
from ..values.knowledge import DATA_SHEET, Knowledge, ProvenSteering
from ..values.longitudinal import PedalModel
from ..values.single_track import Model
from .atomic import atomic_output
from .validation import Finite, NonNegative, Positive, build

Format = Literal["spline_follower learned 1"]
MAX_SIZE = 100_000  # bytes; a sound file has about 7,000


@dataclass
class _Pedals:
    throttle_gain: Positive
    brake_gain: Positive
    brake_delay: NonNegative
    drag: Finite


@dataclass
class _Steering:
    model: dict[str, Finite]
    covariance: dict[str, dict[str, Finite]]


@dataclass
class _Document:
    format: Format
    vehicle: dict[str, Finite]
    pedals: _Pedals
    steering: _Steering | None


def to_document(knowledge: Knowledge) -> dict[str, Any]:
    steering = knowledge.steering
    return {
        "format": get_args(Format)[0],
        "vehicle": dict(zip(DATA_SHEET, knowledge.data_sheet, strict=True)),
        "pedals": knowledge.pedals._asdict(),
        "steering": steering
        and {
            "model": steering.model._asdict(),
            "covariance": Model(*(Model(*row)._asdict() for row in steering.covariance))._asdict(),
        },
    }


def from_document(document: Any) -> Knowledge:
    checked = build(_Document, document, "what was learned")
    return Knowledge(
        data_sheet=_in_order(checked.vehicle, DATA_SHEET),
        pedals=PedalModel(**vars(checked.pedals)),
        steering=_proven(checked.steering) if checked.steering else None,
    )


def _proven(steering: _Steering) -> ProvenSteering:
    covariance = tuple(_in_order(row, Model._fields) for row in _in_order(steering.covariance, Model._fields))
    if np.linalg.eigvalsh(covariance)[0] < -1e-9:
        raise ValueError("the steering's covariance has a negative variance")
    model = Model(*_in_order(steering.model, Model._fields))
    return ProvenSteering(model=model, covariance=covariance)


def _in_order(values: Mapping[str, Any], names: Sequence[str]) -> tuple[Any, ...]:
    if odd := sorted(values.keys() ^ set(names)):
        raise ValueError(f"{odd[0]!r} is {'missing' if odd[0] in names else 'not known'}")
    return tuple(values[name] for name in names)


def load_knowledge(path: str | os.PathLike[str], vehicle: Vehicle) -> Knowledge | None:
    """None if there is no such file yet. One that is broken, or is another vehicle's, raises ValueError."""
    file = Path(path).expanduser()
    if not file.exists():
        return None
    try:
        if not file.is_file() or file.stat().st_size > MAX_SIZE:
            raise ValueError("it is no file of learned values")
        knowledge = from_document(json.loads(file.read_bytes()))
        knowledge.check_for(vehicle)
    except (OSError, ValueError, RecursionError) as error:
        raise ValueError(f"{file} cannot be started from: {error}. Name another file, or delete it") from error
    return knowledge


def save_knowledge(path: str | os.PathLike[str], knowledge: Knowledge) -> None:
    with atomic_output(Path(path).expanduser()) as draft:
        draft.write_text(json.dumps(to_document(knowledge), indent=1) + "\n")
