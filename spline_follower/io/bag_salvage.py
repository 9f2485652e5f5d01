"""What can still be read of a bag file that was cut short, as when the recorder was killed or the disk filled up.

`rosbags` needs the index at the end of a file, so these read from the front, as far as the data goes.
"""

import math
import sqlite3
import struct
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

from rosbags.rosbag2 import storage_mcap

_MCAP_MAGIC = b"\x89MCAP0\r\n"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = 3, 4, 5, 6


class Topic(NamedTuple):
    """A topic with the definition of its type, which is empty if the bag has none."""

    name: str
    type: str
    definition: str = ""
    is_idl: bool = False


class _Salvaged:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._count = 0
        self.start, self.end = math.inf, -math.inf
        found = {}
        with suppress(Exception):  # whatever the damage raises, the readable part ends there
            for topic, time, _ in self._records():
                found[topic.name] = topic
                self.start, self.end, self._count = min(self.start, time), max(self.end, time), self._count + 1
        self.topics = list(found.values())

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        for _, (topic, time, data) in zip(range(self._count), self._records(), strict=False):
            if topic.name in topics:
                yield topic.name, time, data

    def _records(self) -> Iterator[tuple[Topic, int, bytes]]:
        raise NotImplementedError


class _SalvagedMcap(_Salvaged):
    def _records(self) -> Iterator[tuple[Topic, int, bytes]]:
        schemas = {0: ("", "", False)}
        channels: dict[int, Topic] = {}
        with self._path.open("rb") as file:
            if file.read(len(_MCAP_MAGIC)) != _MCAP_MAGIC:
                return
            for kind, body in _mcap_records(file, self._path.stat().st_size):
                if kind == _MESSAGE:
                    channel, _, time = struct.unpack_from("<HIQ", body)
                    yield channels[channel], time, body[22:]
                elif kind == _SCHEMA:
                    fields = BytesIO(body[2:])
                    name, encoding, definition = (_text(fields) for _ in range(3))
                    schemas[struct.unpack_from("<H", body)[0]] = name, definition, encoding.endswith("idl")
                elif kind == _CHANNEL:
                    channel, schema = struct.unpack_from("<HH", body)
                    channels[channel] = Topic(_text(BytesIO(body[4:])), *schemas[schema])


def _text(stream: BinaryIO) -> str:
    return stream.read(int.from_bytes(stream.read(4), "little")).decode()


def _mcap_records(stream: BinaryIO, end: int) -> Iterator[tuple[int, bytes]]:
    """Every whole record, those inside chunks too."""
    while stream.tell() + 9 <= end:
        kind, length = struct.unpack("<BQ", stream.read(9))
        body = stream.read(min(length, end - stream.tell()))
        if kind == _CHUNK:
            (size,) = struct.unpack_from("<Q", body, 16)
            compression = _text(BytesIO(body[28:]))
            records = body[40 + len(compression) :]
            if compression:  # half a chunk is of use only if it is not compressed
                records = storage_mcap.DECOMPRESSORS[compression](records, size)
            yield from _mcap_records(BytesIO(records), len(records))
        elif len(body) == length:
            yield kind, body


class _SalvagedDatabase(_Salvaged):
    def _records(self) -> Iterator[tuple[Topic, int, bytes]]:
        with closing(sqlite3.connect(f"{self._path.resolve().as_uri()}?immutable=1", uri=True)) as database:
            # Without this, SQLite refuses a file that is shorter than its header says. The file stays read-only.
            database.execute("PRAGMA writable_schema = ON")
            definitions = {}
            with suppress(sqlite3.Error):  # Humble stores none
                query = "SELECT topic_type, encoded_message_definition, encoding FROM message_definitions"
                definitions = {
                    kind: (text, encoding.endswith("idl")) for kind, text, encoding in database.execute(query)
                }
            topics = {
                key: Topic(name, kind, *definitions.get(kind, ("", False)))
                for key, name, kind in database.execute("SELECT id, name, type FROM topics")
            }
            for key, time, data in database.execute("SELECT topic_id, timestamp, data FROM messages ORDER BY id"):
                yield topics[key], time, data


SALVAGERS = {".mcap": _SalvagedMcap, ".db3": _SalvagedDatabase}
