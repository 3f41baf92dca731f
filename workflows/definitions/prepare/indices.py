"""Adds NDVI, NDWI, NDBI, NBR, SAVI or any normalised difference to an image, as named bands after its own.

Bands are found from what they say they are: an imported scene, the agencies' file names, 'red' or '660 nm'. B4 alone
could be red or near infrared, so then choose the sensor or the bands. A stack of dates gets the indices of each date.

Landsat and Sentinel-2 bands are converted to reflectance with their product's scale and offset. For other images that
hold whole numbers, SAVI needs the scale.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....core.features.options import Role, Sensor, SpectralIndex
from .. import parameters as p
from ..shared.images import image_input, pixel_selection

TITLE = "Spectral indices"
TAGS = "ndvi,ndwi,ndbi,nbr,savi,vegetation index,normalized difference,band ratio"
PAGE = "training"


_USES = {
    Role.GREEN: "For NDWI. About 560 nm",
    Role.RED: "For NDVI and SAVI. About 660 nm",
    Role.NIR: "For all five indices. About 840 nm",
    Role.SWIR1: "For NDBI. About 1610 nm",
    Role.SWIR2: "For NBR. About 2200 nm",
}


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield image_input()
    yield p.choices(
        "INDICES", "Indices", "With none chosen here or in the table, all that the known bands allow.", SpectralIndex
    )
    yield p.choice("SENSOR", "Sensor", "Says what band names such as B4 or SR_B4 mean.", Sensor)
    for role, text in _USES.items():
        band = p.band(role.name, f"{role.value} band", f"{text}. Unset, it is found from the band names.")
        yield from (band,) if role in (Role.RED, Role.NIR) else p.advanced(band)
    yield from p.advanced(
        p.table(
            "DIFFERENCES",
            "Other normalised differences",
            "(A - B) / (A + B) for each row. Give a band by its number, its name or its role, such as SWIR1.",
            ["Band A", "Band B", "Name"],
        ),
        p.number(
            "SCALE",
            "Reflectance scale",
            "Reflectance is value x scale + offset: 0.0001 for Sentinel-2, and 0.0000275 for Landsat Collection 2 "
            "level 2. Unset, it is the product's, or else 1.",
            minimum=1e-8,
            maximum=1e6,
            decimals=8,  # six would round Landsat's
        ),
        p.number(
            "OFFSET",
            "Reflectance offset",
            "-0.1 for Sentinel-2 from processing baseline 04.00, and -0.2 for Landsat Collection 2 level 2. "
            "Unset, it is the product's, or else 0.",
            minimum=-1e6,
            maximum=1e6,
        ),
        p.number("SOIL_FACTOR", "SAVI: soil factor", "L, from 0 for dense cover to 1 for sparse.", 0.5, maximum=1),
        p.flag("APPEND", "Keep the image's bands", "Off, the output holds the indices alone.", True),
    )
    yield from pixel_selection(gaps=False)
    yield p.raster_output("OUTPUT", "Image with indices", "A floating-point GeoTIFF with named bands.")
