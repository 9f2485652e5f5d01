"""Keeps `control.learned_file` up to date. A thread writes it, since a slow disk must not delay a tick."""

import time
from concurrent.futures import Future, ThreadPoolExecutor

from ..io.knowledge_files import save_knowledge
from ..parameters import Vehicle
from ..values.knowledge import Knowledge, data_sheet

PERIOD = 10.0  # s of wall time


class LearnedFile:
    """With no path it does nothing. It keeps to the vehicle as it was launched, which the next start will be too."""

    def __init__(self, path: str, vehicle: Vehicle) -> None:
        self._path, self._data_sheet, self._due = path, data_sheet(vehicle), 0.0
        self._writer = ThreadPoolExecutor(max_workers=1)
        self._writing: Future[None] | None = None
        self._saved: Knowledge | None = None
        self.warnings: list[str] = []

    def offer(self, knowledge: Knowledge) -> None:
        """It is written if it is new, the last write is over, and PERIOD has passed since that began."""
        if self._path and time.monotonic() >= self._due and (self._writing is None or self._writing.done()):
            self._writing, self._due = self._writer.submit(self._write, knowledge), time.monotonic() + PERIOD

    def close(self, knowledge: Knowledge) -> None:
        if self._path:
            self._writer.submit(self._write, knowledge)
        self._writer.shutdown()

    def _write(self, knowledge: Knowledge) -> None:
        try:
            if knowledge != self._saved and knowledge.data_sheet == self._data_sheet:
                save_knowledge(self._path, knowledge)
            self._saved, self.warnings = knowledge, []
        except (OSError, ValueError) as error:
            self.warnings = [f"control.learned_file cannot be written: {error}"]
