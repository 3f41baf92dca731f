"""Outputs are written aside and take their names only when all of them are whole."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Callable

from ...core.errors import CovermapError
from ...core.monitor import SILENT, Monitor
from .earlier_files import companions, plan_replacement, sign

Step = Callable[[], AbstractContextManager[None]]


class Staging:
    """As a context manager, it publishes on success and leaves everything as it was on failure."""

    def __init__(self, monitor: Monitor = SILENT) -> None:
        self._monitor = monitor
        self._inputs: list[tuple[Path, str]] = []  # files, each with the table that is read, or ''
        self._outputs: list[tuple[Path, str]] = []  # likewise
        self._staged: dict[Path, Path] = {}  # by destination
        self._folders: list[Path] = []
        self._checks: list[Callable[[], None]] = []
        self._steps: list[Step] = []

    def protect(self, inputs: Iterable[str | Path], table: str = "") -> None:
        """Refuse any output, earlier or later, that would replace these files, or this table of them."""
        self._inputs += [(Path(path), table.casefold()) for path in inputs if os.path.isfile(path)]
        self._refuse_overwriting_inputs()

    def stage(self, output: str | Path, table: str = "") -> Path:
        """Where to write the file that will become `output`. Files written beside it go with it.

        With `table`, only that table of `output` is claimed, and a step must publish it.
        """
        if str(output).startswith("/vsi") or "://" in str(output):
            raise CovermapError(f"Cannot write {output}: an output must be a file on a disk. Choose a folder.")
        final = Path(output).resolve()
        claim = (final, table.casefold())
        if any(final == path and _overlap(claim[1], other) for path, other in self._outputs):
            raise CovermapError(f"Two outputs have the same name, {output}. Give each its own.")
        self._outputs.append(claim)
        self._refuse_overwriting_inputs()
        if final.exists() and not (final.is_file() and os.access(final, os.W_OK)):
            raise CovermapError(f"Cannot write {output}: it is {'read-only' if final.is_file() else 'not a file'}.")
        # Not `mkdtemp`: on Windows its files stay readable by their owner alone, wherever they are moved.
        folder = final.parent / f"covermap-partial-{secrets.token_hex(4)}"
        try:
            folder.mkdir(parents=True)
        except OSError as error:
            raise CovermapError(f"Cannot write {output}: {error.strerror}. Choose another folder.") from error
        self._folders.append(folder)
        if not table:
            _require_unlocked(final)
            self._staged[final] = folder / final.name
        return folder / final.name

    def require(self, check: Callable[[], None]) -> None:
        """Make a check now, and again before publishing: a person may work on a destination during the run."""
        check()
        self._checks.append(check)

    def add_step(self, step: Step) -> None:
        """Publish something that is not a whole file. Entering `step()` does it, and an error inside undoes it."""
        self._steps.append(step)

    def written(self) -> list[Path]:
        """The staged files that have been written so far."""
        return [path for path in self._staged.values() if path.exists()]

    def __enter__(self) -> Staging:
        return self

    def __exit__(self, failure: type | None, *_: object) -> None:
        try:
            if failure is None:
                self._publish()
        finally:
            for folder in self._folders:
                shutil.rmtree(folder, ignore_errors=True)

    def _publish(self) -> None:
        written = {final: staged for final, staged in self._staged.items() if staged.exists()}
        for check in self._checks:
            check()
        for final, staged in written.items():
            _finish(staged, final)
        self._monitor.check()  # the last moment to cancel
        kept: list[tuple[Path, Path]] = []
        with ExitStack() as undo:
            for final, staged in written.items():
                plan = plan_replacement(staged, final)
                kept += plan.kept.items()
                removed = {path: staged.with_name(f"earlier-{path.name}") for path in plan.removed}
                added = {path: final.with_name(path.name) for path in plan.added}
                for source, target in {**plan.kept, **removed, **added}.items():
                    undo.enter_context(self._moved(source, target, final))
            for step in self._steps:
                undo.enter_context(step())
        for path, backup in kept:
            self._monitor.warn(f"{path.name} may hold someone's work, so it is kept as {backup.name}.")

    @contextmanager
    def _moved(self, source: Path, target: Path, final: Path) -> Iterator[None]:
        """Move a file, and move it back after an error."""
        try:
            os.replace(source, target)
        except OSError as error:
            raise _in_use(final, error) from error
        try:
            yield
        except BaseException:
            try:
                os.replace(target, source)
            except OSError as error:
                self._folders = [folder for folder in self._folders if folder != target.parent]  # keep the only copy
                raise CovermapError(f"Cannot move {target} back to {source}: {error.strerror}.") from error
            raise

    def _refuse_overwriting_inputs(self) -> None:
        for final, table in self._outputs:
            if final.exists() and any(final.samefile(path) and _overlap(table, read) for path, read in self._inputs):
                raise CovermapError(f"The output {table or final} is also an input. Choose another name for it.")


def _overlap(table: str, other: str) -> bool:
    """Whether two parts of one file have anything in common. '' is the whole file."""
    return not table or not other or table == other


def _in_use(final: Path, error: OSError) -> CovermapError:
    return CovermapError(
        f"Cannot write {final}: {error.strerror}. If it is open in QGIS or another program, remove the layer or "
        "close it first, or choose another name."
    )


def _require_unlocked(final: Path) -> None:
    """Windows will not rename a file that is open, even to its own name. `os.access` cannot tell."""
    try:
        for path in filter(Path.is_file, [final, *companions(final)]):
            os.replace(path, path)
    except OSError as error:
        raise _in_use(final, error) from error


def _finish(staged: Path, final: Path) -> None:
    """Sign an output, and make sure that it is whole.

    Some of GDAL's formats do not report a failed last write. A file that cannot take one more byte may be cut.
    """
    try:
        sign(staged)
        for path in staged.parent.iterdir():
            with path.open("ab", buffering=0) as file:
                size = file.tell()
                file.write(b"\0")
                file.truncate(size)
    except OSError as error:
        raise CovermapError(f"Cannot write {final}: {error.strerror}.") from error
