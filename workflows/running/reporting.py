"""Writing a run's report, with what every report has: a picture of the map, the settings, the date and the version."""

from __future__ import annotations

import configparser
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable

from ...core import documents
from ...core.credentials import without_credentials
from ...core.errors import listed
from ...core.tables import Row
from ...rasters.gdal_calls import open_raster
from ...rasters.maps.class_map import ClassMap
from ...rasters.maps.legend_files import styled_rows
from ...rasters.maps.thumbnail import thumbnail
from ...rasters.sources import RasterSource
from ...rasters.vectors.features import Features
from ...reports.page import Cell, Heading, Page, Picture, Table
from ..definitions.parameters import Kind, Parameter

if TYPE_CHECKING:
    from .job import Job

_MAX_KEY = 40  # classes listed beside a picture
_MAP_INPUTS = ("INPUT", "OTHER")
_MAP_OUTPUTS = ("OUTPUT", "CHANGE")


class Reporter:
    """Claims the outputs REPORT, RESULTS and TABLES."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._report = job.optional_file_output("REPORT")
        self._results = job.optional_file_output("RESULTS")
        self._tables = job.optional_file_output("TABLES")
        self._page: Page | None = None
        job.last_steps.append(self.finish)

    def __call__(self, page: Callable[[], Page], figures: dict[str, Any] | None = None) -> None:
        """Hand over the report. `page` is called only if it is needed."""
        if self._report or self._tables:
            self._page = page()
        if self._results:
            self._results.write_text(documents.to_text(figures or {}), encoding="utf-8")

    def finish(self) -> None:
        """Write the report. This comes last in a run, when the maps that it shows are whole."""
        if self._page is None:
            return
        blocks = [*self._page.blocks, Heading("Inputs and settings"), _settings(self._job)]
        if self._report:
            first_heading = next(place for place, block in enumerate(blocks) if isinstance(block, (Heading, Table)))
            blocks[first_heading:first_heading] = _pictures(self._job)
        footer = f"Made on {date.today().isoformat()} by '{self._job.definition.title}' of Covermap {version()}."
        page = replace(self._page, blocks=blocks, footer=footer)
        if self._report:
            self._report.write_text(page.html(), encoding="utf-8")
        if self._tables:
            with zipfile.ZipFile(self._tables, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in page.tables().items():
                    archive.writestr(name, content)


def version() -> str:
    """Covermap's version."""
    metadata = configparser.ConfigParser()
    metadata.read(Path(__file__).parents[2] / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]


def _pictures(job: Job) -> Iterator[Picture]:
    """Of the class maps that the run read as its subject, and of those that it made."""
    maps = {each.image.name: each for name, each in job.class_maps.items() if name in _MAP_INPUTS}
    for parameter in job.definition.parameters:
        if parameter.kind is Kind.RASTER_OUTPUT and parameter.name in _MAP_OUTPUTS and parameter.name in job.staged:
            path = str(job.staged[parameter.name])
            if styled_rows(open_raster(path)):
                maps[parameter.label] = ClassMap.open(path)
    for caption, class_map in maps.items():
        png, classes = thumbnail(class_map, job.engine.part(1, 1))
        yield Picture(png, caption, classes[:_MAX_KEY])


def _settings(job: Job) -> Table:
    rows: list[list[str | Cell]] = []
    for parameter in job.definition.parameters:
        if not parameter.is_output and job.has(parameter.name):
            text = without_credentials(_describe(parameter, job.value(parameter.name)))
            rows.append([parameter.label, Cell(parameter.name, left=True), Cell(text, left=True)])
    return Table(["Setting", "Name in scripts", "Value"], rows)


def _describe(parameter: Parameter, value: Any) -> str:
    """Files go by their names alone, as a report is often sent to others."""
    if isinstance(value, list):
        return listed((_describe(parameter, item) for item in value), 100)
    if isinstance(value, Row):
        return f"({', '.join(value.cells)})"
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, float):
        return f"{value:.10g}"
    if isinstance(value, (RasterSource, Features)):
        file = Path(without_credentials(value.path))
        if value.name == file.stem:
            return file.name
        return f"{value.name} ({file.name})" if file.name else value.name
    if parameter.kind in (Kind.RASTER, Kind.RASTERS, Kind.FEATURES, Kind.FILE, Kind.FILES):
        return Path(without_credentials(value)).name if isinstance(value, str) else "Given from Python"
    return str(value)
