"""Reading a recoding table from the dialog or from a table layer."""

from __future__ import annotations

import re
from pathlib import Path

from ...core import limits
from ...core.colours import parse_colour
from ...core.errors import Cancelled, CovermapError
from ...core.legend import Legend
from ...core.monitor import Monitor
from ...core.refine.table_layout import lines_of_text, recoding_rows
from ...core.tables import Row
from ...rasters.vectors.features import Features
from ..running.job import Job

_MAX_BYTES = 50_000_000


def read_table(job: Job, legend: Legend) -> list[Row]:
    """Rows of old code, new code, name and colour; none if there is no table."""
    typed = job.table("TABLE")
    if typed and job.has("TABLE_LAYER"):
        raise CovermapError(f"Fill in {job.label('TABLE')} or choose a table layer (TABLE_LAYER), and not both.")
    if job.has("TABLE_LAYER"):
        rows = _layer_rows(job.features("TABLE_LAYER"), legend, job.monitor)
    else:
        rows = [Row.from_cells(row.number, row.cells, 4) for row in typed]
    return [_with_colour(row) for row in rows if any(row.cells)]


def _layer_rows(table: Features, legend: Legend, monitor: Monitor) -> list[Row]:
    try:
        return recoding_rows(table_lines(table, monitor), legend)
    except CovermapError as error:
        if Path(table.path).suffix.lower() not in (".xlsx", ".xls", ".ods") or isinstance(error, Cancelled):
            raise
        raise CovermapError(
            f"{error} That is the sheet '{table.table}'. If the table is on another, load that sheet and choose it."
        ) from error


def table_lines(table: Features, monitor: Monitor) -> list[Row]:
    """A table layer's lines, with the header as row 1, as a spreadsheet numbers them."""
    if table.csv_file:
        # GDAL takes the first line for the header and cuts the others to its width, so a title would hide columns.
        path = Path(table.csv_file)
        limits.require_at_most(path.stat().st_size, _MAX_BYTES, f"bytes in {path.name}", "Is it the right table?")
        try:
            return lines_of_text(path.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError as error:
            raise CovermapError(f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    limits.require_at_most(len(table.rows), limits.TABLE_ROWS, "rows in the table", "Use a shorter one.")
    names = list(table.columns)
    kept = [index for index, name in enumerate(names) if name.casefold() != "fid"]
    lines = [[feature.values[index] for index in kept] for feature in monitor.each(table.rows)]
    if not all(re.fullmatch(r"(?i)field_?\d+", name) for name in names):  # GDAL's names for columns with no header
        lines.insert(0, [names[index] for index in kept])
    return [Row.from_cells(number, cells, 0) for number, cells in enumerate(lines, 1)]


def _with_colour(row: Row) -> Row:
    """The colour as #rrggbb if it can be read. It may also follow the name, since the dialog has no column for it."""
    old, new, name, colour = row.cells[:4]
    name = re.sub(r"[\x00-\x20]+", " ", name).strip()  # as from a cell with a line break
    if not colour and (both := re.fullmatch(r"(.*?) ?(#[0-9a-fA-F]{6})", name)):
        name = both[1].strip()
        colour = both[2]
    return Row(row.number, (old, new, name, parse_colour(colour) or colour))
