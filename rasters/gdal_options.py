"""GDAL's configuration options, changed without touching the rest of QGIS."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from osgeo import gdal


@contextmanager
def thread_option(key: str, value: str | None) -> Iterator[None]:
    """Set one of GDAL's configuration options for a moment, for the calling thread only."""
    usual = gdal.GetThreadLocalConfigOption(key, None)
    gdal.SetThreadLocalConfigOption(key, value)
    try:
        yield
    finally:
        gdal.SetThreadLocalConfigOption(key, usual)
