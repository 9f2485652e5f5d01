"""Processes for the node benchmarks."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from subprocess import Popen

from goals import OUT
from node_processes import private_domain, running

Start = Callable[[Sequence[str]], "Popen[bytes]"]


@contextmanager
def processes(name: str) -> Iterator[Start]:
    """Moves this process to a private ROS domain, and gives a way to start others there. They log to out/."""
    OUT.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        os.environ.update(stack.enter_context(private_domain()), ROS_LOG_DIR=str(OUT / "ros"))
        log = stack.enter_context((OUT / f"{name}.log").open("w"))
        yield lambda command: stack.enter_context(running(command, log))
