"""Time the algorithms from the console, in a model and through qgis_process, beside their peers."""

from __future__ import annotations

import argparse
import importlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(HERE.with_name("scripts")), os.environ.get("PYTHONPATH")]))
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # users' Python keeps its compiled modules
sys.path.append(str(HERE.with_name("scripts")))

import headless  # noqa: E402

from harness import Case, Scene  # noqa: E402

LOADING: list[float] = []


def whole_process(command: Sequence[str], work: Path, environment: Mapping[str, str] | None = None) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=work, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stdout[-1000:]}{done.stderr[-1000:]}")
    own = re.search(r"own seconds: (\S+)", done.stdout)
    return float(own[1]) if own else time.perf_counter() - start


def measure(case: Case, scene: Scene, peers: str | None, interfaces: bool) -> str:
    algorithm, inputs = f"covermap:{case.algorithm}", case.parameters(scene)
    with tempfile.TemporaryDirectory() as work:
        outputs = {name: str(Path(work, name.lower() + ending)) for name, ending in case.outputs.items()}
        command = [sys.executable, str(HERE / "measure.py"), json.dumps([algorithm, inputs, outputs, interfaces])]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{case.name} failed:\n{done.stderr[-2000:]}")
        ours = json.loads(done.stdout.splitlines()[-1])
        LOADING.append(ours["loading"])
        if interfaces:
            command = headless.qgis_process_arguments(algorithm, inputs | outputs)
            ours["process"] = whole_process(command, Path(work), headless.qgis_process_environment())
    theirs = {}
    for name, peer in case.peers.items():
        if peers is not None and re.search(peers, name):
            with tempfile.TemporaryDirectory() as work:
                theirs[name] = whole_process(peer(scene, Path(work)), Path(work))
    cells = [
        case.name,
        scene.name,
        *(f"{ours[key]:.2f}" if key in ours else "" for key in ("console", "model", "process")),
    ]
    cells += [
        f"{ours['memory']:.0f}",
        ", ".join(f"{name} {theirs[name]:.2f}" for name in sorted(theirs, key=theirs.__getitem__)),
    ]
    return "| " + " | ".join([*cells, f"{min(theirs.values()) / ours['console']:.1f}" if theirs else ""]) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="?", default="", help="a regular expression for the names of the cases to run")
    parser.add_argument("--peers", default="", help="a regular expression for the peers to run; '^$' for none")
    parser.add_argument("--only", choices=["race", "sweep"], help="only beside the peers, or only on the other scenes")
    parser.add_argument("--console", action="store_true", help="leave out the model and qgis_process")
    options = parser.parse_args()
    modules = (importlib.import_module(f"cases.{path.stem}") for path in sorted(HERE.glob("cases/[a-z]*.py")))
    cases = [case for module in modules for case in module.CASES if re.search(options.cases, case.name)]
    print("| Case | Scene | Console, s | Model, s | `qgis_process`, s | MB above idle | Peers, s | Ratio |")
    print("|---|---|--:|--:|--:|--:|---|--:|")
    for case in cases:
        if options.only != "sweep":
            print(measure(case, Scene(case.scene), options.peers, not options.console), flush=True)
        for scene in case.sweep if options.only != "race" else ():
            print(measure(case, Scene(scene), None, not options.console), flush=True)
    if LOADING:
        print(f"\nLoading the provider: {statistics.median(LOADING):.2f} s (median of {len(LOADING)}).")


if __name__ == "__main__":
    main()
