"""How a band's stored numbers become reflectance, where it comes from a known product: directly or through a stack.

Stacks keep the stored numbers, so that signatures made from them stay true, and record the scaling beside them.
"""

from __future__ import annotations

from pathlib import PurePath

from ..core.band_identity import QUALITY, TERRAIN
from ..core.credentials import without_credentials
from ..core.errors import CovermapError
from ..core.legend import as_number
from .band_metadata import BASELINE_KEY, Band
from .image import Image
from .products.safe import FIRST_BASELINE_WITH_OFFSET
from .products.scaling import Unsettled, reflectance_scaling
from .products.scene import Scaling
from .screening import unnamed_flags

_SCALE = "REFLECTANCE_SCALE"
_OFFSET = "REFLECTANCE_OFFSET"
_UNSETTLED = "REFLECTANCE_UNSETTLED"


def scalings(image: Image) -> list[Scaling | Unsettled | None]:
    """For each band in use, its product's scaling; None if it is of no known product, or declares its own scale."""
    return [_scaling(band, image.path) for band in image.used]


def copied_metadata(image: Image) -> list[dict[str, str]]:
    """What a copy of each band in use should say of itself: what it is, and how it becomes reflectance."""
    items = [band.metadata for band in image.used]
    if unnamed_flags(image):  # in a copy it would be named after its file, and no longer be the last band
        items[-1]["ROLE"] = QUALITY
    for own, scaling in zip(items, scalings(image)):
        if isinstance(scaling, Unsettled):
            own[_UNSETTLED] = without_credentials(scaling.reason)
        elif scaling is not None:
            own.update({_SCALE: repr(scaling.scale), _OFFSET: repr(scaling.offset)})
    return items


def _scaling(band: Band, path: str) -> Scaling | Unsettled | None:
    if (band.scale, band.offset) != (1, 0) or band.identity.recipe or band.identity.role in (QUALITY, TERRAIN):
        return None
    scale, offset = (as_number(band.items.get(key, "")) for key in (_SCALE, _OFFSET))
    if scale and offset is not None:
        return Scaling(scale, offset)
    baseline = as_number(band.items.get(BASELINE_KEY, ""))
    if baseline and band.identity.sensor_band:
        return Scaling(1e-4, -0.1 if baseline >= FIRST_BASELINE_WITH_OFFSET else 0.0)
    recorded = Unsettled(band.items[_UNSETTLED]) if _UNSETTLED in band.items else None
    try:
        # A name counts only if it is a band's alone: 'SR_B4 variance' is not reflectance.
        named = reflectance_scaling(band.name) if band.identity.sensor_band else None
        if band.file:
            return reflectance_scaling(band.file) or recorded or named
        return recorded or named or _of_whole_scene(band, path)
    except CovermapError as error:  # damaged metadata stops only what needs it
        return Unsettled(str(error))


def _of_whole_scene(band: Band, path: str) -> Scaling | Unsettled | None:
    """For a file of several bands that is named after its product: the scaling that any of its band files has."""
    is_unnamed = not band.name or band.name.lower().startswith("band")
    if not (band.identity.is_spectral or is_unnamed) or band.identity.role.startswith("thermal"):
        return None
    scene = PurePath(without_credentials(path)).stem
    return reflectance_scaling(f"{scene}_SR_B4" if "_L2S" in scene.upper() else f"{scene} (B04)")
