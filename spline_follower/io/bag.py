"""Bags, read as a stream with no ROS installed: a folder or a bare file, MCAP, sqlite3 or ROS 1, whole or cut short."""

import math
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import MessageDefinitionFormat
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from .bag_messages import Topic, installed_definitions, own_definitions

_STORAGE_SUFFIXES = ".mcap", ".db3"
_IDL_PART = re.compile(r"^={80}\nIDL: .*\n", re.MULTILINE)


class BagError(ValueError):
    """A bag cannot be read; the message names the cause."""


def known_types(package: str = "") -> Typestore:
    """The standard message types, our own and, from the sourced ROS workspaces, those of one more package."""
    store = get_typestore(Stores.ROS2_JAZZY)
    definitions = own_definitions()
    if package and not any(name.startswith(f"{package}/") for name in (*store.types, *definitions)):
        definitions |= installed_definitions(package)
    extra: dict[str, Any] = {}
    for name, text in definitions.items():
        extra.update(get_types_from_msg(text, name))
    store.register(extra)
    return store


class Bag:
    """Use it in a `with`. Only the topics that are asked for are decoded, and `notes` tells of any damage."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).parent if Path(path).name == "metadata.yaml" else Path(path)
        self.notes: list[str] = []
        self._known_types = cache(known_types)
        self._stack = ExitStack()
        self._parts: list[Any] = []
        self._topics: dict[str, Topic] = {}

    def __enter__(self) -> "Bag":
        with self._stack:
            self._parts = self._open()
            self._topics = {topic.name: topic for part in self._parts for topic in part.topics}
            if not self._topics:
                raise BagError(f"{self.path} holds no messages that can be read")
            self._stack = self._stack.pop_all()
        self.start: int = min(part.start for part in self._parts)  # receive times, in ns
        self.end: int = max(part.end for part in self._parts)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def types(self) -> dict[str, str]:
        """The type of every topic that has messages, as in nav_msgs/msg/Odometry."""
        return {name: topic.type for name, topic in sorted(self._topics.items())}

    def topics(self, *types: str) -> list[str]:
        """The topics of these types that have messages."""
        return [name for name, kind in self.types.items() if kind in types]

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """Topic, receive time in ns and message, in the order of arrival."""
        decoders = {topic: self.decoder(topic) for topic in topics}
        return ((topic, time, decoders[topic](data)) for topic, time, data in self.undecoded(topics))

    def first(self, topic: str, count: int) -> list[tuple[str, int, bytes]]:
        """The first few messages of a topic, undecoded."""
        return list(islice(self.undecoded([topic]), count))

    def undecoded(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        """As `messages`, with each one still in the bytes that `decoder` takes."""
        for part in self._parts:
            time = part.start
            try:
                for record in part.messages(topics):
                    time = record[1]
                    yield record
            except Exception as error:  # each decompressor and database under the reader raises its own kind
                self._note(f"The bag is damaged {(time - self.start) / 1e9:.1f} s in ({error}); some is left out.")

    def decoder(self, topic: str) -> Callable[[bytes], Any]:
        """The function that turns this topic's bytes into a message."""
        kind = self._topics[topic].type
        try:
            store = self._types_for(self._topics[topic])
            store.get_msgdef(kind)
        except Exception as error:
            raise BagError(
                f"{self.path} has no usable definition of {kind}, the type of {topic}; source a workspace that has it"
            ) from error
        deserialize = partial(store.deserialize_ros1 if self._is_ros1 else store.deserialize_cdr, typename=kind)

        def decode(data: bytes) -> Any:
            try:
                return deserialize(data)
            except Exception as error:
                raise BagError(f"{self.path}: a message on {topic} is no valid {kind}: {error}") from error

        return decode

    @property
    def _is_ros1(self) -> bool:
        return self.path.suffix == ".bag" and self.path.is_file()

    def _types_for(self, topic: Topic) -> Typestore:
        # Each topic gets its own store, so that a flaw in the definition of some other topic does no harm.
        if not topic.definition:
            return self._known_types(topic.type.partition("/")[0])
        store = get_typestore(Stores.EMPTY)
        if topic.is_idl:
            parts = [get_types_from_idl(text) for text in _IDL_PART.split(topic.definition) if text.strip()]
            store.register({name: fields for part in parts for name, fields in part.items()})
        else:
            store.register(get_types_from_msg(topic.definition, topic.type))
        return store

    def _open(self) -> list[Any]:
        path = self.path
        if not path.exists():
            raise BagError(f"{path} does not exist")
        if path.is_file():
            if path.suffix not in (*_STORAGE_SUFFIXES, ".bag"):
                raise BagError(f"{path} is no bag: give a bag's folder, or its .mcap, .db3 or .bag file")
            return [self._open_file(path)]
        # Split bags count their files without leading zeros.
        files = sorted(
            (file for file in path.iterdir() if file.suffix in _STORAGE_SUFFIXES), key=lambda f: (len(f.name), f.name)
        )
        try:
            return [_Intact(self._stack.enter_context(rosbag2.Reader(path)))]
        except Exception as error:
            if not files:
                cause = error if (path / "metadata.yaml").exists() else "it has no .mcap or .db3 file"
                raise BagError(f"{path} cannot be read as a bag: {cause}") from error
        parts = []
        for file in files:
            try:
                parts.append(self._open_file(file))
            except BagError as error:
                if len(files) == 1:
                    raise
                self._note(f"{error}; it is left out.")
        if not self.notes:
            self._note("The bag's metadata.yaml is missing or does not fit, so its files were read as they are.")
        return parts

    def _open_file(self, file: Path) -> Any:
        try:
            reader = rosbag1.Reader(file) if self._is_ros1 else rosbag2.Reader(file)
            return _Intact(self._stack.enter_context(reader))
        except PermissionError:
            raise
        except Exception as error:
            from .bag_salvage import SALVAGERS  # only a damaged bag needs the mcap package

            part = SALVAGERS[file.suffix](file) if file.suffix in SALVAGERS else None
            if part is None or not part.topics:
                raise BagError(f"{file} is damaged or no bag, and none of it can be read ({error})") from error
        self._note(f"{file.name} is cut short or damaged; its first {(part.end - part.start) / 1e9:.1f} s were read.")
        return part

    def _note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)


class _Intact:
    """A sound bag or file, with the same interface as a salvaged one."""

    def __init__(self, reader: Any) -> None:
        self._reader = reader
        self._connections = [connection for connection in reader.connections if connection.msgcount]
        self.topics = [
            Topic(each.topic, each.msgtype, each.msgdef.data, each.msgdef.format == MessageDefinitionFormat.IDL)
            for each in self._connections
        ]
        self.start: float = reader.start_time if self.topics else math.inf
        self.end: float = reader.end_time - 1 if self.topics else -math.inf

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        # To the reader, no connections means all of them.
        if connections := [connection for connection in self._connections if connection.topic in topics]:
            for connection, time, data in self._reader.messages(connections):
                yield connection.topic, time, data
