"""The land use and land cover classes of Anderson, Hardy, Roach and Witmer (1976), and ways to reach them."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ..colours import to_hex, to_rgb
from ..errors import CovermapError, listed
from ..legend import CoverClass, Legend, as_code
from ..tables import Row
from . import crosswalks
from .options import AndersonSource
from .recoding import Destination, NoClass, Recoding, assign_rows, no_class

# Each Level I class: its name, its conventional colour, and the names of its Level II classes in order.
_SYSTEM = (
    (
        "Urban or Built-up Land",
        "#d7352b",
        "Residential; Commercial and Services; Industrial; Transportation, Communications, and Utilities; "
        "Industrial and Commercial Complexes; Mixed Urban or Built-up Land; Other Urban or Built-up Land",
    ),
    (
        "Agricultural Land",
        "#c39a62",
        "Cropland and Pasture; Orchards, Groves, Vineyards, Nurseries, and Ornamental Horticultural Areas; "
        "Confined Feeding Operations; Other Agricultural Land",
    ),
    ("Rangeland", "#f8bf6c", "Herbaceous Rangeland; Shrub and Brush Rangeland; Mixed Rangeland"),
    ("Forest Land", "#2c8a43", "Deciduous Forest Land; Evergreen Forest Land; Mixed Forest Land"),
    ("Water", "#1f4fb0", "Streams and Canals; Lakes; Reservoirs; Bays and Estuaries"),
    ("Wetland", "#8fcbec", "Forested Wetland; Nonforested Wetland"),
    (
        "Barren Land",
        "#a0a0a0",
        "Dry Salt Flats; Beaches; Sandy Areas other than Beaches; Bare Exposed Rock; "
        "Strip Mines, Quarries, and Gravel Pits; Transitional Areas; Mixed Barren Land",
    ),
    ("Tundra", "#9bb09a", "Shrub and Brush Tundra; Herbaceous Tundra; Bare Ground Tundra; Wet Tundra; Mixed Tundra"),
    ("Perennial Snow or Ice", "#f6f9fc", "Perennial Snowfields; Glaciers"),
)
_SHADE_STEPS = (0.3, -0.25, 0.55, -0.45, 0.15, -0.62, 0.72)  # Level II colours: towards white (+) or black (-)


def anderson_classes() -> dict[int, CoverClass]:
    """The Level I and Level II classes by code. Level II colours are shades of their Level I colour."""
    classes = {}
    for code, (name, colour, parts) in enumerate(_SYSTEM, 1):
        classes[code] = CoverClass(code, name, colour)
        for subcode, (part, step) in enumerate(zip(parts.split("; "), _SHADE_STEPS), 10 * code + 1):
            classes[subcode] = CoverClass(subcode, part, _shade(colour, step))
    return classes


def _shade(colour: str, step: float) -> str:
    rgb = np.array(to_rgb(colour))
    if step < 0:
        return to_hex(rgb + step * rgb)
    if rgb.min() > 230:  # too pale to lighten, so darken it slightly
        return to_hex(rgb * (1 - step / 4))
    return to_hex(rgb + step * (255 - rgb))


def to_anderson(
    legend: Legend, present: np.ndarray, source: AndersonSource, rows: Sequence[Row], level: int
) -> Recoding:
    """The recoding of a legend to Anderson's Level I or Level II.

    `rows` (old class, Anderson code or name) override what `source` would give. `present` says, by legend index, which
    classes have pixels. A class known only at Level I stays there at either `level`. The source CODES gives way to
    NAMES where there are rows, or where any name shows that the codes are not Anderson's.
    """
    classes = anderson_classes()
    names = {_name_stem(entry.name): code for code, entry in classes.items()}
    names |= {_name_stem(word): code for code, words in crosswalks.EVERYDAY_NAMES.items() for word in words.split(", ")}
    if source is AndersonSource.CODES:
        shown = (entry for entry, has_pixels in zip(legend, present) if has_pixels)
        if rows or not all(_name_agrees(entry, names) for entry in shown):
            source = AndersonSource.NAMES
    targets = [_target(row, classes, names) for row in rows]
    found: dict[int, int | NoClass | None] = {
        index: targets[row] for index, row in assign_rows(rows, targets, legend).items()
    }
    for index, entry in enumerate(legend):
        found.setdefault(index, _by_source(entry, source, classes, names) if present[index] else NoClass.NODATA)
    if unplaced := [entry for index, entry in enumerate(legend) if found[index] is None]:
        raise CovermapError(
            f"Cannot place {listed(unplaced, 30)} in Anderson's system from the source '{source.value}'. "
            "Choose another source, or give them an Anderson code or name in the table."
        )
    destinations: list[Destination] = []
    for index in range(legend.nodata_index):  # the classes and unclassified
        code = found.get(index) or NoClass.UNCLASSIFIED
        destinations.append(
            code if isinstance(code, NoClass) else classes[code // 10 if level == 1 and code > 9 else code]
        )
    return Recoding.from_destinations(destinations)


def _target(row: Row, classes: dict[int, CoverClass], names: dict[str, int]) -> int | NoClass:
    text = row.cells[1] or row.cells[2]
    code = as_code(text)
    target = code if code in classes else no_class(text) or names.get(_name_stem(text))
    if target is None:
        raise row.error(f"'{text}' is not an Anderson code (1 to 9, or 11 to 92) or class name.")
    return target


def _by_source(
    entry: CoverClass, source: AndersonSource, classes: dict[int, CoverClass], names: dict[str, int]
) -> int | NoClass | None:
    if source is AndersonSource.NAMES:
        return _by_name(entry.name, names)
    if source is AndersonSource.CODES:
        if entry.code == 0:
            return NoClass.UNCLASSIFIED
        return entry.code if entry.code in classes else None
    tables = {
        AndersonSource.NLCD: crosswalks.NLCD,
        AndersonSource.CORINE: crosswalks.CORINE,
        AndersonSource.WORLDCOVER: crosswalks.WORLDCOVER,
    }
    code = tables.get(source, {}).get(entry.code)
    return NoClass.NODATA if code == 0 else code


def _by_name(name: str, names: dict[str, int]) -> int | None:
    """The Anderson code for a name, such as 'Forest', or 'dense forest' without the word that does not matter."""
    words = [word for word in re.findall(r"[^\W\d_]+", name.casefold()) if word not in crosswalks.QUALIFIERS]
    return names.get(_name_stem(name)) or names.get(_name_stem(" ".join(words)))


def _name_agrees(entry: CoverClass, names: dict[str, int]) -> bool:
    """Whether a class's code may be Anderson's. A name that says otherwise shows it is not: 1 'water' is not urban."""
    by_name = _by_name(entry.name, names)
    if not entry.is_named or by_name is None:
        return not entry.is_named
    return by_name in (entry.code, entry.code // 10) or (by_name > 9 and by_name // 10 == entry.code)


def _name_stem(name: str) -> str:
    """Without case, punctuation, numbering, small words and plurals: 'Forest land 2' is 'forest'."""
    words = re.findall(r"[^\W\d_]+", name.casefold())
    return "".join(
        word.removesuffix("s") for word in words if word not in ("land", "lands", "area", "areas", "and", "or")
    )
