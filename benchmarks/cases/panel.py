"""How soon the panel answers on a whole Sentinel-2 tile, in the real desktop. `panel_latency.py` does the timing."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import desktop
from osgeo import gdal
from scenes import Recipe

from harness import SCENES, Probe, Scene

SCENES["tile10"] = Recipe(10980, bands=10, classes=6, seed=16)
_TILE = Scene("tile10")


def compressed() -> str:
    """The tile with DEFLATE and no overviews: the slowest way to store it, for QGIS as for the panel."""
    options = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "PREDICTOR=2", "BIGTIFF=YES"]
    return _TILE.kept("compressed.tif", lambda path: gdal.Translate(path, _TILE.image, creationOptions=options))


def with_overviews() -> str:
    """The compressed tile with overviews, as a cloud-optimised GeoTIFF has."""

    def make(path: str) -> None:
        Path(path).symlink_to(compressed())
        gdal.Open(path).BuildOverviews("NEAREST", [2, 4, 8, 16, 32])

    return _TILE.kept("overviews.tif", make)


_STORAGE = {"uncompressed": lambda: _TILE.image, "with overviews": with_overviews, "compressed": compressed}


def latency(storage: str) -> str:
    """The figures for one way of storing the tile."""
    script = str(Path(__file__).parents[1] / "panel_latency.py")
    image = _STORAGE[storage]()
    with open(image, "rb") as file:  # into the system's cache, so that the disk's speed is left out
        while file.read(1 << 24):
            pass
    result = desktop.run([script, image, _TILE.training["TRAINING"], _TILE.truth])
    if result.returncode:
        raise RuntimeError(result.stdout)
    return "; ".join(line.removeprefix("latency: ") for line in result.stdout.splitlines() if "latency: " in line)


CASES = [Probe(f"panel, {storage}", partial(latency, storage)) for storage in _STORAGE]
