"""The image, and which of its pixels and bands to use."""

from __future__ import annotations

from .. import parameters as p


def image_input() -> p.Parameter:
    """INPUT, as an image."""
    return p.raster("INPUT", "Image", "A multiband image. Join separate band files with 'Stack bands' first.")


def pixel_selection(area: bool = True, bands: bool = True) -> tuple[p.Parameter, ...]:
    """The parameters that `Job.image` follows."""
    chosen = p.band("BANDS", "Bands", "The bands to use. With none chosen, all are used but an alpha band.", many=True)
    inside = p.features(
        "AREA", "Area to map", "Pixels whose centres are outside these polygons become nodata.", [p.POLYGONS]
    )
    return p.advanced(
        *([chosen] if bands else []),
        *([inside] if area else []),
        p.raster("EXCLUDE", "Pixels to exclude", "A mask, such as of cloud: its non-zero pixels are left out.", True),
        p.flag(
            "ZERO_IS_FILL",
            "Pixels that are 0 in every band are fill",
            "Applies to a multiband image that declares no nodata: the black border of a scene is left out.",
            True,
        ),
    )
