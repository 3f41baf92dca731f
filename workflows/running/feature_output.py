"""A vector layer or a table that a workflow writes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ...core.errors import CovermapError, listed
from ...core.monitor import Monitor
from ...rasters.vectors.feature_files import STYLES_TABLE, geopackage_contents, vector_driver, write_features
from ...rasters.vectors.features import NO_GEOMETRY, Fields


class FeatureOutput:
    """Writing does nothing if the output was not asked for."""

    def __init__(self, final: Path | None, staged: Path | None, monitor: Monitor) -> None:
        self._staged = staged
        self._monitor = monitor
        self.wanted = staged is not None
        self.columns: Fields = {}  # of what was written
        self.style = ""
        if final is not None:
            vector_driver(final)
            _refuse_losing_layers(final)

    def write(
        self,
        columns: Fields,
        rows: Iterable[tuple[bytes, Sequence[Any]]],
        geometry_type: int,
        crs: str,
        style: str = "",
    ) -> None:
        """Write a layer. Each row is a geometry as WKB, and its attributes. `style` is QML."""
        if self._staged is not None:
            write_features(self._staged, columns, self._monitor.each(rows), geometry_type, crs, style)
            self.columns = columns
            self.style = style

    def write_table(self, columns: Fields, rows: Iterable[Sequence[Any]]) -> None:
        """Write a table, which has no geometries."""
        self.write(columns, ((b"", row) for row in rows), NO_GEOMETRY, "")


def _refuse_losing_layers(path: Path) -> None:
    """Writing to a file's name replaces the whole file, and a GeoPackage may hold much else."""
    names = geopackage_contents(path) if path.is_file() and path.suffix.lower() == ".gpkg" else []
    if others := [name for name in names if name not in (path.stem, STYLES_TABLE)]:
        raise CovermapError(
            f"Replacing {path.name} would lose its layers {listed(others)}. Choose another file, or add a layer "
            "to this one with 'Save to GeoPackage'."
        )
