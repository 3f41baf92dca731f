"""Landsat products and their MTL metadata."""

from __future__ import annotations

import math
import re

from .files import as_number, damaged, matching, read_text
from .scene import Scaling

PRODUCT_ID = r"L[COTEM]0\d_L[12][A-Z]{2}_\d{6}_\d{8}_\d{8}_0\d_[A-Z0-9]{2}"
LEVEL_2_SCALING = Scaling(2.75e-5, -0.2)  # the same in every Collection 2 product

# An entry as each of the three forms of an MTL file spells it: KEY = value, "KEY": "value" and <KEY>value</KEY>.
_ENTRY = re.compile(r'^\s*["<]?([A-Z][A-Z0-9_]*)(?: = |": |>)"?([^"<{\r\n]+)', re.MULTILINE)


class Metadata:
    """The entries of an MTL file."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.entries: dict[str, str] = {}
        for key, value in _ENTRY.findall(read_text(path)):
            # A Level-2 file goes on to repeat the keys with the values of the Level-1 product that it was made from.
            self.entries.setdefault(key, value.strip())

    def text(self, key: str) -> str:
        """An entry that must be there."""
        if key not in self.entries:
            raise damaged(self.path, f"{key} is missing")
        return self.entries[key]

    def number(self, key: str, positive: bool = False) -> float:
        """An entry that must be a number."""
        return as_number(self.entries.get(key), key, self.path, positive)

    def top_of_atmosphere(self, band: str) -> Scaling:
        """The scaling of a Level-1 band, such as '4', to reflectance corrected for the sun's elevation."""
        sine = math.sin(math.radians(self.number("SUN_ELEVATION", positive=True)))
        scale = self.number(f"REFLECTANCE_MULT_BAND_{band}", positive=True)
        return Scaling(scale / sine, self.number(f"REFLECTANCE_ADD_BAND_{band}") / sine)


def find_metadata(folder: str, product_id: str) -> str | None:
    """The path of the product's MTL file, in any of its forms."""
    found = (path for form in ("txt", "xml", "json") for path in matching(folder, rf"{product_id}_MTL\.{form}"))
    return next(found, None)
