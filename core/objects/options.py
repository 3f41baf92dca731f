"""The choices of the object methods."""

from __future__ import annotations

from enum import Enum


class ObjectFeature(Enum):
    """What describes an object to a classifier, besides its band means."""

    TEXTURE = "Texture: the deviation within the object"
    SHAPE = "Shape: area, compactness and smoothness"
