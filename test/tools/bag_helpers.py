"""Bags written the ways that recorders write them. Importing this skips a test module where rosbags is absent."""

import contextlib
import sqlite3
from functools import cache
from typing import NamedTuple

import pytest

pytest.importorskip("rosbags", reason="needs rosbags, which only pip has")

from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from spline_follower.io.bag import known_types
from spline_follower.io.bag_topics import open_bag
from spline_follower.tools.bags.record import blank

SECOND = 1_000_000_000


class Record(NamedTuple):
    topic: str
    kind: str
    received: int
    message: object  # or its bytes


@cache
def store(package=""):
    return known_types(package)


def message(kind, **fields):
    made = blank(store(), kind)
    for name, value in fields.items():
        setattr(made, name, value)
    return made


def read_records(path, decoded=True):
    with open_bag(path) as bag:
        items = (bag.messages if decoded else bag.undecoded)(list(bag.types))
        return [Record(topic, bag.types[topic], time, item if decoded else bytes(item)) for topic, time, item in items]


def write_bag(path, records, storage="mcap", compression=None, definitions=True):
    writer = Writer(path, version=9, storage_plugin=StoragePlugin[storage.upper()])
    if compression:
        writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
    with writer:
        connections = {}
        for topic, kind, received, item in sorted(records, key=lambda record: record.received):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store(kind.partition("/")[0]))
            data = item if isinstance(item, bytes) else store().serialize_cdr(item, kind)
            writer.write(connections[topic], received, data)
    if not definitions:  # as Humble writes sqlite3
        with contextlib.closing(sqlite3.connect(next(path.glob("*.db3")))) as database, database:
            database.execute("DROP TABLE message_definitions")
            database.execute("UPDATE schema SET schema_version = 3")
    return path


def without(records, *topics):
    return [record for record in records if record.topic not in topics]
