"""Generated scenes: an image, its true classes and training areas. They measure speed, and say nothing of accuracy.

The land is a patchwork of parcels with wavy borders. Each class is a Gaussian with correlated bands, and each parcel
has a slight tint of its own, so the classes overlap as real ones do.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr, osr

PIXEL_METRES = 20
WEST = 400_000
NORTH = 5_200_000
_PARCEL = 60  # pixels a side
_WAVE = 0.25  # how far a border strays, as a share of a parcel's side
_AREAS_PER_CLASS = 8
_AREA_SIDE = 12  # pixels
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Recipe:
    """What a scene is made from. Recipes that differ only in `storage` give the same pixels."""

    columns: int
    rows: int | None = None  # as many as the columns if None
    bands: int = 10
    classes: int = 12
    seed: int = 0
    storage: tuple[str, ...] = ("TILED=YES",)  # GeoTIFF creation options

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.rows or self.columns, self.columns


def write_scene(recipe: Recipe, folder: Path) -> None:
    """Write image.tif (UInt16, nodata 0), truth.tif and training.gpkg (fields class_id and name)."""
    land = _Land(recipe)
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(32632)
    rows, columns = recipe.shape

    def create(name: str, bands: int, data_type: int) -> gdal.Dataset:
        driver = gdal.GetDriverByName("GTiff")
        dataset = driver.Create(str(folder / name), columns, rows, bands, data_type, list(recipe.storage))
        dataset.SetSpatialRef(crs)
        dataset.SetGeoTransform((WEST, PIXEL_METRES, 0, NORTH, 0, -PIXEL_METRES))
        for number in range(1, bands + 1):
            dataset.GetRasterBand(number).SetNoDataValue(0)
        return dataset

    image = create("image.tif", recipe.bands, gdal.GDT_UInt16)
    truth = create("truth.tif", 1, gdal.GDT_Byte)
    for top in range(0, rows, _ROWS_AT_ONCE):
        parcels = land.parcels(np.arange(top, min(top + _ROWS_AT_ONCE, rows)))
        image.WriteArray(land.pixels(parcels), 0, top)
        truth.WriteArray(land.classes[parcels].astype(np.uint8) + 1, 0, top)
    _write_training(land, crs, folder / "training.gpkg")


class _Land:
    """The parcels, numbered in reading order, and the spectra of their classes."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self._random = random = np.random.default_rng(recipe.seed)
        rows, columns = recipe.shape
        wanted = recipe.classes * _AREAS_PER_CLASS
        self.side = min(_PARCEL, math.isqrt(rows * columns // wanted))
        self.down = max(rows // self.side, 1)
        self.across = max(columns // self.side, 1)
        self.classes = random.permutation(self.down * self.across) % recipe.classes
        steps = random.normal(0, 400 / math.sqrt(recipe.bands), (recipe.bands, recipe.classes))
        tints = random.normal(0, 15, (recipe.bands, len(self.classes)))
        self._means = (2500 + steps.cumsum(axis=0)[:, self.classes] + tints).astype(np.float32)
        self._spreads = random.uniform(60, 160, recipe.classes).astype(np.float32)[self.classes]
        self._correlations = random.uniform(0.5, 0.9, recipe.classes).astype(np.float32)[self.classes]

    def parcels(self, rows: np.ndarray) -> np.ndarray:
        """The parcel of each pixel in these rows, (rows, columns)."""
        y = rows[:, None] / self.side
        x = np.arange(self.recipe.columns) / self.side
        down = (y + _WAVE * np.sin(2.3 * x + np.sin(0.7 * x))).astype(int).clip(0, self.down - 1)
        across = (x + _WAVE * np.sin(1.9 * y + np.sin(1.1 * y))).astype(int).clip(0, self.across - 1)
        return down * self.across + across

    def pixels(self, parcels: np.ndarray) -> np.ndarray:
        """(bands, rows, columns). From band to band, the noise is a first-order autoregressive process."""
        spread = self._spreads[parcels]
        carried = self._correlations[parcels]
        fresh = np.sqrt(1 - carried**2)
        noise = self._random.standard_normal(parcels.shape, np.float32)
        pixels = np.empty((self.recipe.bands, *parcels.shape), np.uint16)
        for plane, means in zip(pixels, self._means):
            plane[:] = (means[parcels] + spread * noise).clip(1, 65535)
            noise = carried * noise + fresh * self._random.standard_normal(parcels.shape, np.float32)
        return pixels

    def training_parcels(self, class_index: int) -> np.ndarray:
        """Parcels of a class, from all over the scene."""
        return self._random.permutation(np.flatnonzero(self.classes == class_index))[:_AREAS_PER_CLASS]


def _write_training(land: _Land, crs: osr.SpatialReference, path: Path) -> None:
    """A square in the middle of each training parcel, clear of its borders."""
    source = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    layer = source.CreateLayer("training", crs, ogr.wkbPolygon)
    layer.CreateFields([ogr.FieldDefn("class_id", ogr.OFTInteger), ogr.FieldDefn("name", ogr.OFTString)])
    side = min(_AREA_SIDE, land.side // 2)
    layer.StartTransaction()
    for class_index in range(land.recipe.classes):
        for parcel in land.training_parcels(class_index):
            down, across = divmod(int(parcel), land.across)
            west = WEST + (across * land.side + (land.side - side) // 2) * PIXEL_METRES
            north = NORTH - (down * land.side + (land.side - side) // 2) * PIXEL_METRES
            east = west + side * PIXEL_METRES
            south = north - side * PIXEL_METRES
            outline = f"{west} {north}, {east} {north}, {east} {south}, {west} {south}, {west} {north}"
            feature = ogr.Feature(layer.GetLayerDefn())
            feature.SetGeometry(ogr.CreateGeometryFromWkt(f"POLYGON (({outline}))"))
            feature.SetField("class_id", class_index + 1)
            feature.SetField("name", f"class {class_index + 1}")
            layer.CreateFeature(feature)
    layer.CommitTransaction()
