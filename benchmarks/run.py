"""Time the algorithms beside their peers, work against work and process against process, and write the table."""

from __future__ import annotations

import argparse
import importlib
import os
import re
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(HERE.with_name("scripts")), os.environ.get("PYTHONPATH")]))
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # users' Python keeps its compiled modules
sys.path.append(str(HERE.with_name("scripts")))

from timing import RunFailed, time_covermap, time_peer  # noqa: E402

from harness import Case, Probe, Scene  # noqa: E402

RACE = ["Work, s", "Peer's work, s", "Work ratio", "Process, s", "Peer's process, s", "Process ratio"]
SWEEP = {"console": "Console, s", "model": "Model, s", "library": "Library, s", "qgis_process": "`qgis_process`, s"}


class Benchmark:
    """Runs cases, and prints and saves each line of the results as it comes."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._lines: list[str] = []
        self._loading: list[float] = []
        self.has_failed = False

    def run(self, cases: Sequence[Case], probes: Sequence[Probe]) -> None:
        """The table of the cases, then a line for each probe."""
        is_sweep = self._options.sweep
        words = ["Case", "Scene"] if is_sweep else ["Case", "Scene", "Peer"]
        numbers = [*(SWEEP.values() if is_sweep else RACE), "Memory, MB", "Output, MB"]
        if cases:
            self._row([*words, *numbers])
            self._say("|" + "---|" * len(words) + "--:|" * len(numbers))
        for case in cases:
            for scene in scenes_of(case, self._options):
                try:
                    (self._sweep if is_sweep else self._race)(case, scene)
                except RunFailed as error:
                    self._fail([case.name, scene.name], error)
        self._say("")
        for probe in probes:
            self._say(f"- {probe.name}: {probe.measure()}")
        if self._loading:
            self._say(f"- Loading the plugin: {statistics.median(self._loading):.2f} s, the median of all starts.")

    def _race(self, case: Case, scene: Scene) -> None:
        """A row for each peer."""
        ours = self._time(case, scene, ["console"] if self._options.work_only else ["console", "qgis_process"])
        peers = [name for name in case.peers if re.search(self._options.peers, name)]
        for name in (peers[:1] if self._options.headline else peers) or [""]:
            try:
                theirs = time_peer(case.peers[name], scene) if name else None
            except RunFailed as error:
                self._fail([case.name, scene.name, name], error)
                continue
            work = _compared(ours["console"], theirs.work if theirs else None)
            process = _compared(ours.get("qgis_process"), theirs.process if theirs else None)
            self._row([case.name, scene.name, name, *work, *process, *_sizes(ours)])

    def _sweep(self, case: Case, scene: Scene) -> None:
        ours = self._time(case, scene, list(SWEEP))
        self._row([case.name, scene.name, *(f"{ours[interface]:.2f}" for interface in SWEEP), *_sizes(ours)])

    def _time(self, case: Case, scene: Scene, interfaces: Sequence[str]) -> dict[str, float]:
        figures = time_covermap(case, scene, interfaces)
        self._loading.append(figures["loading"])
        return figures

    def _fail(self, cells: list[str], error: RunFailed) -> None:
        self.has_failed = True
        print(error, file=sys.stderr)
        self._row([*cells, "failed"])

    def _row(self, cells: Sequence[str]) -> None:
        self._say("| " + " | ".join(cells) + " |")

    def _say(self, line: str) -> None:
        print(line, flush=True)
        self._lines.append(line)
        self._options.table.parent.mkdir(parents=True, exist_ok=True)
        self._options.table.write_text("\n".join(self._lines) + "\n")


def _compared(ours: float | None, theirs: float | None) -> list[str]:
    """Two times, and how many times faster ours is."""
    times = ["" if seconds is None else f"{seconds:.2f}" for seconds in (ours, theirs)]
    return [*times, f"{theirs / ours:.1f}" if ours and theirs else ""]


def _sizes(figures: dict[str, float]) -> list[str]:
    return [f"{figures['memory']:.0f}", f"{figures['disk']:.0f}"]


def scenes_of(case: Case, options: argparse.Namespace) -> list[Scene]:
    """The scenes to time a case on."""
    return [Scene(name) for name in options.scene or (case.sweep if options.sweep else [case.scene])]


def chosen_cases(options: argparse.Namespace) -> list[Case | Probe]:
    """The cases and probes of every module under `cases` that the options choose."""
    modules = [importlib.import_module(f"cases.{path.stem}") for path in sorted(HERE.glob("cases/[a-z]*.py"))]
    found = [case for module in modules for case in module.CASES if re.search(options.cases, case.name)]
    return [case for case in found if case.headline or not options.headline]


def parse_options() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cases", nargs="?", default="", help="a regular expression for the names of the cases to run")
    add("--headline", action="store_true", help="only the headline cases, each beside its fastest peer")
    add("--peers", default="", help="a regular expression for the peers to run; '^$' for none")
    add("--work-only", action="store_true", help="leave out qgis_process")
    add("--sweep", action="store_true", help="no peers: time the console, a model, the library and qgis_process")
    add("--scene", action="append", help="use this scene instead of the case's own; may be repeated")
    add("--list", action="store_true", help="only name the cases")
    add("--prepare", action="store_true", help="only make the scenes and other inputs")
    add("--table", type=Path, default=HERE.with_name("build") / "benchmark.md", help="where to write the results")
    return parser.parse_args()


def main() -> int:
    """Do what the command line asks. The status is 1 if any run failed."""
    options = parse_options()
    chosen = chosen_cases(options)
    cases = [case for case in chosen if isinstance(case, Case)]
    if not chosen:
        print(f"No case matches '{options.cases}'. See --list.", file=sys.stderr)
        return 1
    if options.list:
        print(*(case.name + (" (headline)" if case.headline else "") for case in chosen), sep="\n")
        return 0
    for case in cases:
        for scene in scenes_of(case, options):
            case.parameters(scene)
    if options.prepare:
        return 0
    os.sync()  # or the first cases would share the disk with the inputs just made
    benchmark = Benchmark(options)
    benchmark.run(cases, [] if options.sweep else [probe for probe in chosen if isinstance(probe, Probe)])
    return int(benchmark.has_failed)


if __name__ == "__main__":
    import headless

    headless.leave(main())
