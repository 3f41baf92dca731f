"""Rows of the tables that users type or load."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from . import limits
from .errors import CovermapError
from .labels import label_text
from .legend import as_number, is_blank


@dataclass(frozen=True)
class Row:
    """One row of a table, as text."""

    number: int  # as the user sees it, from 1
    cells: tuple[str, ...]  # without outer spaces; '' for an empty cell

    @classmethod
    def from_cells(cls, number: int, cells: Sequence[object], width: int) -> Row:
        """A row of these cells, filled up with empty ones to `width`."""
        texts = ["" if is_blank(cell) else label_text(cell) for cell in cells]
        return cls(number, (*texts, *[""] * (width - len(texts))))

    def error(self, trouble: str) -> CovermapError:
        """An error that names this row."""
        return CovermapError(f"Row {self.number} of the table: {trouble}")


def rows_of_cells(cells: Sequence[object], width: int, title: str) -> list[Row]:
    """From a flat list of cells, as Processing gives, or a list of rows."""
    if cells and all(isinstance(cell, list) for cell in cells):
        lines = [line for line in cells if isinstance(line, list)]
    elif len(cells) % width and not all(map(is_blank, cells)):
        raise CovermapError(f"{title} has {len(cells)} cells, which do not make whole rows of {width}.")
    else:
        lines = [list(cells[start : start + width]) for start in range(0, len(cells), width)]
    limits.require_at_most(len(lines), limits.TABLE_ROWS, f"rows in {title}", "Use a shorter table.")
    rows = (Row.from_cells(number, line, width) for number, line in enumerate(lines, 1))
    return [row for row in rows if any(row.cells)]


def numbers_by_label(rows: Sequence[Row]) -> dict[object, float]:
    """From rows of a class (code or name) and a number of 0 or more."""
    found: dict[object, float] = {}
    for row in rows:
        label, text = row.cells[:2]
        number = as_number(text)
        if not label or number is None or number < 0:
            raise row.error(
                f"expected a class and a number of 0 or more, such as 0.25, but found '{label}' and '{text}'."
            )
        if found.setdefault(label, number) != number:
            raise row.error(f"'{label}' already has another value.")
    return found


def as_spreadsheet_text(value: object) -> object:
    """A value for a CSV file. A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
