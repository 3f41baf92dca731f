"""Reading a raster layer as plain values."""

from __future__ import annotations

import math
import os
from dataclasses import replace
from pathlib import Path

from qgis.core import QgsPalettedRasterRenderer, QgsProcessingContext, QgsProcessingUtils, QgsRasterLayer

from ...core.credentials import without_credentials
from ...core.errors import CovermapError
from ...rasters.gdal_calls import open_raster
from ...rasters.image import Ranges
from ...rasters.maps.style_files import PaletteEntry
from ...rasters.sources import RasterSource
from ...rasters.strips.unpacking import large_strips
from ...rasters.uris import decode_uri
from .styling import has_stale_legend
from .vector_layers import wkt_of


def raster_source(layer: QgsRasterLayer, is_styled: bool = True) -> RasterSource:
    """The layer as QGIS shows it, with its own CRS, nodata settings and class names.

    A layer that Processing opened from a path has no style that anyone chose: `is_styled` is then false.
    """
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
    source = replace(RasterSource.from_uri(layer.source()), title=layer_name(layer), crs=crs, nodata=nodata)
    renderer = layer.renderer()
    if not is_styled or not isinstance(renderer, QgsPalettedRasterRenderer) or has_stale_legend(layer):
        return source
    palette = tuple(PaletteEntry(entry.value, entry.label, entry.color.name()) for entry in renderer.classes())
    return replace(source, palette=palette, palette_band=renderer.usesBands()[0])


def is_costly_to_load(value: object, context: QgsProcessingContext) -> bool:
    """Whether a parameter's value is the path of a file in huge strips that is not yet a layer.

    To load it, QGIS would decode a whole strip in memory for the sake of a contrast stretch. Covermap needs no layer.
    """
    if not isinstance(value, str) or not value.lower().endswith((".tif", ".tiff")) or not os.path.isfile(value):
        return False
    if QgsProcessingUtils.mapLayerFromString(value, context, False) is not None:
        return False
    try:
        return large_strips(open_raster(value)) is not None
    except CovermapError:
        return False


def layer_name(layer: QgsRasterLayer | None) -> str:
    """A layer's name. One that QGIS cut from the source may hold a credential, and gives way to the file's."""
    if layer is None:
        return ""
    source = layer.source()
    is_cut = layer.name() in source and (layer.name() == source or layer.name() not in without_credentials(source))
    return Path(without_credentials(decode_uri(source).path)).stem if is_cut else without_credentials(layer.name())
