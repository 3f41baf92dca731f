"""Writing a run's report and its figures."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Callable

from ...core import documents

if TYPE_CHECKING:
    from .job import Job


class Reporter:
    """Claims the outputs REPORT and RESULTS."""

    def __init__(self, job: Job) -> None:
        self._report = job.optional_file_output("REPORT")
        self._results = job.optional_file_output("RESULTS")

    def __call__(self, page: Callable[[], str], figures: dict[str, Any] | None = None) -> None:
        """Write those that were asked for. `page` makes the report."""
        if self._report:
            self._report.write_text(page(), encoding="utf-8")
        if self._results:
            self._results.write_text(documents.to_text(figures or {}), encoding="utf-8")
