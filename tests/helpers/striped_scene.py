"""A small scene of three covers with a known map, for tests of which pixels and bands are data."""

import numpy as np
from osgeo import gdal

from covermap import api
from support import box, read, write_layer, write_raster

TRUTH = np.tile(np.repeat([1, 2, 3], 20), (60, 1)).astype(np.uint8)
EMPTY = np.s_[:0]


def scene(bands=4, seed=0):
    """A UInt16 image, (bands, 60, 60), whose three upright stripes have different spectra."""
    return covers(*np.random.default_rng(1).uniform(400, 3000, (3, bands)), seed=seed)


def covers(*spectra, noise=30, dtype="u2", seed=0):
    """An image whose stripes have these spectra, cut off at the ends of its type."""
    values = np.array(spectra, float)[TRUTH - 1].transpose(2, 0, 1)
    values += np.random.default_rng(seed).normal(0, noise, values.shape)
    return values.round().clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def training(folder):
    """The library's keywords for two training areas a stripe, in rows 12 to 46."""
    path = folder / "training.gpkg"
    if not path.exists():
        rows = [(box(top, 20 * stripe + 6, 10, 8), stripe + 1) for stripe in range(3) for top in (12, 36)]
        write_layer(path, rows, {"class": int})
    return {"training": path, "class_field": "class"}


def mapped(folder, image, **options):
    """The maximum-likelihood map of an image."""
    return read(api.supervised(image, **training(folder), output=folder / "map.tif", **options)["OUTPUT"])


def expected(nodata=EMPTY):
    """The true map, with nodata in a part."""
    codes = TRUTH.copy()
    codes[nodata] = 255
    return codes


def band_files(folder, values, names, **more):
    """A file for each band."""
    folder.mkdir(parents=True, exist_ok=True)
    return [write_raster(folder / f"{name}.tif", plane, **more) for name, plane in zip(names, values)]


def stacked(folder, files, name="stack.vrt", **options):
    """The path of the files' stack."""
    return api.stack(files, output=folder / name, **options)["OUTPUT"]


def edited(path, alpha=0, metadata=(), mask=None):
    """The raster, given an alpha band, each band's metadata or a GDAL mask."""
    dataset = gdal.Open(str(path), gdal.GA_Update)
    if alpha:
        dataset.GetRasterBand(alpha).SetColorInterpretation(gdal.GCI_AlphaBand)
    for number, items in enumerate(metadata, 1):
        dataset.GetRasterBand(number).SetMetadata(items)
    if mask is not None:
        dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
        dataset.GetRasterBand(1).GetMaskBand().WriteArray(mask * np.uint8(255))
    return str(path)
