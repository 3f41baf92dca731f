"""Turns a downloaded Landsat or Sentinel-2 product into one image of reflectance, with cloud and shadow masked.

It reads Landsat Collection 2 (Landsat 4 to 9, Levels 1 and 2), Sentinel-2 as a SAFE (L1C and L2A), and Sentinel-2
band files with their STAC item. A .tar or .zip need not be unpacked.

The bands are named blue, green, red, nir and so on, so indices, rules and saved classifiers need no band numbers.

Save as .tif for a copy that is quick to work with, or as .vrt for a small file that refers to the product.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....core.dates.options import SceneBand
from .. import parameters as p

TITLE = "Import scene"
TAGS = "landsat,sentinel,safe,mtl,stac,download,reflectance,cloud mask,preprocess,unzip"
PAGE = "products"
_ANY_FILE = "All files (*)"  # with *.*, Processing would refuse a folder whose name has no dot


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield p.file("INPUT", "Product", "Its archive, its folder, its metadata file or any of its band files.", _ANY_FILE)
    yield p.flag("MASK_CLOUDS", "Mask cloud and shadow", "By the product's quality layer. Fill is always masked.", True)
    yield p.choices(
        "BANDS",
        "Bands",
        "With none chosen, all are imported but coastal aerosol, water vapour, cirrus and surface temperature.",
        SceneBand,
    )
    yield p.features("AREA", "Area to import", "The image is clipped to these polygons.", [p.POLYGONS])
    yield p.raster_output("OUTPUT", "Reflectance", "A GeoTIFF (.tif) or a virtual raster (.vrt).")
    yield p.result("CLEAR_PERCENT", "Clear share of the observed pixels, %")
