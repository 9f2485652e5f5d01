"""Files as text."""

import json
from pathlib import Path


def check_size(path: Path, size: int, max_megabytes: int) -> None:
    """`size` is the bytes of this file that are to be read."""
    if size > max_megabytes * 1e6:
        raise ValueError(f"{path}: the file has {size / 1e6:.0f} MB; the limit is {max_megabytes} MB")


def read_text(path: Path, max_megabytes: int) -> str:
    """The text of a UTF-8, UTF-16 or UTF-32 file, with every line end as a newline."""
    check_size(path, path.stat().st_size, max_megabytes)
    data = path.read_bytes()
    return data.decode(json.detect_encoding(data), errors="replace").replace("\r\n", "\n").replace("\r", "\n")
