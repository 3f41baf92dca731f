"""Finding the header and the columns of a recoding table as people lay it out."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence

from .. import limits
from ..colours import is_colour
from ..errors import CovermapError, listed
from ..legend import Legend, as_code, find_classes
from ..tables import Row

_ROLES = ("old code", "new code", "name", "colour")
_OLD = {"old", "from", "source", "cluster", "original", "input", "current", "min", "low"}
_NEW = {"new", "to", "target", "output", "anderson"}
_TITLE_ROWS = 30


def lines_of_text(text: str) -> list[Row]:
    """A CSV file's rows, split by whichever of the usual separators gives the most rows of several cells."""

    def split(separator: str) -> list[Row]:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        return [Row.from_cells(reader.line_num, cells, 0) for cells in reader]

    limits.require_at_most(text.count("\n"), limits.TABLE_ROWS, "rows in the table", "Use a shorter one.")
    try:
        return max(map(split, "\t;|,"), key=lambda rows: sum(len(row.cells) > 1 for row in rows))
    except csv.Error as error:
        raise CovermapError(f"The table is not readable CSV: {error}.") from error


def recoding_rows(lines: Sequence[Row], legend: Legend) -> list[Row]:
    """Rows of old code, new code, name and colour: by the header's words if it has any known, else in that order."""
    limits.require_at_most(len(lines), limits.TABLE_ROWS + 1, "rows in the table", "Use a shorter one.")
    lines = [line for line in lines if any(line.cells) and not _is_comment(line)]
    for place, line in enumerate(lines[:_TITLE_ROWS]):
        if any(as_code(cell) is not None for cell in line.cells) or find_classes(legend.classes, line.cells[0]):
            break
        if columns := _columns(line):
            return [_picked(row, columns) for row in lines[place + 1 :] if row.cells != line.cells]
    used = sorted({index for line in lines for index, cell in enumerate(line.cells) if cell})
    first = next((place for place, line in enumerate(lines) if sum(map(bool, line.cells)) > 1), None)
    if first is None or len(used) > len(_ROLES):
        header = f"It starts: {listed(lines[first or 0].cells)}." if lines else "It is empty."
        raise CovermapError(f"Cannot tell the table's columns apart. Head them {listed(_ROLES)}. {header}")
    has_header = not any(cell[:1].isdigit() or find_classes(legend.classes, cell) for cell in lines[first].cells)
    body = lines[first + has_header :]
    columns = [[index] for index in used]
    seconds = (cell for row in body for cell in row.cells[used[1] : used[1] + 1])
    if used[1] > used[0] + 1 and len(used) < len(_ROLES) and all(as_code(cell) is None for cell in seconds):
        columns.insert(1, [])  # the empty column is the new code's, not a spacer
    return [_picked(row, columns + [[]] * (len(_ROLES) - len(columns))) for row in body]


def _is_comment(line: Row) -> bool:
    return (
        line.cells[0].startswith("#")
        and not any(as_code(cell) is not None for cell in line.cells[1:])
        and not is_colour(line.cells[0])
    )


def _role(heading: str) -> str | None:
    words = set(re.findall(r"[a-z]+", re.sub(r"(?i)^(old|new)", r"\1 ", heading).casefold()))
    old, new = words & _OLD, words & _NEW
    tests = {
        "colour": words & {"colour", "color", "rgb", "hex"} and not old,
        "old name": old and words & {"name", "label", "colour", "color"},
        "name": words & {"name", "label", "classname"},
        "old code": old,
        "upper": words & {"max", "high"} or words == {"to"},
        "new code": new,
        "code": words & {"code", "value", "class"},
    }
    return next((role for role, applies in tests.items() if applies), None)


def _columns(header: Row) -> list[list[int]] | None:
    """The columns for each role; a range's two ends are both under the old code."""
    found: dict[str, list[int]] = {role: [] for role in (*_ROLES, "old name", "code", "upper")}
    for index, cell in enumerate(header.cells):
        if role := _role(cell):
            found[role].append(index)
    old, new, upper, code = (found[role] for role in ("old code", "new code", "upper", "code"))
    if upper and not new and "to" in header.cells[upper[0]].casefold() and not code:
        new, upper = upper, []
    if old and not new:  # a column headed only 'code' is whichever of the two is missing
        new = code
    elif not old:
        old = found["old name"][:1] or (code if new else [])
    if not old or not (new or found["name"]):
        return None
    for role, columns in zip(_ROLES, (old, new, found["name"], found["colour"])):
        if len(columns) > 1:
            raise header.error(f"more than one column could be the {role}: {listed(header.cells[i] for i in columns)}.")
    return [old + upper[:1], new, found["name"], found["colour"]]


def _picked(row: Row, columns: Sequence[Sequence[int]]) -> Row:
    cells = ["-".join(filter(None, (row.cells[i] for i in indices if i < len(row.cells)))) for indices in columns]
    return Row(row.number, tuple(re.sub(r"^'(?=[=+@-])", "", cell) for cell in cells))  # as a spreadsheet would
