"""How the work is run: on a Dask cluster on this computer, and when it is cancelled."""

from __future__ import annotations

import importlib
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import headless
import numpy as np

from cases.supervised import trained
from harness import Probe, Scene

_LOCAL_ONLY = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
_IDLE_SECONDS = 2
_CANCEL_AFTER = (0.3, 1.5)  # seconds: in the training or sampling, and in the main pass


def _module(name: str) -> Any:
    headless.import_checkout()
    return importlib.import_module(f"covermap.{name}")


def _run(algorithm: str, given: dict[str, Any], executor: Any = None, **monitoring: Any) -> None:
    """Run an algorithm as the library does, with these parts of a monitor."""
    monitor = _module("core.monitor").Monitor(**monitoring).quiet()
    engine = _module("rasters.blocks.engine").Engine(monitor, executor=executor)
    with tempfile.TemporaryDirectory() as folder:
        _module("workflows.running.job").run(algorithm, given | {"OUTPUT": Path(folder, "out.tif")}, engine)


@contextmanager
def local_cluster(workers: int) -> Iterator[Any]:
    """A client of a scheduler and of single-threaded workers, each in a process of its own."""
    from distributed import Client

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "covermap").symlink_to(headless.ROOT)
        contact = str(folder / "scheduler.json")
        environment = os.environ | {"PYTHONPATH": str(folder), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        worker = ["distributed.cli.dask_worker", "--nthreads", "1", "--no-nanny", "--local-directory", str(folder)]
        for program in [["distributed.cli.dask_scheduler", "--port", "0"], *[worker] * workers]:
            command = [sys.executable, "-m", *program, "--scheduler-file", contact, *_LOCAL_ONLY]
            process = stack.enter_context(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
        client = stack.enter_context(Client(scheduler_file=contact, set_as_default=False, timeout=60))
        client.wait_for_workers(workers, timeout=60)
        _run("automatic", trained(Scene("small")), client.get_executor(pure=False))  # so that imports are not timed
        yield client


def scaling(algorithm: str) -> str:
    """The whole of an algorithm, training included, on one worker and on two, and what a block of its map costs."""
    with local_cluster(1) as client:
        one, _, costs = _run_on_cluster(algorithm, client)
    with local_cluster(2) as client:
        two, busy, _ = _run_on_cluster(algorithm, client)
    return (
        f"{one:.1f} s on one single-threaded worker and {two:.1f} s on two, {one / two:.2f} times as fast. "
        f"The two are busy {busy / (2 * two):.0%} of the time. {costs}"
    )


def _run_on_cluster(algorithm: str, client: Any) -> tuple[float, float, str]:
    """The seconds of a run, the workers' processor seconds, and a sentence on what a block late in it costs."""
    given = trained(Scene("default"))
    idle_load = _idle_load(client)
    steps: list[float] = []  # the progress is shown once for each block
    marks: list[np.ndarray] = []

    def show_progress(fraction: float) -> None:
        steps.append(fraction)
        if (not marks and fraction > 0.25) or (len(marks) == 1 and fraction > 0.85):
            before = time.process_time()
            on_workers = sum(client.run(time.process_time).values())
            on_scheduler = client.run_on_scheduler(time.process_time)
            on_client = before if marks else time.process_time()  # without the cost of asking
            marks.append(np.array([len(steps), on_workers, on_client, on_scheduler - idle_load * time.perf_counter()]))

    busy = -sum(client.run(time.process_time).values())
    started = time.perf_counter()
    _run(algorithm, given, client.get_executor(pure=False), show_progress=show_progress)
    seconds = time.perf_counter() - started
    busy += sum(client.run(time.process_time).values())
    blocks, *used = marks[1] - marks[0]
    on_workers, on_client, on_scheduler = (1000 * each / blocks for each in used)
    memory = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.monitor.proc.memory_info().rss)
    costs = (
        f"A block takes {on_workers:.0f} ms on a worker, {on_client:.1f} ms on the client and {on_scheduler:.1f} ms on "
        f"the scheduler, which holds {memory / 2**20:.0f} MB. "
        f"They can feed {on_workers / max(on_client, on_scheduler):.0f} workers."
    )
    return seconds, busy, costs


def _idle_load(client: Any) -> float:
    """The share of a core that the scheduler takes with nothing to do. It is no part of a block's cost."""
    before = client.run_on_scheduler(time.process_time)
    time.sleep(_IDLE_SECONDS)
    return (client.run_on_scheduler(time.process_time) - before) / _IDLE_SECONDS


def stopping_time(algorithm: str, given: dict[str, Any], delay: float) -> float:
    """Seconds from a Cancel, `delay` seconds into a run, until the run and all its threads have ended."""
    cancelled_at = time.perf_counter() + delay
    with suppress(_module("core.errors").Cancelled):
        _run(algorithm, given, is_cancelled=lambda: time.perf_counter() > cancelled_at)
    for thread in threading.enumerate():
        if thread.name.startswith("covermap"):
            thread.join()
    return max(time.perf_counter() - cancelled_at, 0)


def cancelling() -> str:
    """The algorithms with the longest work on threads, each cancelled early and late."""
    scene = Scene("default")
    image = {"INPUT": scene.image}
    runs = {
        "context": ("supervised", trained(scene, CONTEXT="on")),
        "automatic": ("automatic", trained(scene)),
        "network": ("neuralnetwork", trained(scene)),
        **{model.name.lower(): ("machinelearning", trained(scene, MODEL=model)) for model in _learners()},
        "texture, window of 51": ("texture", image | {"WINDOW": 51}),
        **{name: (name, image) for name in ("segment", "kmeans", "isodata", "fuzzycmeans", "pca")},
        "cleanup": ("cleanup", {"INPUT": scene.class_map(), "WINDOW": 15, "MIN_SIZE": 100}),
    }
    for algorithm, given in runs.values():  # imports cannot be cancelled, and are not threads' work
        stopping_time(algorithm, given, 0)
    worst = {name: max(stopping_time(*run, delay) for delay in _CANCEL_AFTER) for name, run in runs.items()}
    return ", ".join(f"{name} {worst[name]:.2f} s" for name in sorted(worst, key=worst.__getitem__, reverse=True)) + "."


def _learners() -> Any:
    parameters = _module("api").definitions()["machinelearning"].parameters
    return next(parameter.options for parameter in parameters if parameter.name == "MODEL")


CASES = [
    Probe("Dask, automatic", lambda: scaling("automatic"), headline=True),
    Probe("Dask, maximum likelihood", lambda: scaling("supervised")),
    Probe("Cancel, until all threads have stopped", cancelling),
]
