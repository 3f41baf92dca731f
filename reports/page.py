"""A report is a title and a list of blocks. All text in them is escaped when the page is rendered."""

from __future__ import annotations

import base64
import csv
import functools
import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Union

from ..core.legend import CoverClass
from ..core.tables import as_spreadsheet_text
from .chart import Chart


@dataclass(frozen=True)
class Heading:
    """The heading of a section."""

    text: str


@dataclass(frozen=True)
class Paragraph:
    """A paragraph of plain text."""

    text: str
    style: str = ""  # 'note' is small, 'warning' stands out, and 'quote' is for copying


@dataclass(frozen=True)
class Items:
    """A bulleted or numbered list."""

    texts: Sequence[str]
    numbered: bool = False


@dataclass(frozen=True)
class Headline:
    """A row of key figures, shown large."""

    figures: Sequence[tuple[str, str, str]]  # the value, what it is, and a remark


@dataclass(frozen=True)
class Cell:
    """A table cell with shading or alignment."""

    text: str
    shade: float = 0  # 0 to 1
    tone: str = "good"  # the shade's colour: 'good', 'fair' or 'bad'
    left: bool = False  # words rather than a number


@dataclass(frozen=True)
class Table:
    """A cell is text, a `Cell`, or a class, which is shown with its colour. The first column names the rows."""

    headers: Sequence[str | CoverClass]
    rows: Sequence[Sequence[str | Cell | CoverClass]]
    caption: str = ""


@dataclass(frozen=True)
class Figures:
    """Charts side by side, with one key."""

    charts: Sequence[Chart]
    caption: str = ""
    key: Sequence[CoverClass] = ()


@dataclass(frozen=True)
class Picture:
    """A picture of a class map, with its legend."""

    png: bytes
    caption: str
    key: Sequence[CoverClass]


Block = Union[Heading, Paragraph, Items, Headline, Table, Figures, Picture]
_NUMBER = re.compile(r"[-+]?\d+(,\d{3})*(\.\d+)?( %)?")


@dataclass(frozen=True)
class Page:
    """A report."""

    title: str
    subtitle: str
    blocks: Sequence[Block]
    footer: str = ""

    def html(self) -> str:
        """One self-contained web page. Under each table is a link that saves it as CSV."""
        return _template().render(page=self, tables=iter(self.tables().items()))

    def tables(self) -> dict[str, bytes]:
        """Each table as a CSV file, by a file name that has its number and its heading."""
        files: dict[str, bytes] = {}
        heading = self.title
        for block in self.blocks:
            if isinstance(block, Heading):
                heading = block.text
            elif isinstance(block, Table):
                words = "-".join(re.findall(r"\w+", heading.casefold()))[:60]
                files[f"{len(files) + 1:02}-{words}.csv"] = _csv(block)
        return files


def render(title: str, subtitle: str, blocks: Iterable[Block]) -> Page:
    """A report of these blocks."""
    return Page(title, subtitle, list(blocks))


def percent(share: float | None, digits: int = 1) -> str:
    """A share from 0 to 1 as a percentage, such as '93.5 %'; a dash for None or NaN."""
    return "\N{EN DASH}" if share is None or math.isnan(share) else f"{100 * share:.{digits}f} %"


def amount(value: float | None, figures: int = 4) -> str:
    """A number to about `figures` significant figures, with no exponent; a dash for None or NaN.

    Digits before the decimal point are never dropped.
    """
    if value is None or math.isnan(value):
        return "\N{EN DASH}"
    decimals = figures - 1 - math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0
    return f"{value:,.{min(max(decimals, 0), 12)}f}"


def amounts_up_to(largest: float) -> Callable[[float], str]:
    """A function that formats numbers up to `largest` with the same number of decimals, for a table."""
    decimals = len(amount(largest, 5).partition(".")[2])
    return lambda value: f"{value:,.{decimals}f}"


def _csv(table: Table) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([_csv_cell(cell) for cell in row] for row in [table.headers, *table.rows])
    return text.getvalue().encode("utf-8-sig")  # the mark tells Excel that it is UTF-8


def _csv_cell(cell: str | Cell | CoverClass) -> object:
    if isinstance(cell, CoverClass):
        return as_spreadsheet_text(cell.name)
    text = cell.text if isinstance(cell, Cell) else str(cell)
    if _NUMBER.fullmatch(text):
        return text.replace(",", "")
    return "" if text == "\N{EN DASH}" else as_spreadsheet_text(text)


@functools.cache
def _template() -> Any:
    import jinja2

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["kind"] = lambda value: type(value).__name__
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    environment.globals["next"] = next
    return environment.from_string((Path(__file__).with_name("templates") / "page.html").read_text(encoding="utf-8"))
