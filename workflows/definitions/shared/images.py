"""The image, and which of its pixels and bands to use."""

from __future__ import annotations

from .. import parameters as p


def image_input() -> p.Parameter:
    """INPUT, as an image."""
    return p.raster("INPUT", "Image", "A multiband image. Join separate band files with 'Stack bands' first.")


def pixel_selection(area: bool = True, bands: bool = True, gaps: bool = True) -> tuple[p.Parameter, ...]:
    """The parameters that `Job.image` follows. Without `area` no map is made, and without `gaps` none is lost."""
    chosen = p.band(
        "BANDS",
        "Bands",
        "The bands to use. With none chosen, all are used but alpha, quality, empty and bad bands.",
        many=True,
    )
    inside = p.features(
        "AREA", "Area to map", "Pixels whose centres are outside these polygons become nodata.", [p.POLYGONS]
    )
    allow_gaps = p.flag(
        "ALLOW_GAPS", "Allow large gaps", "Go on even if gaps in some of the bands cost most of the map.", optional=True
    )
    exclude = p.raster(
        "EXCLUDE",
        "Pixels to exclude",
        "A mask, such as of cloud: its non-zero pixels are left out. Sentinel-2's SCL and Landsat's QA_PIXEL are "
        "known by name, and exclude fill, cloud and shadow.",
        True,
    )
    settings = p.advanced(
        p.band("EXCLUDE_BAND", "Mask: band", "For a mask that is one band of several.", parent="EXCLUDE"),
        p.string("EXCLUDE_VALUES", "Mask: values", "Exclude these values of the mask, such as 3, 8-10."),
        p.string("EXCLUDE_BITS", "Mask: bits", "Exclude where any of these bits is set, counted from 0, such as 0-4."),
        p.number(
            "EXCLUDE_THRESHOLD",
            "Mask: threshold",
            "Exclude values at or above this, such as of a cloud probability.",
            minimum=-1e300,
        ),
        p.flag(
            "ZERO_IS_FILL",
            "Leave out undeclared fill",
            "A black border, one date's gap of zeros or a white collar counts as nodata.",
            True,
        ),
        *([allow_gaps] if area and gaps else []),
    )
    return (*([chosen] if bands else []), *([inside] if area else []), exclude, *settings)
