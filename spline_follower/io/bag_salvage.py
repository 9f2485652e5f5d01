"""What can still be read of a bag file that was cut short, as when the recorder was killed or the disk filled up.

`rosbags` needs the index at the end of a file, so these read from the front, as far as the data goes.
"""

import math
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from mcap.data_stream import ReadDataStream
from mcap.exceptions import EndOfFile
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader

from .bag_messages import Topic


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
        schemas = {0: ("", "", False)}  # MCAP's id for none
        channels: dict[int, Topic] = {}
        with self._path.open("rb") as file:
            for record in _mcap_records(file):
                if isinstance(record, Message):
                    yield channels[record.channel_id], record.log_time, record.data
                elif isinstance(record, Schema):
                    schemas[record.id] = record.name, record.data.decode(), record.encoding.endswith("idl")
                elif isinstance(record, Channel):
                    channels[record.id] = Topic(record.topic, *schemas[record.schema_id])


def _mcap_records(file: BinaryIO) -> Iterator[McapRecord]:
    """Every whole record. A chunk holds many seconds, so the one that the cut runs through is read too."""
    whole = 0
    try:
        for record in StreamReader(file).records:
            yield record
            whole = file.tell()
    except EndOfFile:
        file.seek(whole)
        stream = ReadDataStream(file)
        opcode, _length = stream.read1(), stream.read8()
        if opcode == Opcode.CHUNK and not (chunk := Chunk.read(stream)).compression:
            yield from StreamReader(BytesIO(chunk.data), skip_magic=True).records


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
