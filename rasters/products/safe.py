"""Sentinel-2 products in ESA's SAFE format."""

from __future__ import annotations

import posixpath
from xml.etree import ElementTree  # nosec B405

from .files import as_number, damaged, matching, read_text
from .scene import Scaling

METADATA_NAME = r"MTD_MSIL(1C|2A)\.xml"
BAND_IDS = ("B01", "B02", "B03", "B04", "B05", "B06", "B07", "B08", "B8A", "B09", "B10", "B11", "B12")
FIRST_BASELINE_WITH_OFFSET = 4.0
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
        which = f"[@band_id='{BAND_IDS.index(band)}']"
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
