"""Files as text."""

import json
from pathlib import Path

from ...road.errors import RoadError

MOST_MEGABYTES = 500  # of a table or a GPX file


def read_text(path: Path, most_megabytes: int) -> str:
    """The text of a UTF-8, UTF-16 or UTF-32 file. A larger file is refused unread."""
    megabytes = path.stat().st_size / 1e6
    if megabytes > most_megabytes:
        raise RoadError(f"{path}: the file has {megabytes:.0f} MB; the limit is {most_megabytes} MB")
    data = path.read_bytes()
    return data.decode(json.detect_encoding(data), errors="replace")
