"""A vector layer or a table that a workflow writes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ...core.errors import CovermapError
from ...core.monitor import Monitor
from ...rasters.outputs import earlier_layers, geopackages
from ...rasters.outputs.staging import Staging
from ...rasters.vectors.feature_files import require_writable_format, split_source, write_features
from ...rasters.vectors.features import NO_GEOMETRY, Fields


class FeatureOutput:
    """The destination is a file, or a table of a GeoPackage as in 'work.gpkg|layername=sample'.

    A destination that cannot be written, or that holds someone's work, is refused at once. With no destination,
    writing does nothing.
    """

    def __init__(self, destination: str, is_table: bool, staging: Staging, monitor: Monitor) -> None:
        self._staging = staging
        self._monitor = monitor
        self.wanted = bool(destination)
        self.columns: Fields = {}  # of what was written
        self.style = ""
        if not self.wanted:
            return
        path, self._table = split_source(destination)
        self._final = Path(path)
        if self._table and not geopackages.is_geopackage(self._final):
            raise CovermapError(f"Only a GeoPackage can take the layer '{self._table}'. Name the file {path} alone.")
        self.staged = staging.stage(path, self._table)
        require_writable_format(self.staged, is_table)
        staging.require(partial(earlier_layers.require_replaceable, self._final, self._table))
        if geopackages.is_geopackage(self._final):
            staging.require(partial(geopackages.require_unlocked, self._final))

    def write(
        self,
        columns: Fields,
        rows: Iterable[tuple[bytes, Sequence[Any]]],
        geometry_type: int,
        crs: str,
        style: str = "",
    ) -> None:
        """Write a layer. Each row is a geometry as WKB, and its attributes. `style` is QML."""
        if not self.wanted:
            return
        write_features(self.staged, columns, self._monitor.each(rows), geometry_type, crs, style)
        self.columns = columns
        self.style = style
        if self._table:
            self._staging.add_step(partial(geopackages.table_replaced, self._final, self._table, self.staged, style))
        else:
            earlier_layers.record_checksum(self.staged)

    def write_table(self, columns: Fields, rows: Iterable[Sequence[Any]]) -> None:
        """Write a table, which has no geometries."""
        self.write(columns, ((b"", row) for row in rows), NO_GEOMETRY, "")
