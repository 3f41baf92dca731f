"""Spectral indices."""

from __future__ import annotations

from collections.abc import Iterator

from ..core.errors import CovermapError
from ..core.features.band_roles import find_roles
from ..core.features.indices import STANDARD, Index, computable, listed_index, standard_index
from ..core.features.options import Role, Sensor
from ..rasters.image import Image
from ..workflows.prepare.indices import bright_value, write_indices
from . import parameters as p
from .base import Algorithm, Group
from .job import Job

_BRIGHTEST = 2.0  # above any usual reflectance, and below any usual digital number
_TITLES = (
    "NDVI (vegetation)",
    "NDWI (open water)",
    "NDBI (built-up land)",
    "NBR (burns)",
    "SAVI (sparse vegetation)",
)
_USES = {
    Role.GREEN: "For NDWI. About 560 nm",
    Role.RED: "For NDVI and SAVI. About 660 nm",
    Role.NIR: "For all five indices. About 840 nm",
    Role.SWIR1: "For NDBI. About 1610 nm",
    Role.SWIR2: "For NBR. About 2200 nm",
}


class Indices(Algorithm):
    """Adds NDVI, NDWI, NDBI, NBR, SAVI or any normalised difference to an image, as named bands after its own.

    Bands are found from their names where those leave no doubt: 'red', '660 nm', a Sentinel-2 set with B8A, or the
    agencies' file names. B4 alone could be red or near infrared, so then choose the sensor or the bands.

    SAVI needs reflectance from 0 to 1: give the scale if the image holds whole numbers. An offset, as in recent
    Sentinel-2 and Landsat products, changes every index.
    """

    ID, TITLE, GROUP = "indices", "Spectral indices", Group.PREPARE
    TAGS = "ndvi,ndwi,ndbi,nbr,savi,vegetation index,normalized difference,band ratio"

    def define(self) -> Iterator[p.Parameter]:
        yield p.image_input()
        yield p.choices(
            "INDICES", "Indices", "With none chosen here or in the table, all that the known bands allow.", _TITLES
        )
        yield p.choice("SENSOR", "Sensor", "Says what band names such as B4 or SR_B4 mean.", Sensor)
        for role, text in _USES.items():
            band = p.band(role.name, f"{role.value} band", f"{text}. Unset, it is found from the band names.")
            yield from (band,) if role in STANDARD["NDVI"] else p.advanced(band)
        yield from p.advanced(
            p.table(
                "DIFFERENCES",
                "Other normalised differences",
                "(A - B) / (A + B) for each row. Give a band by its number, its name or its role, such as SWIR1.",
                ["Band A", "Band B", "Name"],
            ),
            p.number(
                "SCALE",
                "Reflectance scale",
                "Reflectance is value x scale + offset: 0.0001 for Sentinel-2, and 0.0000275 for Landsat Collection 2 "
                "level 2. Leave it at 1 if QGIS already shows reflectance.",
                1,
                least=1e-8,
                most=1e6,
            ),
            p.number(
                "OFFSET",
                "Reflectance offset",
                "-0.1 for Sentinel-2 from processing baseline 04.00, and -0.2 for Landsat Collection 2 level 2.",
                0,
                least=-1e6,
                most=1e6,
            ),
            p.number("SOIL_FACTOR", "SAVI: soil factor", "L, from 0 for dense cover to 1 for sparse.", 0.5, most=1),
            p.flag("APPEND", "Keep the image's bands", "Off, the output holds the indices alone.", True),
        )
        yield from p.pixel_selection()
        yield p.raster_output("OUTPUT", "Image with indices", "A floating-point GeoTIFF with named bands.")

    def initAlgorithm(self, configuration: object = None) -> None:
        super().initAlgorithm(configuration)
        self.parameterDefinition("SCALE").setMetadata({"widget_wrapper": {"decimals": 8}})  # six would round Landsat's

    def execute(self, job: Job) -> None:
        output, image = job.raster_output(), job.image()
        scale, offset = job.number("SCALE"), job.number("OFFSET")
        indices = _read_indices(job, image.select([band.number for band in image.all_bands]), scale, offset)
        for index in indices:
            bands = image.select([index.first, index.second]).bands
            job.monitor.info(f"{index.name} is from {bands.describe(0)} and {bands.describe(1)}.")
        write_indices(image, indices, output, job.engine, job.flag("APPEND"), scale, offset)


def _read_indices(job: Job, image: Image, scale: float, offset: float) -> list[Index]:
    roles = find_roles(image.bands, job.choice("SENSOR", Sensor))
    roles |= {role: [*image.select([n]).bands.numbers] for role in Role if (n := _chosen_band(job, role))}
    asked, rows = job.choices("INDICES", STANDARD), job.table("DIFFERENCES")
    names = asked if asked or rows else computable(roles) or ["NDVI"]
    soil = job.number("SOIL_FACTOR")
    indices = {name: standard_index(name, roles, image.bands, soil) for name in names}
    others = [listed_index(row, roles, image.bands) for row in rows]
    # Without a soil factor or an offset the scale cancels, and the units do not matter.
    bands = [n for index in (*indices.values(), *others) if index.soil or offset for n in (index.first, index.second)]
    if bands and not _is_reflectance(job, image.select(bands), scale, offset) and "SAVI" in indices and soil:
        trouble = (
            f"SAVI needs reflectance from 0 to 1, and at a scale of {scale:g} the values of {image.name} are above "
            f"that. Set the {job.label('SCALE')}, such as 0.0001."
        )
        if asked:
            raise CovermapError(trouble)
        job.monitor.info(f"Leaving out SAVI. {trouble}")
        del indices["SAVI"]
    return [*indices.values(), *others]


def _is_reflectance(job: Job, image: Image, scale: float, offset: float) -> bool:
    """Whether the scale and offset bring the values to between 0 and 1. Those that cannot be meant are refused."""
    bright = bright_value(image, job.monitor)
    if 0 < bright < _BRIGHTEST and scale < 0.01:
        raise CovermapError(
            f"{image.name} already holds reflectance (up to about {bright:.2g}), which would be scaled twice. Set the "
            f"{job.label('SCALE')} to 1, and the offset to 0 if that has been applied too."
        )
    if bright * scale + offset >= _BRIGHTEST and scale == 1 and 0 < abs(offset) < 1:
        raise CovermapError(
            f"The offset of {offset:g} is in reflectance, and the values of {image.name} reach {bright:.0f}, so it "
            f"would do next to nothing. Set the {job.label('SCALE')} too, such as 0.0001."
        )
    return bright * scale + offset < _BRIGHTEST


def _chosen_band(job: Job, role: Role) -> int:
    """0 if it is not set, which the dialog's list gives as -1."""
    return max(job.integer(role.name), 0) if job.has(role.name) else 0
