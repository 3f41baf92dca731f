"""Reading a raster layer as plain values."""

from __future__ import annotations

import math

from qgis.core import QgsPalettedRasterRenderer, QgsRasterLayer

from ...core.errors import CovermapError
from ...rasters.image import Ranges
from ...rasters.sources import PaletteEntry, RasterSource
from .vector_layers import wkt_of


def raster_source(layer: QgsRasterLayer) -> RasterSource:
    """The layer as QGIS shows it, with its own CRS, nodata settings and class names."""
    if layer.providerType() != "gdal":
        raise CovermapError(
            f"'{layer.name()}' is a web or other non-file layer ({layer.providerType()}), which gives pictures rather "
            "than pixel values. Use an image file, or export the layer as a GeoTIFF first."
        )
    provider = layer.dataProvider()
    nodata: dict[int, Ranges] = {}
    for number in range(1, layer.bandCount() + 1):
        added = provider.userNoDataValues(number)
        declared = provider.sourceHasNoDataValue(number)
        followed = provider.useSourceNoDataValue(number)
        if added or (declared and not followed):
            ranges = [(provider.sourceNoDataValue(number),) * 2] if declared and followed else []
            scale, offset = provider.bandScale(number), provider.bandOffset(number)
            for span in added:  # these are in shown values, and NaN is an open end
                ends = (
                    -math.inf if math.isnan(span.min()) else span.min(),
                    math.inf if math.isnan(span.max()) else span.max(),
                )
                low, high = sorted(
                    end if (scale, offset) == (1, 0) else round((end - offset) / scale, 6) for end in ends
                )
                ranges.append((low, high))
            nodata[number] = tuple(dict.fromkeys(ranges))
    crs = None if layer.crs() == provider.crs() or not layer.crs().isValid() else wkt_of(layer.crs())
    renderer = layer.renderer()
    classes = renderer.classes() if isinstance(renderer, QgsPalettedRasterRenderer) else []
    palette = tuple(PaletteEntry(entry.value, entry.label, entry.color.name()) for entry in classes)
    return RasterSource(layer.source(), layer.name(), crs, nodata, palette)
