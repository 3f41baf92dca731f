"""The choices and limits of recoding and cleaning up."""

from __future__ import annotations

from enum import Enum

MAX_MAJORITY_WINDOW = 101


class Unlisted(Enum):
    """What becomes of the codes that a recoding table leaves out."""

    KEEP = "Keep them"
    UNCLASSIFIED = "Make them unclassified"
    NODATA = "Make them nodata"


class AndersonSource(Enum):
    """What tells each class's place in Anderson's system."""

    CODES = "Anderson codes, or else the class names"
    TABLE = "The table"
    NAMES = "The map's class names"
    NLCD = "NLCD"
    CORINE = "CORINE Land Cover"
    WORLDCOVER = "ESA WorldCover"
