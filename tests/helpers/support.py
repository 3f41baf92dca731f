"""Small rasters and public data for tests. Nothing here needs QGIS."""

import re
from pathlib import Path

import headless
import numpy as np
import pytest
from osgeo import gdal, gdal_array, ogr, osr

from covermap.core.bands import Bands
from covermap.core.legend import Legend
from covermap.core.moments import by_group
from covermap.core.monitor import Monitor
from covermap.core.signatures import Signature, Signatures

WEST, NORTH, PIXEL = 500_000.0, 5_000_000.0, 10.0
TRANSFORM = (WEST, PIXEL, 0, NORTH, 0, -PIXEL)
QUIET = Monitor(info=lambda _: None, warn=lambda _: None)
REAL_SETS = {
    "landsat": ("amazon_landsat5/lsat_stack.tif", "amazon_landsat5/training.gpkg", "class_id"),
    "sentinel": ("amazon_sentinel2/sen2.tif", "amazon_sentinel2/training.gpkg", "class_id"),
    "chiapas": ("chiapas_landsat7/LE70220491999322EDC01_stack.gtif", "chiapas_landsat7/training_data.shp", "id"),
}


def shared(name):
    """A copy of a public data file with its companions, since QGIS writes statistics beside what it opens."""
    import shutil

    source = headless.SHARED / "data" / name
    if not source.exists():
        pytest.skip(f"the public data set {name} is not in ../shared/data")
    folder = headless.scratch_folder() / "data" / source.parent.name
    if not folder.exists():
        shutil.copytree(source.parent, folder, copy_function=shutil.copyfile)
        folder.chmod(0o755)
    return str(folder / source.name)


def real_set(name):
    image, training, field = REAL_SETS[name]
    return {"INPUT": shared(image), "TRAINING": shared(training), "CLASS_FIELD": field, "NAME_FIELD": "class"}


def statlog(part):
    """(bands, n) pixels and their class codes."""
    table = np.loadtxt(shared(f"statlog_landsat/{part}.csv"), delimiter=",", skiprows=1, usecols=range(37))
    return table[:, :36].T.copy(), table[:, 36].astype(int)


def write_raster(path, values, nodata=None, crs="EPSG:32633", transform=TRANSFORM, names=(), options=()):
    values = np.asarray(values)
    values = values[None] if values.ndim == 2 else values
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype)
    options = list(options) or ["PHOTOMETRIC=MINISBLACK"]
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), *values.shape[:0:-1], len(values), kind, options)
    if transform:
        dataset.SetGeoTransform(transform)
    if crs:
        reference = osr.SpatialReference()
        reference.SetFromUserInput(crs)
        dataset.SetProjection(reference.ExportToWkt())
    for index, plane in enumerate(values):
        band = dataset.GetRasterBand(index + 1)
        band.WriteArray(plane)
        if nodata is not None:
            band.SetNoDataValue(nodata)
        if names:
            band.SetDescription(names[index])
    return str(path)


def write_map(path, codes, names, **more):
    """A class map of Covermap's own. `codes` holds stored values: 0 for unclassified and 255 for nodata, as a rule."""
    from covermap.rasters.blocks.engine import Engine
    from covermap.rasters.grid import Grid
    from covermap.rasters.writer import Target

    codes = np.asarray(codes)
    plain = write_raster(headless.scratch_folder() / "plain.tif", codes.astype(np.uint16), **more)
    grid, target = Grid.from_dataset(gdal.Open(plain)), Target.class_map(Path(path), Legend.from_names(names))
    Engine(QUIET).write(lambda _: ([codes], 0), [grid.window], grid, [target])
    return str(path)


def read(path):
    return gdal.Open(str(path)).ReadAsArray()


def legend_of(path):
    """Each class's name by its code."""
    from covermap.rasters.maps.legend_files import read_legend

    return read_legend(gdal.Open(str(path))).names


def band_names(path):
    dataset = gdal.Open(str(path))
    return [dataset.GetRasterBand(number + 1).GetDescription() for number in range(dataset.RasterCount)]


def box(top, left, rows, columns):
    """WKT of the pixels' outline on the default grid."""
    west, east, north, south = (
        WEST + left * PIXEL,
        WEST + (left + columns) * PIXEL,
        NORTH - top * PIXEL,
        NORTH - (top + rows) * PIXEL,
    )
    return f"POLYGON(({west} {north},{east} {north},{east} {south},{west} {south},{west} {north}))"


def point(row, column):
    return f"POINT({WEST + (column + 0.5) * PIXEL} {NORTH - (row + 0.5) * PIXEL})"


def stripes(bands=3, seed=0):
    """A 30 x 60 UInt16 image of three well-separated covers side by side, and its true codes 1 to 3."""
    truth = np.repeat(np.arange(1, 4), 20)[None].repeat(30, axis=0)
    means = np.array([np.roll(np.resize([500, 1500, 1000], bands), shift) for shift in range(3)])
    values = means[truth - 1].transpose(2, 0, 1) + np.random.default_rng(seed).normal(0, 25, (bands, 30, 60))
    return values.round().astype(np.uint16), truth


def signatures_of(pixels, codes):
    groups = by_group(pixels, np.asarray(codes))
    members = tuple(Signature(code, "", moments) for code, moments in groups.items())
    return Signatures(Legend.from_names({code: str(code) for code in groups}), Bands.unnamed(len(pixels)), members)


def write_layer(path, rows, columns, crs="EPSG:32633"):
    """A vector file from rows of WKT and attributes. `columns` gives each field's type, as in {"class": int}."""
    from covermap.rasters.vectors.feature_files import write_features

    geometries = [ogr.CreateGeometryFromWkt(row[0]) for row in rows]
    reference = osr.SpatialReference()
    reference.SetFromUserInput(crs)
    features = [(bytes(geometry.ExportToWkb()), row[1:]) for geometry, row in zip(geometries, rows)]
    write_features(Path(path), columns, features, geometries[0].GetGeometryType(), reference.ExportToWkt())
    return str(path)


def read_layer(path):
    """A vector file's features as dicts, read by GDAL."""
    source = ogr.Open(str(path))
    return [feature.items() for feature in source.GetLayer()]


def page_text(path):
    """A report's HTML without its embedded pictures and CSV files, whose encoding may spell any word."""
    return re.sub(r'"data:[^"]*"', '""', Path(path).read_text(encoding="utf-8"))
