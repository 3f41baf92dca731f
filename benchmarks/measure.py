"""Time one algorithm through the console, a model or the library. `timing.py` runs this in a process of its own."""

from __future__ import annotations

import importlib
import json
import re
import sys
import time
from pathlib import Path
from typing import Any, Callable

import headless
from timing import repeated

Run = Callable[[], object]


def console(algorithm: str, inputs: dict[str, Any], outputs: dict[str, str]) -> Run:
    """`processing.run`, as in QGIS's Python console."""
    import processing

    return lambda: processing.run(f"covermap:{algorithm}", inputs | outputs)


def model(algorithm: str, inputs: dict[str, Any], outputs: dict[str, str]) -> Run:
    """The one step of a saved model."""
    import processing

    path = headless.scratch_folder() / "step.model3"
    saved = headless.one_step_model(f"covermap:{algorithm}", inputs, list(outputs), path)
    return lambda: processing.run(saved, headless.model_outputs(saved, outputs))


def library(algorithm: str, inputs: dict[str, Any], outputs: dict[str, str]) -> Run:
    """The function in `covermap.api`, without QGIS. Choices are numbers in Processing, and enums here."""
    api = importlib.import_module("covermap.api")
    keywords = {name.lower(): value for name, value in (inputs | outputs).items()}
    for parameter in api.definitions()[algorithm].parameters:
        if parameter.options and parameter.name in inputs:
            options = list(parameter.options)
            chosen = inputs[parameter.name]
            members = [options[index] for index in chosen] if isinstance(chosen, list) else options[chosen]
            keywords[parameter.name.lower()] = members
    if algorithm == "classify":
        keywords["image"] = keywords.pop("input")
        return lambda: api.classify_file(**keywords)
    return lambda: getattr(api, algorithm)(**keywords)


def memory_megabytes(key: str) -> float:
    """This process's present memory (VmRSS) or its peak (VmHWM)."""
    return int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def seconds(run: Run) -> float:
    """How long a call takes."""
    started = time.perf_counter()
    run()
    return time.perf_counter() - started


def main() -> None:
    """Print the figures as JSON."""
    interface, algorithm, inputs, outputs = json.loads(sys.argv[1])
    figures = {}
    if interface == "library":
        headless.import_checkout()
    else:
        headless.start_qgis()
        figures["loading"] = seconds(headless.start)
    run = {"console": console, "model": model, "library": library}[interface](algorithm, inputs, outputs)
    idle = memory_megabytes("VmRSS")

    def measured() -> tuple[float, float]:
        for output in outputs.values():
            Path(output).unlink(missing_ok=True)
        return seconds(run), memory_megabytes("VmHWM") - idle

    times, peaks = zip(*repeated(measured))
    figures[interface] = min(times)
    if interface == "console":
        figures["memory"] = peaks[0]
        figures["disk"] = sum(Path(output).stat().st_size for output in outputs.values()) / 2**20
    print(json.dumps(figures), flush=True)
    headless.leave()


if __name__ == "__main__":
    main()
