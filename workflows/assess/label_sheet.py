"""Samples and labels that come back from a spreadsheet."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.assess.label_table import is_unlabelled
from ...core.assess.labelling import FIRST_INTERPRETER, SECOND_INTERPRETER
from ...core.errors import CovermapError, listed
from ...core.labels import label_key
from ...core.legend import as_number, is_blank, name_key
from ...core.monitor import Monitor
from ...rasters.vectors.features import Feature, Features
from ..refine.table_input import table_lines

_COUNTS = ("point", "drawn", "stratum_px", "avail_px", "frame_px")  # fields that hold whole numbers
_METRES_PER_DEGREE = 111_000


def read_sheet(source: Features, label_field: str, monitor: Monitor) -> Features:
    """A table as people leave it: with any separator, a title, empty rows or a repeated header. Values are text."""
    lines = [line for line in table_lines(source, monitor) if any(line.cells)]
    wanted = {"point", name_key(label_field)}
    header = next((line for line in lines if wanted <= set(map(name_key, line.cells))), None)
    if header is None:
        raise CovermapError(
            f"'{source.name}' has no geometries, and no row with the headings 'point' and '{label_field}'. Use a table "
            "that 'Draw accuracy sample' wrote, or load this one as a layer of points."
        )
    names = [name_key(cell) for cell in header.cells]
    for name in wanted:
        if names.count(name) > 1:
            raise CovermapError(f"'{source.name}' has more than one column '{name}'. Rename or delete all but one.")
    kept = {name: names.index(name) for name in names if name}
    rows = []
    for line in lines[lines.index(header) + 1 :]:
        if line.cells == header.cells:
            continue
        if any(line.cells[len(names) :]):
            raise CovermapError(
                f"Row {line.number} of '{source.name}' has more cells than there are headings. Put text that holds "
                "the separator in quotes, or give every column a heading."
            )
        cells = [*line.cells, *[""] * len(names)]
        values = [re.sub(r"^'(?=[=+@-])", "", cells[index]) or None for index in kept.values()]
        if as_field_number(cells[kept["point"]], "point") > 0:
            rows.append(Feature(line.number, b"", values))
        elif sum(map(bool, line.cells)) > 2 and not is_blank(cells[kept[name_key(label_field)]]):
            monitor.warn(f"Row {line.number} of '{source.name}' has no point number, and is left out.")
    return replace(source, columns=dict.fromkeys(kept, str), rows=rows, csv_file="")


def as_field_number(value: object, field: str) -> float:
    """The number in a sample's field, which a spreadsheet may have given a decimal comma; NaN if there is none."""
    if value is None:
        return math.nan
    if isinstance(value, (int, float)):
        return float(value)
    text = re.sub(r"[\s'\N{RIGHT SINGLE QUOTATION MARK}]", "", str(value)).replace("\N{MINUS SIGN}", "-")
    if field in _COUNTS and re.fullmatch(r"\d{1,3}([,.]\d{3})+", text) and not re.fullmatch(r"\d+\.0+", text):
        text = re.sub(r"[,.]", "", text)
    whole, mark, decimals = text.replace(",", ".").rpartition(".")
    number = as_number(whole.replace(".", "") + mark + decimals)
    return math.nan if number is None else number


def require_unrounded(name: str, degrees: np.ndarray, hectares: np.ndarray) -> None:
    """Refuse longitudes and latitudes that have lost so many decimals that they may lie in other pixels."""
    degrees = degrees[np.isfinite(degrees)]
    if not len(degrees) or not (hectares > 0).any():
        return
    decimals = next((count for count in range(9) if np.allclose(degrees, degrees.round(count), 0, 1e-11)), 9)
    if 10.0**-decimals * _METRES_PER_DEGREE > 100 * math.sqrt(np.nanmax(hectares)):
        raise CovermapError(
            f"'lon' and 'lat' in '{name}' have been rounded to {decimals} decimals, too few to find the pixels. Save "
            "the table with all its decimals, or give it as the labels (LABELS) of the sample as it was drawn."
        )


def with_labels(sample: Features, sheet: Features, label_field: str) -> Features:
    """The sample with the answers of a sheet from `read_sheet`, joined by point number. Blank cells change nothing."""
    ids = [{name_key(value) for value in _column(each, "sample_id") if not is_blank(value)} for each in (sample, sheet)]
    if ids[1] and ids[0] != ids[1] and not ids[0] < ids[1]:
        raise CovermapError(
            f"'{sheet.name}' has labels for sample {listed(ids[1])}, and '{sample.name}' is "
            f"{listed(ids[0]) or 'another'}. Choose the sample that the table was written with."
        )
    sample.column("point")
    fields = [
        name
        for name in dict.fromkeys([label_field, FIRST_INTERPRETER.comment, SECOND_INTERPRETER.reference])
        if sheet.find_column(name) is not None
    ]
    answers: dict[tuple[float, str], object] = {}
    for name in fields:
        for number, value in zip(_column(sheet, "point"), _column(sheet, name)):
            key = (as_field_number(number, "point"), name)
            is_label = name != FIRST_INTERPRETER.comment
            if not is_unlabelled(value) and label_key(answers.setdefault(key, value)) != label_key(value) and is_label:
                raise CovermapError(f"'{sheet.name}' gives point {number} two labels, '{answers[key]}' and '{value}'.")
    added = [name for name in fields if sample.find_column(name) is None]
    joined = replace(sample, columns={**sample.columns, **dict.fromkeys(added, str)})
    places = {name: joined.column(name) for name in fields}
    rows = []
    for feature, number in zip(sample.rows, _column(sample, "point")):
        values = [*feature.values, *[None] * len(added)]
        for name, place in places.items():
            values[place] = answers.get((as_field_number(number, "point"), name), values[place])
        rows.append(feature._replace(values=values))
    return replace(joined, rows=rows)


def _column(source: Features, name: str) -> Sequence[object]:
    index = source.find_column(name)
    return [] if index is None else [feature.values[index] for feature in source.rows]
