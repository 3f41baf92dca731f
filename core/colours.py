"""Colours for classes: natural ones for likely names, well-spread ones for the rest."""

from __future__ import annotations

import colorsys
import functools
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

# The first pattern that matches wins, so "forested wetland" is a wetland and "cleared forest" is cleared.
_NATURAL = (
    (r"shadow", "#4a4a58"),
    (r"cloud", "#e4e4ee"),
    (r"snow|ice\b|glaci", "#cfeefa"),
    (r"wetland|marsh|swamp|bogs?\b|mangrove|peat", "#5fb3a1"),
    (r"burn|fire", "#5c3a32"),
    (r"clear|deforest|logg|non.?forest", "#e3c078"),
    (r"fallen|dry|dead", "#a8793f"),
    (r"water|lakes?\b|rivers?\b|seas?\b|ocean|reservoir|ponds?\b|streams?\b|agua|água|eau\b|wasser", "#2b6fd0"),
    (r"urban|urbain|built|build|city|town|village|settle|resid|develop|industr|impervious", "#d7352b"),
    (r"roads?\b|asphalt|rail", "#707070"),
    (r"forest|forêt|floresta|bosque|wald|wood|tree|conifer|decid|evergreen", "#1f7a35"),
    (r"shrub|scrub|bush|heath|range", "#a3a548"),
    (r"grass|pasture|meadow|herb|vegetat|savann", "#9bd25f"),
    (r"crop|agri|farm|arable|cultiv|corn|wheat|soy|rice|orchard|vine", "#f0d440"),
    (r"sand|beach|dune|desert", "#f1e2b0"),
    (r"bare|barren|soil|rock|mine|quarr", "#b59b82"),
)
_GOLDEN = 0.6180339887
_SRGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def to_rgb(colour: str) -> tuple[int, int, int]:
    """Red, green and blue, from 0 to 255, of '#rrggbb'."""
    return int(colour[1:3], 16), int(colour[3:5], 16), int(colour[5:7], 16)


def to_hex(rgb: Iterable[float]) -> str:
    """From three channels on 0 to 255."""
    return "#" + "".join(f"{round(min(max(channel, 0), 255)):02x}" for channel in rgb)


def to_lab(rgb: np.ndarray) -> np.ndarray:
    """CIELAB from sRGB on 0 to 255, both (..., 3). Distances in it are differences as the eye sees them (CIE76)."""
    shares = np.asarray(rgb) / 255
    linear = np.where(shares > 0.04045, ((shares + 0.055) / 1.055) ** 2.4, shares / 12.92)
    xyz = linear @ _SRGB_TO_XYZ.T / _SRGB_TO_XYZ.sum(axis=1)  # relative to white
    x, y, z = np.moveaxis(np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * 841 / 108 + 4 / 29), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)


def is_colour(text: object) -> bool:
    """Whether it is a colour written as '#rrggbb'."""
    return isinstance(text, str) and re.fullmatch(r"#[0-9a-fA-F]{6}", text) is not None


def parse_colour(text: str) -> str | None:
    """The colour as '#rrggbb'; None if the text is no colour.

    It may be written as #1f7a35, 1f7a35, #1a3, #ff1f7a35 (opacity first), 31 122 53, rgb(31, 122, 53) or darkgreen.
    """
    text = text.strip().casefold()
    if channels := re.fullmatch(r"(?:rgb)?\(?(\d{1,3})[ ,;:]+(\d{1,3})[ ,;:]+(\d{1,3})\)?", text):
        return to_hex(map(int, channels.groups()))
    if digits := re.fullmatch(r"#?(?:[0-9a-f]{2})?([0-9a-f]{6})", text):
        return f"#{digits[1]}"
    if digits := re.fullmatch(r"#?([0-9a-f]{3})", text):
        return "#" + "".join(2 * digit for digit in digits[1])
    return _named_colours().get(text.replace(" ", ""))


@functools.cache
def _named_colours() -> dict[str, str]:
    """The colour keywords of SVG and CSS."""
    return json.loads(Path(__file__).with_name("colour_names.json").read_bytes())


def spread_colour(index: int) -> str:
    """The index-th of an endless series in which neighbours differ in hue and lightness."""
    rgb = colorsys.hls_to_rgb((0.08 + index * _GOLDEN) % 1, (0.52, 0.38, 0.68)[index % 3], 0.62)
    return to_hex(255 * channel for channel in rgb)


def _shade(colour: str, repeat: int) -> str:
    """The colour itself, then lighter and darker relatives, for several kinds of one cover."""
    hue, light, saturation = colorsys.rgb_to_hls(*(channel / 255 for channel in to_rgb(colour)))
    if repeat:
        light = 0.2 + (light - 0.2 + repeat * (1 - _GOLDEN) * 0.65) % 0.65
        hue = (hue + 0.025 * (repeat % 3 - 1)) % 1
    return to_hex(255 * channel for channel in colorsys.hls_to_rgb(hue, light, saturation))


def colours_for(names: Sequence[str]) -> list[str]:
    """A colour for each class name: a natural one where the name suggests it."""
    colours = []
    used: dict[str | None, int] = {}
    for name in names:
        words = name.casefold().replace("_", " ")
        natural = next((colour for pattern, colour in _NATURAL if re.search(rf"\b(?:{pattern})", words)), None)
        repeat = used[natural] = used.get(natural, -1) + 1
        colours.append(_shade(natural, repeat) if natural else spread_colour(repeat))
    return colours
