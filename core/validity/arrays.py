"""The valid pixels of an array, by the same tests as those of a file."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..monitor import SILENT
from .coverage import empty_bands
from .fill import BandFacts, find_fill
from .probes import Box
from .values import is_measured


def valid_in_each_band(image: np.ndarray, with_fill: bool = True) -> np.ndarray:
    """Which values of an image, (bands, ...), are data. A masked array declares its nodata, as a file may.

    Collars are sought only in an array of (bands, rows, columns).
    """
    values = _as_planes(np.asarray(np.ma.getdata(image)))
    valid = ~np.ma.getmaskarray(image).reshape(values.shape)
    for plane, own in zip(values, valid):
        own &= is_measured(plane[None])
    if with_fill and values.size:
        facts = [BandFacts(declares_nodata=bool(np.ma.is_masked(image)))] * len(values)
        for fill in find_fill(facts, _ArrayReader(values, valid), _extent(values), has_edges=np.ndim(image) == 3):
            marked = fill.marks((values[band] for band in fill.bands), lambda rows, columns: (rows, columns))
            if marked is not None:
                valid[list(fill.bands)] &= ~marked
    return valid.reshape(np.shape(image))


def bands_with_data(values: np.ndarray, valid: np.ndarray) -> list[int]:
    """The indices of the bands of (bands, ...) that have a valid value; all of them if every one is."""
    values = _as_planes(values)
    read = _ArrayReader(values, valid.reshape(values.shape))
    empty = empty_bands(read, [True] * len(values), _extent(values), SILENT)
    return [band for band in range(len(values)) if band not in empty or len(empty) == len(values)]


def _as_planes(values: np.ndarray) -> np.ndarray:
    return values if values.ndim == 3 else values.reshape(len(values), 1, -1)


def _extent(planes: np.ndarray) -> Box:
    return Box(0, 0, *planes.shape[1:])


class _ArrayReader:
    def __init__(self, values: np.ndarray, valid: np.ndarray) -> None:
        self._values = values
        self._valid = valid

    def __call__(self, bands: Sequence[int], box: Box) -> tuple[np.ndarray, np.ndarray]:
        part = (list(bands), *box.slices)
        return self._values[part], self._valid[part]
