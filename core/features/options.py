"""The choices and limits of the derived features."""

from __future__ import annotations

from enum import Enum

MAX_WINDOW = 51


MAX_LEVELS = 256


class TextureMeasure(Enum):
    MEAN = "Mean"
    VARIANCE = "Variance"
    RANGE = "Range"
    CONTRAST = "Contrast"
    DISSIMILARITY = "Dissimilarity"
    HOMOGENEITY = "Homogeneity"
    ENERGY = "Energy"
    ENTROPY = "Entropy"
    CORRELATION = "Correlation"


class Role(Enum):
    GREEN = "Green"
    RED = "Red"
    NIR = "Near infrared"
    SWIR1 = "Short-wave infrared 1"
    SWIR2 = "Short-wave infrared 2"


class Sensor(Enum):
    FROM_NAMES = "From the band names"
    SENTINEL_2 = "Sentinel-2"
    LANDSAT_OLI = "Landsat 8 or 9"
    LANDSAT_TM = "Landsat 4 or 5 (TM), or 7"


class Matrix(Enum):
    COVARIANCE = "Covariance"
    CORRELATION = "Correlation"
