"""What Covermap needs to know of a product, whichever agency made it."""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from ...core.dates.options import SceneBand
from ..grid import Grid


class Scaling(NamedTuple):
    """Reflectance is the stored value x `scale` + `offset`."""

    scale: float
    offset: float


class SensorBand(NamedTuple):
    """One band of a sensor."""

    kind: SceneBand
    name: str  # the agency's, such as B8A
    wavelength: int  # the nominal centre, in nanometres


class QualityLayer(Enum):
    """The layers that tell where the clouds are, by the agencies' names."""

    QA_PIXEL = "QA_PIXEL"
    SCL = "SCL"
    CLASSI = "MSK_CLASSI_B00"  # Sentinel-2 Level-1C from baseline 04.00: bands for opaque cloud, cirrus and snow
    CLOUD_POLYGONS = "MSK_CLOUDS_B00"  # Sentinel-2 Level-1C before that


class DeliveredBand(NamedTuple):
    """The file of one band."""

    path: str
    scaling: Scaling


@dataclass(frozen=True)
class Scene:
    """One product."""

    name: str
    date: datetime.date
    is_surface: bool  # or else the reflectance is that at the top of the atmosphere
    sensor_bands: tuple[SensorBand, ...]  # all that such a product can have
    delivered: Mapping[SensorBand, DeliveredBand]
    quality: QualityLayer
    quality_path: str | None
    comes_whole: bool = True  # or else users download its bands one by one
    extent: Grid | None = None  # where files without georeferencing lie

    def band_metadata(self, band: SensorBand) -> dict[str, str]:
        """What an imported band carries with it."""
        return {
            "ROLE": band.kind.role,
            "WAVELENGTH": str(band.wavelength),
            "DATE": self.date.isoformat(),
            "BAND": band.name,
        }

    @property
    def metadata(self) -> dict[str, str]:
        """What the imported image carries with it."""
        return {"PRODUCT": self.name, "REFLECTANCE": "surface" if self.is_surface else "top of atmosphere"}
