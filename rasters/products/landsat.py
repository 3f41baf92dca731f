"""Landsat Collection 2 products and their MTL metadata."""

from __future__ import annotations

import datetime
import math
import re

from ...core.dates.options import SceneBand
from ...core.errors import CovermapError
from .files import as_date, as_number, damaged, matching, read_text
from .scene import DeliveredBand, QualityLayer, Scaling, Scene, SensorBand

PRODUCT_ID = r"L[COTEM]0\d_L[12][A-Z]{2}_\d{6}_\d{8}_\d{8}_0\d_[A-Z0-9]{2}"
# These two are the same in every Level-2 product.
LEVEL_2_SCALING = Scaling(2.75e-5, -0.2)
_KELVIN_SCALING = Scaling(0.00341802, 149.0)

_OLI = (
    SensorBand(SceneBand.COASTAL, "B1", 443),
    SensorBand(SceneBand.BLUE, "B2", 482),
    SensorBand(SceneBand.GREEN, "B3", 561),
    SensorBand(SceneBand.RED, "B4", 655),
    SensorBand(SceneBand.NIR, "B5", 865),
    SensorBand(SceneBand.CIRRUS, "B9", 1373),
    SensorBand(SceneBand.SWIR1, "B6", 1609),
    SensorBand(SceneBand.SWIR2, "B7", 2201),
    SensorBand(SceneBand.THERMAL, "B10", 10895),
)
_TM = (  # and ETM+
    SensorBand(SceneBand.BLUE, "B1", 485),
    SensorBand(SceneBand.GREEN, "B2", 560),
    SensorBand(SceneBand.RED, "B3", 660),
    SensorBand(SceneBand.NIR, "B4", 830),
    SensorBand(SceneBand.SWIR1, "B5", 1650),
    SensorBand(SceneBand.SWIR2, "B7", 2215),
    SensorBand(SceneBand.THERMAL, "B6", 11450),
)
_MSS = (
    SensorBand(SceneBand.GREEN, "B1", 550),
    SensorBand(SceneBand.RED, "B2", 650),
    SensorBand(SceneBand.REDEDGE2, "B3", 750),
    SensorBand(SceneBand.NIR, "B4", 950),
)
_SENSORS = {
    **dict.fromkeys(["LC08", "LC09", "LO08", "LO09"], _OLI),
    **dict.fromkeys(["LT04", "LT05", "LE07"], _TM),
    **dict.fromkeys(["LM04", "LM05"], _MSS),
}


class Metadata:
    """An MTL file, as text, XML or JSON. The three have the same groups and keys."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.text = read_text(path)

    def entry(self, key: str, *groups: str) -> str | None:
        """The value of a key in the first of the groups that is there.

        The group matters: a Level-2 file repeats its keys with the values of the Level-1 product that it came from.
        """
        start = next((self.text.index(group) for group in groups if group in self.text), None)
        if start is None:
            raise damaged(self.path, f"the group {groups[0]} is missing")
        end = re.compile(rf"END_GROUP|</(?:{'|'.join(groups)})>|}}").search(self.text, start)
        if end is None:
            raise damaged(self.path, f"it is cut short in the group {groups[0]}")
        # The three forms are KEY = value, <KEY>value</KEY> and "KEY": "value".
        found = re.search(rf'\b{key}(?: *= *|>|": *)"?([^"<,\r\n]*)', self.text[start : end.start()])
        return found[1].strip() if found else None

    def number(self, key: str, *groups: str, positive: bool = False) -> float:
        """An entry that must be a number."""
        return as_number(self.entry(key, *groups), key, self.path, positive)

    @property
    def date(self) -> datetime.date:
        """The day on which the scene was taken."""
        return as_date(self.entry("DATE_ACQUIRED", "IMAGE_ATTRIBUTES"), "DATE_ACQUIRED", self.path)

    def scaling(self, band: str) -> Scaling:
        """The scaling of a band named as its file ends: SR_B4, ST_B10 (to kelvin), or B4 of a Level-1 product."""
        number = band.rpartition("B")[2]
        if band.startswith("ST_"):
            return self._scaling("TEMPERATURE", band, "LEVEL2_SURFACE_TEMPERATURE_PARAMETERS")
        if band.startswith("SR_"):
            return self._scaling("REFLECTANCE", number, "LEVEL2_SURFACE_REFLECTANCE_PARAMETERS")
        # The second name is Collection 1's.
        scale, offset = self._scaling("REFLECTANCE", number, "LEVEL1_RADIOMETRIC_RESCALING", "RADIOMETRIC_RESCALING")
        elevation = self.number("SUN_ELEVATION", "IMAGE_ATTRIBUTES")
        if elevation <= 0:
            raise CovermapError(f"{self.path} is of a night scene, which has no reflectance. Choose a daytime scene.")
        sine = math.sin(math.radians(elevation))
        return Scaling(scale / sine, offset / sine)

    def _scaling(self, quantity: str, band: str, *groups: str) -> Scaling:
        scale = self.number(f"{quantity}_MULT_BAND_{band}", *groups, positive=True)
        return Scaling(scale, self.number(f"{quantity}_ADD_BAND_{band}", *groups))


def find_metadata(folder: str, product_id: str) -> str | None:
    """The path of the product's MTL file, in any of its forms."""
    found = (path for form in ("txt", "xml", "json") for path in matching(folder, rf"{product_id}_MTL\.{form}"))
    return next(found, None)


def read_scene(folder: str, product_id: str) -> Scene:
    """The product of this id in a folder. One of Level 2 can do without its MTL file."""
    sensor, level, _, day, _, collection, _ = product_id.split("_")
    if collection != "02" or sensor not in _SENSORS:
        raise CovermapError(
            f"{product_id} is not a Collection 2 product of Landsat 4 to 9 with reflective bands. Download the "
            "Collection 2 product, or join this one's band files with 'Stack bands'."
        )
    is_surface = level.startswith("L2")
    path = find_metadata(folder, product_id)
    if path is None and not is_surface:
        raise CovermapError(f"{product_id}_MTL.txt is missing, and holds the bands' scales. Put it beside the bands.")
    metadata = Metadata(path) if path else None
    absent = SceneBand.CIRRUS if is_surface else SceneBand.THERMAL
    bands = tuple(band for band in _SENSORS[sensor] if band.kind is not absent)
    delivered = {}
    for band in bands:
        is_thermal = band.kind is SceneBand.THERMAL
        ending = f"{'ST' if is_thermal else 'SR'}_{band.name}" if is_surface else band.name
        for file in matching(folder, rf"{product_id}_{ending}\.tiff?"):
            fixed = _KELVIN_SCALING if is_thermal else LEVEL_2_SCALING
            delivered[band] = DeliveredBand(file, metadata.scaling(ending) if metadata else fixed)
    return Scene(
        name=product_id,
        date=metadata.date if metadata else as_date(f"{day[:4]}-{day[4:6]}-{day[6:]}", "the date", product_id),
        is_surface=is_surface,
        sensor_bands=bands,
        delivered=delivered,
        quality=QualityLayer.QA_PIXEL,
        quality_path=next(iter(matching(folder, rf"{product_id}_QA_PIXEL\.tiff?")), None),
    )
