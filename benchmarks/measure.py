"""Time one algorithm in a QGIS of its own, from the console and as a model step. `run.py` calls this."""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path
from typing import Any

import headless


def _megabytes(key: str) -> float:
    return (
        next(int(line.split()[1]) for line in Path("/proc/self/status").read_text().splitlines() if key in line) / 1024
    )


def main() -> None:
    algorithm, inputs, outputs, with_model = json.loads(sys.argv[1])
    headless.start_qgis()
    start = time.perf_counter()
    headless.start()
    loading = time.perf_counter() - start
    import processing

    def seconds(runnable: Any, parameters: dict[str, Any]) -> float:
        start = time.perf_counter()
        processing.run(runnable, parameters)
        return time.perf_counter() - start

    idle = _megabytes("VmRSS")
    figures = {"console": seconds(algorithm, inputs | outputs), "memory": _megabytes("VmHWM") - idle}
    if figures["console"] < 5:  # the first run in a new QGIS also pays for imports and PROJ's start
        figures["console"] = min(figures["console"], seconds(algorithm, inputs | outputs))
    if with_model:
        model = headless.one_step_model(algorithm, inputs, list(outputs), headless.scratch_folder() / "step.model3")
        figures["model"] = seconds(model, headless.model_outputs(model, outputs))
    print(json.dumps(figures | {"loading": loading}), flush=True)
    headless.leave()


if __name__ == "__main__":
    main()
