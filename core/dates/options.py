"""The choices for importing scenes and joining dates."""

from __future__ import annotations

from enum import Enum


class SceneBand(Enum):
    """What a band of a product measures."""

    COASTAL = "Coastal aerosol"
    BLUE = "Blue"
    GREEN = "Green"
    RED = "Red"
    REDEDGE1 = "Red edge 1"
    REDEDGE2 = "Red edge 2"
    REDEDGE3 = "Red edge 3"
    NIR = "Near infrared"
    NIR08 = "Narrow near infrared"
    WATERVAPOUR = "Water vapour"
    CIRRUS = "Cirrus"
    SWIR1 = "Shortwave infrared 1"
    SWIR2 = "Shortwave infrared 2"
    THERMAL = "Surface temperature"

    @property
    def role(self) -> str:
        """The name that the imported band gets."""
        return self.name.lower()


class CompositeMethod(Enum):
    """How the clear dates of a pixel become one value."""

    MEDIAN = "Median"
    MEDOID = "Medoid (the most typical date)"
    GREENEST = "Greenest (the highest NDVI)"
    LATEST = "Latest"
