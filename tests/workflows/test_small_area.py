"""A small area to map in a large image: the work and the files follow the area, on the image's grid."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal

from covermap import api
from covermap.rasters.reader import Reader
from covermap.workflows.definitions import definitions
from required_inputs import required_inputs
from support import NORTH, PIXEL, WEST, box, read, read_layer, stripes, write_layer, write_raster

SIDE = 20_000
TOP, LEFT = 10_225, 5_090  # where the small image lies in the large one: across the corner of four tiles
WITH_AREA = [
    name
    for name, definition in definitions().items()
    if {"AREA", "EXCLUDE"} <= {parameter.name for parameter in definition.parameters}
]


def enlarged(path):
    """A large VRT with the small raster in its true place, and the same stretched all around it."""
    west, north = WEST - LEFT * PIXEL, NORTH + TOP * PIXEL
    stretched = str(Path(path).with_suffix(".stretched.vrt"))
    gdal.Translate(stretched, path, outputBounds=[west, north, west + SIDE * PIXEL, north - SIDE * PIXEL])
    large = str(Path(path).with_suffix(".large.vrt"))
    gdal.BuildVRT(large, [stretched, path], resolution="highest")
    small, dataset = gdal.Open(path), gdal.Open(large, gdal.GA_Update)
    for number in range(1, small.RasterCount + 1):
        dataset.GetRasterBand(number).SetDescription(small.GetRasterBand(number).GetDescription())
    return large


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return required_inputs(tmp_path_factory.mktemp("inputs"))


@pytest.fixture
def pixels_read(monkeypatch):
    sizes = []
    original = Reader.read

    def counting(self, grid, window, *more):
        sizes.append(window.size)
        return original(self, grid, window, *more)

    monkeypatch.setattr(Reader, "read", counting)
    return sizes


def run(name, given, output):
    keywords = {key.lower(): value for key, value in given.items()}
    if name == "classify":
        return api.classify_file(keywords.pop("input"), output=output, **keywords)["OUTPUT"]
    return getattr(api, name)(output=output, **keywords)["OUTPUT"]


@pytest.mark.parametrize("name", WITH_AREA)
def test_reading_and_writing_follow_the_area(name, inputs, pixels_read, tmp_path):
    area = write_layer(tmp_path / "area.gpkg", [(box(2, 3, 25, 50), 1)], {"id": int})
    given = inputs[name] | {"AREA": area}
    large = given | {key: enlarged(given[key]) for key in ("INPUT", "SEGMENTS") if key in given}
    ending = ".gpkg" if name == "suggest" else ".tif"
    output = run(name, large, tmp_path / f"large{ending}")
    assert sum(pixels_read) < SIDE**2 / 50
    assert Path(output).stat().st_size < SIDE**2 / 8  # whole, a band of floats would take 32 times that
    if ending == ".gpkg":
        assert read_layer(output)
        return
    dataset = gdal.Open(output)
    assert (dataset.RasterXSize, dataset.RasterYSize) == (SIDE, SIDE)
    expected = read(run(name, given, tmp_path / "small.tif"))
    found = dataset.ReadAsArray(LEFT, TOP, 60, 30)
    band = dataset.GetRasterBand(1)
    nodata = band.GetNoDataValue()
    if name in ("supervised", "classify", "rules", "indices", "pca", "classifyobjects"):  # nothing random in them
        np.testing.assert_allclose(found, expected, atol=1e-3)
    assert np.array_equal(np.isclose(found, nodata, equal_nan=True), np.isclose(expected, nodata, equal_nan=True))
    assert np.isclose(band.ReadAsArray(0, 0, 300, 300), nodata, equal_nan=True).all()
    drawn = band.GetOverview(0).ReadAsArray(LEFT // 4 - 50, TOP // 4 - 50, 100, 100)
    assert np.count_nonzero(~np.isclose(drawn, nodata, equal_nan=True)) == 6 * 12


def test_objects_in_areas_far_apart_keep_their_own_outlines(tmp_path):
    """The areas end on the edges of tiles, which would be neighbours if all those between them were left out."""
    image = write_raster(tmp_path / "flat.tif", np.full((2, 2100, 2100), 7, np.uint8))
    corners = [(502, 502), (502, 1536), (1536, 502), (1536, 1536)]
    area = write_layer(tmp_path / "area.gpkg", [(box(*corner, 10, 10), 1) for corner in corners], {"id": int})
    made = api.segment(image, area=area, scale=500, output=tmp_path / "ids.tif", polygons=tmp_path / "ids.gpkg")
    assert np.bincount(read(made["OUTPUT"]).ravel())[1:].tolist() == [100] * 4
    source = gdal.OpenEx(made["POLYGONS"])
    envelopes = [feature.GetGeometryRef().GetEnvelope() for feature in source.GetLayer()]
    assert [((NORTH - north) / PIXEL, (west - WEST) / PIXEL) for west, _, _, north in envelopes] == corners


def test_an_area_off_the_image_is_refused(tmp_path):
    image = write_raster(tmp_path / "image.tif", stripes()[0])
    area = write_layer(tmp_path / "area.gpkg", [(box(500, 500, 5, 5), 1)], {"id": int})
    for function in (api.pca, api.segment, api.kmeans):
        with pytest.raises(api.CovermapError, match="outside the area"):
            function(image, area=area, output=tmp_path / "out.tif")
