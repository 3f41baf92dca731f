"""Layer sources as QGIS writes them: 'scene.tif|option:NUM_THREADS=1|credential:AWS_REGION=eu-west-1'."""

from __future__ import annotations

import re
from typing import NamedTuple

from osgeo import gdal


class Uri(NamedTuple):
    """A source in parts."""

    path: str  # as GDAL takes it
    open_options: tuple[str, ...]  # each 'KEY=VALUE'
    settings: dict[str, str]  # the rest, such as 'layername'


def decode_uri(source: str) -> Uri:
    """Split a source. Its credentials are handed to GDAL for that path alone, and not returned."""
    path, *parts = re.split(r"\|(?=option:|credential:|\w+=)", source)
    options = []
    settings = {}
    for part in parts:
        key, _, value = part.partition("=")
        if key.startswith("option:"):
            options.append(part.removeprefix("option:"))
        elif key.startswith("credential:"):
            gdal.SetPathSpecificOption(path, key.removeprefix("credential:"), value)
        else:
            settings[key] = value
    return Uri(path, tuple(options), settings)
