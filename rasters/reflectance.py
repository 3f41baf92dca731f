"""How a band's stored numbers become reflectance, where it comes from a known product: directly or through a stack.

Stacks keep the stored numbers, so that signatures made from them stay true, and record the scaling beside them.
"""

from __future__ import annotations

import html
import os
import re

from ..core.credentials import without_credentials
from ..core.errors import CovermapError
from ..core.legend import as_number
from .band_metadata import Band
from .gdal_calls import decoded, open_raster
from .image import Image
from .products.scaling import Unsettled, reflectance_scaling
from .products.scene import Scaling

_SCALE = "REFLECTANCE_SCALE"
_OFFSET = "REFLECTANCE_OFFSET"
_UNSETTLED = "REFLECTANCE_UNSETTLED"


def scalings(image: Image) -> list[Scaling | Unsettled | None]:
    """For each band in use, its product's scaling; None if it is of no known product, or declares its own scale."""
    files = _band_files(image)
    return [_scaling(band, files.get(band.number)) for band in image.used]


def copied_metadata(image: Image) -> list[dict[str, str]]:
    """What a copy of each band in use should say of itself: what it is, and how it becomes reflectance."""
    items = [band.metadata for band in image.used]
    for own, scaling in zip(items, scalings(image)):
        if isinstance(scaling, Unsettled):
            own[_UNSETTLED] = without_credentials(scaling.reason)
        elif scaling is not None:
            own.update({_SCALE: repr(scaling.scale), _OFFSET: repr(scaling.offset)})
    return items


def _scaling(band: Band, file: str | None) -> Scaling | Unsettled | None:
    if (band.scale, band.offset) != (1, 0) or band.identity.recipe:
        return None
    scale, offset = (as_number(band.items.get(key, "")) for key in (_SCALE, _OFFSET))
    if scale and offset is not None:
        return Scaling(scale, offset)
    recorded = Unsettled(band.items[_UNSETTLED]) if _UNSETTLED in band.items else None
    try:
        # A name counts only if it is a band's alone: 'SR_B4 variance' is not reflectance.
        named = reflectance_scaling(band.name) if band.identity.sensor_band else None
        return (reflectance_scaling(file) if file else None) or recorded or named
    except CovermapError as error:  # damaged metadata stops only what needs it
        return Unsettled(str(error))


def _band_files(image: Image) -> dict[int, str]:
    """The file that each band is read from unchanged, by its number: the image's own, or a virtual raster's source."""
    dataset = open_raster(image.path, image.open_options)
    if dataset.GetDriver().ShortName != "VRT":
        return {1: image.path} if dataset.RasterCount == 1 else {}
    files = {}
    for band in image.used:
        source = decoded(dataset.GetRasterBand(band.number).GetMetadata("vrt_sources").get("source_0", ""))
        found = re.search(r'<SourceFilename relativeToVRT="(\d)"[^>]*>([^<]*)<', source)
        if found and "<ScaleRatio>" not in source and not found[2].startswith("&lt;"):
            folder = os.path.dirname(image.path) if found[1] == "1" else ""
            files[band.number] = os.path.join(folder, html.unescape(found[2]))
    return files
