"""Joining dates and neighbouring scenes."""

import numpy as np
import pytest
from osgeo import gdal
from product_support import band_items, landsat, reflectance

from covermap import api
from support import NORTH, WEST, band_names, box, read, write_layer, write_map, write_raster


@pytest.fixture
def join(tmp_path):
    def joined(images=None, **options):
        return api.composite(images, output=tmp_path / "composite.tif", **options)["OUTPUT"]

    return joined


def flat(path, value, top=0, left=0, pixel=10, shape=(4, 4)):
    transform = (WEST + 10 * left, pixel, 0, NORTH - 10 * top, 0, -pixel)
    return write_raster(path, np.full(shape, value, np.uint16), 0, transform=transform)


@pytest.mark.parametrize("options", [["TILED=YES"], ["TILED=NO"]])
def test_the_median_of_twelve_dates_is_numpys(options, join, tmp_path):
    random = np.random.default_rng(0)
    values = random.integers(1, 10_000, (12, 2, 300, 530), np.uint16) * (random.random((12, 1, 300, 530)) > 0.3)
    paths = [write_raster(tmp_path / f"{n}.tif", date, 0, options=options) for n, date in enumerate(values)]
    path = join(paths, count=tmp_path / "count.tif")
    assert np.array_equal(read(path), np.nanmedian(np.where(values, values, np.nan), axis=0), equal_nan=True)
    assert np.array_equal(read(tmp_path / "count.tif"), (values[:, 0] > 0).sum(axis=0))


@pytest.mark.parametrize(
    ("method", "expected"),
    [("median", [40, 300]), ("medoid", [40, 200]), ("greenest", [20, 400]), ("latest", [400, 300])],
)
def test_each_method_on_a_worked_pixel(method, expected, join, tmp_path):
    """The distances are 201 (May to June), 374 (June to July) and 393 (May to July). August is cloudy."""
    dates = {"2023-07-01": [400, 300], "2023-08-01": [0, 0], "2023-05-01": [20, 400], "2023-06-01": [40, 200]}
    paths = [
        write_raster(tmp_path / f"{date}.tif", np.array(pixel, np.uint16)[:, None, None], 0, names=["red", "nir"])
        for date, pixel in dates.items()
    ]
    assert read(join(paths, method=method)).ravel().tolist() == expected


def test_without_dates_the_last_listed_is_the_latest(join, tmp_path, caplog):
    assert (read(join([flat(tmp_path / "b.tif", 1), flat(tmp_path / "a.tif", 2)], method="latest")) == 2).all()
    assert "No date is known" in caplog.text


def test_neighbours_on_other_grids(join, tmp_path):
    coarse = flat(tmp_path / "coarse.tif", 30, top=-2, left=-6, pixel=20, shape=(2, 2))
    path = join([coarse, flat(tmp_path / "a.tif", 10), flat(tmp_path / "b.tif", 20, top=2, left=3)])
    expected = np.full((8, 13), np.nan)
    expected[:4, :4] = 30
    expected[2:6, 6:10] = 10
    expected[4:, 9:] = 20
    expected[4:6, 9] = 15
    assert np.array_equal(read(path), expected, equal_nan=True)
    assert gdal.Open(path).GetGeoTransform() == (WEST - 60, 10, 0, NORTH + 20, 0, -10)


def test_a_scene_in_the_next_utm_zone(join, tmp_path):
    other = str(tmp_path / "zone34.tif")
    gdal.Warp(other, flat(tmp_path / "b.tif", 20, left=30, shape=(60, 60)), dstSRS="EPSG:32634")
    path = join([flat(tmp_path / "a.tif", 10, shape=(60, 60)), other])
    assert gdal.Open(path).GetSpatialRef().GetAuthorityCode(None) == "32633"
    assert [(read(path) == value).sum() for value in (10, 15, 20)] == pytest.approx([1800] * 3, rel=0.04)


def test_products_of_two_sensors_and_an_area(join, tmp_path):
    first = landsat(tmp_path, "LC08", "20230601", cloud=np.s_[:10])
    second = landsat(tmp_path, "LE07", "20230611", cloud=np.s_[20:], seed=1)
    area = write_layer(tmp_path / "area.gpkg", [(box(0, 30, 30, 30),)], {})
    path = join(products=[*first.iterdir(), second], area=area, count=tmp_path / "count.tif")
    expected = np.concatenate([reflectance(1)[:, :10], (reflectance(0) + reflectance(1))[:, 10:20] / 2], axis=1)
    np.testing.assert_allclose(read(path)[:, :20], expected[..., 30:], atol=2e-5)
    assert read(tmp_path / "count.tif")[::10, 0].tolist() == [1, 2, 1]
    assert band_items(path)[3] == {"ROLE": "nir", "WAVELENGTH": "865", "DATE": "2023-06-06"}
    assert not list(tmp_path.glob("tmp*"))


def test_bands_are_matched_by_role(join, tmp_path, caplog):
    product = landsat(tmp_path)
    images = [
        api.importscene(product, bands=bands, output=tmp_path / f"{bands[0]}.vrt")["OUTPUT"]
        for bands in (["blue", "red", "nir"], ["nir", "red"])
    ]
    path = join(images)
    assert band_names(path) == ["red", "nir"] and "blue" in caplog.text
    np.testing.assert_allclose(read(path), reflectance()[2:4], atol=2e-5)


def test_more_images_than_files_are_kept_open(join, tmp_path):
    assert (read(join([flat(tmp_path / f"{n}.tif", n) for n in range(1, 72)])) == 36).all()


def test_refusals(join, tmp_path):
    plain = flat(tmp_path / "plain.tif", 1)
    product = landsat(tmp_path)
    far = write_layer(tmp_path / "far.gpkg", [(box(900, 0, 5, 5),)], {})
    cases = {
        "nothing to join": {},
        "do not match": {"images": [plain, flat(tmp_path / "two.tif", 1, shape=(2, 4, 4))]},
        "no band in common": {"images": sorted(product.glob("*SR_B*"))},
        "whole.tif holds raw": {"images": [flat(tmp_path / "whole.tif", 1, shape=(6, 4, 4))], "products": [product]},
        "float.tif holds raw": {
            "images": [write_raster(tmp_path / "float.tif", reflectance() * 1e4)],
            "products": [product],
        },
        "top of atmosphere": {"products": [product, landsat(tmp_path, level="L1TP")]},
        "one red and one nir": {"images": [plain], "method": "greenest"},
        "No pixel is clear": {"products": [landsat(tmp_path, "LC09", cloud=np.s_[:])]},
        "does not overlap": {"products": [product], "area": far},
        "class map": {"images": [write_map(tmp_path / "map.tif", [[1, 2]], {1: "water", 2: "land"})]},
        "has no CRS": {"images": [plain, write_raster(tmp_path / "bare.tif", np.ones((4, 4), np.uint16), crs=None)]},
        "one region": {"images": [plain, flat(tmp_path / "distant.tif", 1, top=400_000, left=400_000)]},
    }
    for cause, options in cases.items():
        with pytest.raises(api.CovermapError, match=cause):
            join(**options)


@pytest.mark.parametrize("pixel", [10, 20])
def test_an_export_is_masked_by_its_own_quality_band(pixel, join, tmp_path):
    side = 40 // pixel
    cloudy = np.array([np.full((side, side), 900), np.full((side, side), 4)], np.uint16)
    cloudy[1, : side // 2] = 9
    transform = (WEST, pixel, 0, NORTH, 0, -pixel)
    second = write_raster(tmp_path / "b.tif", cloudy, transform=transform, names=["B4", "SCL"])
    path = join([write_raster(tmp_path / "a.tif", np.full((4, 4), 100, np.uint16), names=["B4"]), second])
    assert read(path)[:, 0].tolist() == [100, 100, 500, 500]


def test_raw_bands_keep_their_scaling_for_indices_or_are_refused(join, tmp_path):
    def stacked(product, band="SR_B"):
        files = [min(product.glob(f"*_{band}{number}.TIF")) for number in (4, 5)]
        return api.stack(files, output=tmp_path / f"{product.name}.tif")["OUTPUT"]

    raw = [stacked(landsat(tmp_path, day=day)) for day in ("20230601", "20230617")]
    indices = api.indices(join(raw), output=tmp_path / "indices.tif")["OUTPUT"]
    ndvi = read(indices)[band_names(indices).index("NDVI")]
    assert np.median(ndvi[:, 20:40]) == pytest.approx(0.32 / 0.38, abs=0.005)
    with pytest.raises(api.CovermapError, match="offset"):
        join([raw[0], stacked(landsat(tmp_path, level="L1TP"), "B")])


def test_the_black_border_of_a_band_file_is_no_observation(join, tmp_path):
    dates = {"0601": [[0, 100]], "0611": [[300, 300]]}
    paths = [write_raster(tmp_path / f"T33SWV_2019{day}T100031_B04.tif", np.uint16(row)) for day, row in dates.items()]
    assert read(join(paths)).ravel().tolist() == [300, 200]


def test_the_greenest_of_exports_whose_bands_have_sentinel_2s_numbers(join, tmp_path):
    dates = np.uint16([[400, 900, 950], [300, 3000, 3100]])[:, :, None, None]
    paths = [write_raster(tmp_path / f"{n}.tif", date, names=["B4", "B8", "B8A"]) for n, date in enumerate(dates)]
    assert read(join(paths, method="greenest")).ravel().tolist() == [300, 3000, 3100]
