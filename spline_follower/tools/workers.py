"""Spreads simulations over this machine's cores, or over a Dask cluster. Both run the same `_Job`."""

import hashlib
import multiprocessing
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from .terminal import progress_bar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_CONNECT_TIMEOUT = 10  # s


class _Job(NamedTuple):
    """It is sent to each worker once, since it may hold a long road."""

    task: Callable[[Any], Any]
    items: Sequence[Any]

    def outcome(self, index: int) -> Any:
        return self.task(self.items[index])


_job: _Job  # of a local worker process


def on_all_cores(
    task: Callable[[Item], Outcome],
    items: Sequence[Item],
    description: str,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Outcome]:
    """The task's outcome for each item, in order, with a progress bar. `scheduler` is a Dask cluster's address."""
    job, outcomes = _Job(task, items), []
    with _on_cluster(job, scheduler) if scheduler else _locally(job, jobs) as futures, progress_bar(description) as bar:
        for future in futures:
            outcomes.append(future.result())
            bar(len(outcomes) / len(items))
    return outcomes


@contextmanager
def _locally(job: _Job, jobs: int | None) -> Iterator[Sequence[Any]]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(min(jobs or cores, len(job.items)), initializer=_start, initargs=(job,)) as pool:
        try:
            yield [pool.submit(_work, index) for index in range(len(job.items))]
        except BrokenExecutor:
            raise OSError("a worker process was killed, perhaps for lack of memory; try fewer --jobs") from None
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:  # the pool would wait for their drives
                worker.terminate()
            raise


def _start(job: _Job) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer


def _work(index: int) -> Any:
    return _job.outcome(index)


@contextmanager
def _on_cluster(job: _Job, scheduler: str) -> Iterator[Sequence[Any]]:
    from distributed import Client, KilledWorker

    try:
        client = Client(scheduler, timeout=_CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(f"no Dask scheduler answers at {scheduler} ({error})") from None
    with client:
        if not client.nthreads():
            print(f"Waiting for a worker to join {scheduler} ...", file=sys.stderr)
        try:
            # As a task's result, and not scattered, the job is sent again if the workers that hold it die.
            shared = client.submit(_unpacked, pickle.dumps(job), _code_digest(), pure=False)
            yield [client.submit(_Job.outcome, shared, index, pure=False) for index in range(len(job.items))]
        except (CancelledError, KilledWorker, RuntimeError) as error:
            raise OSError(
                f"the cluster at {scheduler} gave up; is spline_follower installed on all of it? {error}"
            ) from None


def _unpacked(job: bytes, digest: str) -> Any:
    if digest != _code_digest():
        raise ValueError("a worker of the cluster has another version of spline_follower; install this one on all")
    return pickle.loads(job)


@cache
def _code_digest() -> str:
    """Of the code that decides a simulation's result. A version number would not show a change in a clone."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for part in ("control", "parameters", "road", "sim", "values"):
        for path in sorted((package / part).rglob("*.py")):
            digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()
