"""What joining dates and filling gaps both need of images that 'Import scene' did not make."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ...core.band_identity import QUALITY
from ...core.errors import CovermapError, listed
from ...core.monitor import Monitor
from ...core.quality import STANDARD_RULES
from ...rasters.band_metadata import Band
from ...rasters.exclusion import exclusion, standard_rule
from ...rasters.image import Exclusion, Image
from ...rasters.products.scaling import Unsettled
from ...rasters.products.scene import Scaling


def cloud_mask(image: Image, bands: Sequence[Band], monitor: Monitor) -> Exclusion | None:
    """What the SCL, QA_PIXEL or QA60 among some of the image's bands marks; None if there is no such band."""
    quality = [band for band in bands if band.identity.role == QUALITY]
    known = [band for band in quality if band.identity.band in STANDARD_RULES]
    if not known:
        if quality:
            names = listed(band.name for band in quality)
            monitor.warn(f"{names} of {image.name} masks nothing, as only {listed(STANDARD_RULES)} are understood.")
        return None
    mask = image.select([band.number for band in known])
    monitor.info(f"Masking {image.name} by {listed(mask.bands.titles)}.")
    return exclusion(mask, [standard_rule(mask, band) for band in known])


def require_one_scaling(scalings: Iterable[tuple[str, Scaling | Unsettled | None]]) -> None:
    """Refuse to mix a band's stored numbers, each with its source's name, if they stand for different reflectances."""
    known = {scaling: name for name, scaling in scalings if isinstance(scaling, Scaling)}
    if len(known) > 1:
        found = [f"{name} has scale {each.scale:g} and offset {each.offset:g}" for each, name in known.items()]
        raise CovermapError(
            f"The dates' values do not compare: {listed(found, 2)}. Put each product through 'Import scene' first."
        )
