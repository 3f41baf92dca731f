"""Handing the pieces of one job to threads or to a Dask cluster, so that they stop when the job does."""

from __future__ import annotations

import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Callable

import numpy as np

from ...core.cancellation import stopping_when

PIECES_PER_WORKER = 2  # submitted at any time: one to work on, and one that is ready when that is done
Submit = Callable[[int], Future]  # starts the piece with this index


@dataclass(frozen=True, eq=False, repr=False)
class Batch:
    """A function and the pieces to apply it to. To Dask it is one opaque value, which it does not search or weigh."""

    function: Callable[[Any], Any]
    pieces: Sequence[Any]


def running(batch: Batch, executor: Executor | None, threads: int) -> AbstractContextManager[Submit]:
    """A way to start the batch's pieces, on new threads if there is no executor.

    On leaving, the pieces that have begun are told to stop. They only read, so nothing waits for them.
    """
    _keep_freed_memory()
    if executor is None or isinstance(executor, ThreadPoolExecutor):
        return _on_threads(batch, executor, threads)
    if dask_client(executor) is not None:
        return _on_dask(batch, executor)
    return _on_any_executor(batch, executor)


def dask_client(executor: Executor | None) -> Any:
    """The client behind the executor that `Client.get_executor` gives; None for any other executor."""
    module = sys.modules.get("distributed.cfexecutor")
    return vars(executor)["_client"] if module and isinstance(executor, module.ClientExecutor) else None


@contextmanager
def _on_threads(batch: Batch, given: Executor | None, threads: int) -> Iterator[Submit]:
    executor = given or ThreadPoolExecutor(threads, thread_name_prefix="covermap")
    is_over = threading.Event()
    unfinished: set[Future[Any]] = set()

    def submit(index: int) -> Future[Any]:
        future = executor.submit(partial(_run, batch.function, is_over.is_set), batch.pieces[index])
        unfinished.add(future)
        future.add_done_callback(unfinished.discard)
        return future

    try:
        yield submit
    finally:
        is_over.set()
        # Work that has begun may still make scratch files, in a folder that the caller is about to remove. It stops at
        # its next checkpoint; only one long call into a library outlasts this wait.
        wait(list(unfinished), timeout=1)
        if given is None:
            executor.shutdown(wait=False)


@contextmanager
def _on_any_executor(batch: Batch, executor: Executor) -> Iterator[Submit]:
    yield lambda index: executor.submit(batch.function, batch.pieces[index])


@contextmanager
def _on_dask(batch: Batch, executor: Executor) -> Iterator[Submit]:
    """The batch, with the classifier that it holds, goes to each worker once. A task is then only an index.

    It is sent as a task's result and not scattered, so that Dask can restore it if the workers that hold it die.
    """
    client = dask_client(executor)
    # Dask starts a task where its input already is. So the first ones are dealt out, and every worker gets the batch.
    is_restricted = {"workers", "resources"} & set(vars(executor)["_kwargs"])
    threads = [] if is_restricted else [worker for worker, count in client.nthreads().items() for _ in range(count)]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(_identity, batch, pure=False)

    def submit(index: int) -> Future:
        if index >= PIECES_PER_WORKER * len(threads):
            return executor.submit(_run_on_worker, shared, index)
        placing: dict[str, Any] = {"workers": [threads[index % len(threads)]], "allow_other_workers": True}
        return executor.submit(_run_on_worker, shared, index, **placing)

    try:
        yield submit
    finally:
        shared.release()


def _run(function: Callable[[Any], Any], should_stop: Callable[[], bool], piece: Any) -> Any:
    with stopping_when(should_stop):
        return function(piece)


def _identity(batch: Batch) -> Batch:
    return batch


def _run_on_worker(batch: Batch, index: int) -> Any:
    from distributed import get_worker

    _keep_freed_memory()
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return _run(batch.function, lambda: task.state == "cancelled", batch.pieces[index])


def _keep_freed_memory() -> None:
    """Make glibc reuse the memory of freed arrays, instead of returning it to the system after every window.

    Freeing one 24 MB block raises glibc's dynamic mmap and trim thresholds (see `man mallopt`) for the rest of the
    process, as freeing any array of that size does. Each heap may then keep up to 48 MB of freed memory. Other
    allocators are unaffected. Measured on 4,000 x 4,000 pixels of 10 bands with two threads, float32 band arithmetic
    takes 0.19 s instead of 0.33 s. Maximum likelihood, which reuses its own buffers, gains nothing.
    """
    np.empty(24 << 20, np.uint8)
