"""Class names and colours in QGIS styles (QML), read without QGIS."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree  # nosec B405

from ...core.colours import parse_colour
from ...core.errors import CovermapError
from ...core.labels import label_key
from ...core.legend import as_number


class PaletteEntry(NamedTuple):
    """One row of a raster's paletted style."""

    value: float
    label: str
    colour: str


class Palette(NamedTuple):
    """A raster's paletted style. With no entries, there is none."""

    band: int = 0
    entries: tuple[PaletteEntry, ...] = ()


@dataclass(frozen=True)
class FieldLegend:
    """What a vector layer's style says of the values of one field. Both tables are keyed by `label_key`."""

    names: dict[int | str, str] = field(default_factory=dict)
    colours: dict[int | str, str] = field(default_factory=dict)


def style_beside(path: str) -> bytes:
    """The style that QGIS applies when it loads this file; empty if there is none."""
    try:
        return Path(path).with_suffix(".qml").read_bytes()
    except (OSError, ValueError):  # it is absent, or the source is not a file
        return b""


def read_palette(style: bytes, owner: str) -> Palette:
    """The palette in the style of the raster `owner`."""
    renderer = _parsed(style, owner).find(".//rasterrenderer[@type='paletted']")
    if renderer is None:
        return Palette()
    entries = tuple(
        PaletteEntry(value, entry.get("label", ""), parse_colour(entry.get("color", "")) or "")
        for entry in renderer.iter("paletteEntry")
        if (value := as_number(entry.get("value"))) is not None
    )
    return Palette(int(as_number(renderer.get("band")) or 1), entries)


def read_field_legends(style: str | bytes, owner: str) -> dict[str, FieldLegend]:
    """By field, the names and colours in the style of the layer `owner`. A value map comes before the categories."""
    root = _parsed(style, owner)
    legends: dict[str, FieldLegend] = defaultdict(FieldLegend)
    for renderer in root.findall("renderer-v2[@type='categorizedSymbol']"):
        legend = legends[renderer.get("attr", "").strip('"')]
        colours = {symbol.get("name"): _colour_of(symbol) for symbol in renderer.findall("symbols/symbol")}
        for category in renderer.findall("categories/category"):
            label = category.get("label", "").strip()
            values = [merged.get("value") for merged in category.findall("val")] or [category.get("value")]
            if len(values) > 1:  # merged categories would give several classes one name and one colour
                continue
            key = label_key(values[0])
            if label and label_key(label) != key:
                legend.names[key] = label
            if colour := colours.get(category.get("symbol")):
                legend.colours[key] = colour
    for column in root.findall("fieldConfiguration/field"):
        for option in column.findall("editWidget[@type='ValueMap']//Option[@name='map']//Option[@value]"):
            legends[column.get("name", "")].names[label_key(option.get("value"))] = option.get("name", "")
    return dict(legends)


def _colour_of(symbol: ElementTree.Element) -> str | None:
    """The colour of a symbol's first layer, or of its outline if it is hollow."""
    settings = {option.get("name"): option.get("value", "") for option in symbol.findall("layer[1]/Option/Option")}
    settings |= {option.get("k"): option.get("v", "") for option in symbol.findall("layer[1]/prop")}  # older QGIS
    channels = settings.get("color", "").split(",")
    if settings.get("style") == "no" or channels[3:4] in ([], ["0"]):
        channels = (settings.get("outline_color") or settings.get("line_color", "")).split(",")
    return parse_colour(",".join(channels[:3]))


def _parsed(style: str | bytes, owner: str) -> ElementTree.Element:
    try:
        # The parser fetches nothing, and expat limits entities.
        return ElementTree.fromstring(style or "<qgis/>")  # nosec B314
    except ElementTree.ParseError as error:
        raise CovermapError(f"The style (.qml) of {owner} is damaged: {error}. Save it again, or delete it.") from error
