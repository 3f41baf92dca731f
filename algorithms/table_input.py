"""Reading a recoding table from the dialog or from a table layer."""

from __future__ import annotations

import re
from pathlib import Path

from qgis.PyQt.QtGui import QColor

from ..core import limits
from ..core.colours import to_hex
from ..core.errors import CovermapError
from ..core.legend import Legend
from ..core.refine.table_layout import lines_of_text, recoding_rows
from ..core.tables import Row
from . import parameters as p
from .job import Job
from .layers import all_features, file_of, plain

_MAX_BYTES = 50_000_000


def table_layer() -> p.Parameter:
    text = "A CSV file, spreadsheet or other table with columns for the old code, new code, name and colour."
    return p.features("TABLE_LAYER", "Table layer, instead", text, [p.TABLE])


def read_table(job: Job, legend: Legend) -> list[Row]:
    """Rows of old code, new code, name and colour; none if there is no table."""
    typed = job.table("TABLE")
    if typed and job.has("TABLE_LAYER"):
        raise CovermapError(f"Fill in {job.label('TABLE')} or choose a table layer (TABLE_LAYER), and not both.")
    rows = (
        recoding_rows(_lines(job), legend)
        if job.has("TABLE_LAYER")
        else [Row.from_cells(row.number, row.cells, 4) for row in typed]
    )
    return [_with_colour(row) for row in rows if any(row.cells)]


def _lines(job: Job) -> list[Row]:
    """With the header as row 1, as a spreadsheet numbers them."""
    source, layer = job.source("TABLE_LAYER"), job.vector_layer("TABLE_LAYER")
    if layer is not None and layer.providerType() == "ogr" and layer.storageType() == "CSV":
        # GDAL takes the first line for the header and cuts the others to its width, so a title would hide columns.
        path, whole = Path(file_of(layer)), not (layer.isModified() or layer.subsetString())
        if path.is_file() and whole and source.featureCount() == layer.featureCount():
            limits.require_at_most(path.stat().st_size, _MAX_BYTES, f"bytes in {path.name}", "Is it the right table?")
            try:
                return lines_of_text(path.read_text(encoding="utf-8-sig"))
            except UnicodeDecodeError as error:
                raise CovermapError(f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    limits.require_at_most(source.featureCount(), limits.TABLE_ROWS, "rows in the table", "Use a shorter one.")
    names = source.fields().names()
    kept = [index for index, name in enumerate(names) if name.casefold() != "fid"]
    header = [] if all(re.fullmatch(r"(?i)field_?\d+", name) for name in names) else [[names[index] for index in kept]]
    records = ([plain(feature.attribute(index)) for index in kept] for feature in all_features(source, job.monitor))
    return [Row.from_cells(number, cells, 0) for number, cells in enumerate([*header, *records], 1)]


def _with_colour(row: Row) -> Row:
    """The colour as #rrggbb if it can be read. It may also follow the name, since the dialog has no column for it."""
    old, new, name, colour = row.cells[:4]
    if not colour and (both := re.fullmatch(r"(.*?) ?(#[0-9a-fA-F]{6})", name)):
        name, colour = both[1].strip(), both[2]
    if channels := re.fullmatch(r"(?:rgb)?\(?(\d{1,3})[ ,;:]+(\d{1,3})[ ,;:]+(\d{1,3})\)?", colour):
        colour = to_hex(map(int, channels.groups()))
    elif colour:
        colour = next((found.name() for found in (QColor(colour), QColor(f"#{colour}")) if found.isValid()), colour)
    return Row(row.number, (old, new, name, colour))
