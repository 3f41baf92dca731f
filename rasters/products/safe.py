"""Sentinel-2 products in ESA's SAFE format."""

from __future__ import annotations

import posixpath
import re
from xml.etree import ElementTree  # nosec B405

from ...core.dates.options import SceneBand
from ...core.errors import CovermapError, listed
from .files import all_under, as_date, as_number, damaged, matching, read_text
from .scene import DeliveredBand, QualityLayer, Scaling, Scene, SensorBand

METADATA_NAME = r"MTD_MSIL(1C|2A)\.xml"
BANDS = (  # in the order of the metadata's band_id
    SensorBand(SceneBand.COASTAL, "B01", 443),
    SensorBand(SceneBand.BLUE, "B02", 490),
    SensorBand(SceneBand.GREEN, "B03", 560),
    SensorBand(SceneBand.RED, "B04", 665),
    SensorBand(SceneBand.REDEDGE1, "B05", 705),
    SensorBand(SceneBand.REDEDGE2, "B06", 740),
    SensorBand(SceneBand.REDEDGE3, "B07", 783),
    SensorBand(SceneBand.NIR, "B08", 842),
    SensorBand(SceneBand.NIR08, "B8A", 865),
    SensorBand(SceneBand.WATERVAPOUR, "B09", 945),
    SensorBand(SceneBand.CIRRUS, "B10", 1375),
    SensorBand(SceneBand.SWIR1, "B11", 1610),
    SensorBand(SceneBand.SWIR2, "B12", 2190),
)
LEVEL_2_BANDS = tuple(band for band in BANDS if band.kind is not SceneBand.CIRRUS)
_TEN_METRE_BANDS = ("B02", "B03", "B04", "B08")
FIRST_BASELINE_WITH_OFFSET = 4.0
_LEVEL_1_MASKS = (QualityLayer.CLASSI, QualityLayer.CLOUD_POLYGONS)
_SENSING_TIME = slice(11, 26)  # in a name such as S2A_MSIL2A_20230821T221941_N0509_...
_MAX_DEPTH = 5  # folders from a band file up to the product's: R10m, IMG_DATA, the tile, GRANULE and the SAFE


class Metadata:
    """A product's MTD_MSIL1C.xml or MTD_MSIL2A.xml."""

    def __init__(self, path: str) -> None:
        self.path = path
        text = read_text(path)
        if "<!DOCTYPE" in text:  # entities could expand without bound
            raise damaged(path, "it declares a document type, which ESA's files never do")
        try:
            self.root = ElementTree.fromstring(text)  # nosec B314
        except ElementTree.ParseError as error:
            raise damaged(path, f"it is not complete XML ({error})") from None

    def find(self, *tags: str) -> str | None:
        """The text of the first of these elements that is there."""
        texts = (self.root.findtext(f".//{tag}") for tag in tags)
        return next((text.strip() for text in texts if text), None)

    def scaling(self, band: str) -> Scaling:
        """The scaling of a band such as 'B04'."""
        found = self.find("QUANTIFICATION_VALUE", "BOA_QUANTIFICATION_VALUE", "L2A_BOA_QUANTIFICATION_VALUE")
        quantification = as_number(found, "QUANTIFICATION_VALUE", self.path, positive=True)
        which = f"[@band_id='{[each.name for each in BANDS].index(band)}']"
        offset = self.find(f"BOA_ADD_OFFSET{which}", f"RADIO_ADD_OFFSET{which}")
        baseline = as_number(self.find("PROCESSING_BASELINE"), "PROCESSING_BASELINE", self.path)
        if offset is None and baseline < FIRST_BASELINE_WITH_OFFSET:
            return Scaling(1 / quantification, 0.0)
        return Scaling(1 / quantification, as_number(offset, f"the ADD_OFFSET of {band}", self.path) / quantification)


def find_metadata(folder: str) -> str | None:
    """The path of the metadata of the product that the folder is, or is part of."""
    for _ in range(_MAX_DEPTH):
        found = matching(folder, METADATA_NAME)
        if found:
            return found[0]
        folder = posixpath.dirname(folder)
    return None


def read_scene(path: str) -> Scene:
    """The product whose metadata is at `path`."""
    metadata = Metadata(path)
    name = metadata.find("PRODUCT_URI", "PRODUCT_URI_2A")
    if name is None:
        raise damaged(path, "PRODUCT_URI is missing")
    is_surface = "2A" in posixpath.basename(path).upper()
    bands = LEVEL_2_BANDS if is_surface else BANDS
    folder = posixpath.dirname(path)
    granules = [file for granule in matching(folder, "GRANULE") for file in all_under(granule)]
    # Files that were moved out of their folders must show by their names that they belong to this metadata.
    sensing_time = re.escape(name[_SENSING_TIME])
    files = granules or matching(folder, rf"MSK_.*|.*{sensing_time}.*")
    paths = {band: _image_file(files, band.name) for band in bands}
    masks = {layer: _only(files, rf"{layer.value}\.(jp2|gml|tiff?)") for layer in _LEVEL_1_MASKS}
    quality = QualityLayer.SCL if is_surface else next((layer for layer in masks if masks[layer]), QualityLayer.CLASSI)
    return Scene(
        name=name.removesuffix(".SAFE"),
        date=as_date(metadata.find("PRODUCT_START_TIME"), "PRODUCT_START_TIME", path),
        is_surface=is_surface,
        sensor_bands=bands,
        delivered={band: DeliveredBand(file, metadata.scaling(band.name)) for band, file in paths.items() if file},
        quality=quality,
        quality_path=_image_file(files, "SCL") if is_surface else masks[quality],
    )


def _image_file(files: list[str], band: str) -> str | None:
    """The band at its own resolution. A coarser copy serves only if the product has no file at all of that one."""
    own = 20
    if band in _TEN_METRE_BANDS:
        own = 10
    elif band in ("B01", "B09"):
        own = 60
    present = (metres for metres in (10, 20, 60) if any(re.search(rf"_B.._{metres}m\.", file) for file in files))
    metres = next((metres for metres in present if metres >= own), own)
    stem = rf"(?!MSK_).*{band}(_{metres}m)?"
    return _only(files, rf"{stem}\.jp2") or _only(files, rf"{stem}\.tiff?")


def _only(files: list[str], pattern: str) -> str | None:
    found = [file for file in files if re.fullmatch(pattern, posixpath.basename(file), re.IGNORECASE)]
    if len(found) > 1:
        names = listed(map(posixpath.basename, found))
        raise CovermapError(f"The product has several files for one band: {names}. Move all but one out of it.")
    return found[0] if found else None
