"""The choices and limits of the derived features."""

from __future__ import annotations

from enum import Enum

MAX_WINDOW = 51
MAX_LEVELS = 256  # grey levels are held in a byte


class TextureMeasure(Enum):
    """Three local statistics, then six grey-level co-occurrence measures."""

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
    """The part of the spectrum that a band covers."""

    GREEN = "Green"
    RED = "Red"
    NIR = "Near infrared"
    SWIR1 = "Short-wave infrared 1"
    SWIR2 = "Short-wave infrared 2"


class Sensor(Enum):
    """The sensor whose band numbers appear in the band names."""

    FROM_NAMES = "From the band names"
    SENTINEL_2 = "Sentinel-2"
    LANDSAT_OLI = "Landsat 8 or 9"
    LANDSAT_TM = "Landsat 4 or 5 (TM), or 7"


class Matrix(Enum):
    """The matrix whose eigenvectors are the principal components."""

    COVARIANCE = "Covariance"
    CORRELATION = "Correlation"


class Resampling(Enum):
    """How a coarser raster is brought to a finer grid."""

    NEAREST = "Nearest neighbour"
    BILINEAR = "Bilinear"
    CUBIC = "Cubic"
    AVERAGE = "Average"


class Direction(Enum):
    """The direction of the pixel pairs in a co-occurrence matrix."""

    ALL = "Mean of all four"
    ROWS = "Along rows"
    RISING = "Rising diagonal"
    COLUMNS = "Along columns"
    FALLING = "Falling diagonal"


class SpectralIndex(Enum):
    """The standard indices."""

    NDVI = "NDVI (vegetation)"
    NDWI = "NDWI (open water)"
    NDBI = "NDBI (built-up land)"
    NBR = "NBR (burns)"
    SAVI = "SAVI (sparse vegetation)"
