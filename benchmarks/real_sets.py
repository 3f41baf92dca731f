"""The public labelled images of ../shared/data, for the benchmarks of accuracy."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

import headless
import numpy as np
from osgeo import gdal


def read(path: str | Path) -> np.ndarray:
    """A raster's values: (rows, columns) for one band, else (bands, rows, columns)."""
    return gdal.Open(str(path)).ReadAsArray()


def split_sets(*others: str) -> list[Path]:
    """Split each set's labels into halves, and likewise those in the folders `others`.

    Each set gets a scratch folder with image.txt, and train0.tif, test0.tif, train1.tif and test1.tif for two turns.
    """
    splits = headless.scratch_folder() / "splits"
    subprocess.run([sys.executable, headless.SHARED / "tools" / "splits.py", splits, *others], check=True)
    return sorted(splits.iterdir())


def image_of(folder: Path) -> str:
    """The path of the image of a split set."""
    return (folder / "image.txt").read_text()
