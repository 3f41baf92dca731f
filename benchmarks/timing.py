"""Timing Covermap and its peers by one rule: each has its own process, and a short run is the best of three."""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, TypeVar

import headless

from harness import Case, Peer, Scene

T = TypeVar("T")
_RUNS = 3
_SHORT_SECONDS = 5  # a longer run varies little, and is not repeated


class RunFailed(Exception):
    """A timed process ended with an error."""


@dataclass(frozen=True)
class Times:
    """Seconds from files to files: the work alone, and the whole process with its start-up."""

    work: float
    process: float


def repeated(run: Callable[[], T]) -> list[T]:
    """The results of one long run, or of several short ones."""
    started = time.perf_counter()
    results = [run()]
    if time.perf_counter() - started < _SHORT_SECONDS:
        results += [run() for _ in range(_RUNS - 1)]
    return results


def time_peer(peer: Peer, scene: Scene) -> Times:
    """A peer's times on a scene."""

    def run() -> Times:
        with tempfile.TemporaryDirectory() as folder:
            command = peer(scene, Path(folder))
            seconds, printed = whole_process(command.arguments, folder)
            if own := re.search(r"work seconds: (\S+)", printed):
                return Times(float(own[1]), seconds)
            if not command.start_up:
                raise RunFailed(f"{command.arguments[1]} does not time its work: use common.stopwatch().")
            return Times(seconds - whole_process(command.start_up, folder)[0], seconds)

    runs = repeated(run)
    return Times(min(times.work for times in runs), min(times.process for times in runs))


def time_covermap(case: Case, scene: Scene, interfaces: Sequence[str]) -> dict[str, float]:
    """Seconds through each of console, model, library and qgis_process, and the other figures of `measure.py`."""
    inputs = case.parameters(scene)

    def with_outputs(folder: str) -> dict[str, str]:
        return {name: str(Path(folder, name.lower() + ending)) for name, ending in case.outputs.items()}

    def command_line() -> float:
        with tempfile.TemporaryDirectory() as folder:
            command = headless.qgis_process_arguments(f"covermap:{case.algorithm}", inputs | with_outputs(folder))
            return whole_process(command, folder, headless.qgis_process_environment())[0]

    figures: dict[str, float] = {}
    for interface in interfaces:
        if interface == "qgis_process":
            figures[interface] = min(repeated(command_line))
            continue
        with tempfile.TemporaryDirectory() as folder:
            figures |= _measure([interface, case.algorithm, inputs, with_outputs(folder)], folder)
    return figures


def whole_process(
    command: Sequence[str], folder: str, environment: Mapping[str, str] | None = None
) -> tuple[float, str]:
    """The seconds that a command takes, and what it prints."""
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if done.returncode:
        raise RunFailed(f"{' '.join(command)[:300]} failed:\n{done.stdout[-1000:]}{done.stderr[-2000:]}")
    return seconds, done.stdout


def _measure(request: list[Any], folder: str) -> dict[str, float]:
    command = [sys.executable, str(Path(__file__).with_name("measure.py")), json.dumps(request)]
    _, printed = whole_process(command, folder)
    return json.loads(printed.splitlines()[-1])
