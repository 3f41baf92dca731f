"""Filling a stack of dates."""

import numpy as np
import pytest
from product_support import TRUTH, band_items, landsat

from covermap import api
from support import band_names, box, read, shared, write_layer, write_raster

GAP = -9999


@pytest.fixture
def fill(tmp_path):
    def filled(values, names=(), **options):
        path = write_raster(tmp_path / "stack.tif", np.asarray(values, np.int16), GAP, names=names)
        return read(api.fillgaps(path, output=tmp_path / "filled.tif", **options)["OUTPUT"])

    return filled


def growing(dates=4, bands=3):
    """(dates, bands, 20, 20) that rises evenly in time; and the same with gaps in all but the first and last date."""
    whole = np.zeros((dates, bands, 20, 20), int) + 1000 * np.arange(1, bands + 1)[:, None, None]
    whole += 10 * np.arange(dates)[:, None, None, None]
    gaps = np.random.default_rng(0).random((dates, 1, 20, 20)) < 0.3
    gaps[[0, -1]] = False
    return whole, np.where(gaps, GAP, whole)


def test_a_worked_pixel_with_uneven_dates_out_of_order(fill):
    days = {"11": GAP, "01": GAP, "31": GAP, "06": 100, "26": 500}
    names = [f"NDVI_2023-05-{day}" for day in days] + ["elevation"]
    filled = fill(np.array([*days.values(), GAP])[:, None, None], names)
    assert np.array_equal(filled.ravel(), [200, 100, 500, 100, 500, np.nan], equal_nan=True)


@pytest.mark.parametrize(
    "name",
    [
        "2023-05-0{date}_{role}",
        "{role}_2023050{date}",
        "scene{date}_2023050{date}_{band}",
        "date{date}_B0{band}",
        "d{date}_{band}",
        "",
    ],
)
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (1, 0, 2, 3)])
def test_each_band_is_filled_from_itself(name, order, fill):
    whole, gappy = (each.transpose(order).reshape(12, 20, 20) for each in growing())
    names = [
        [name.format(date=date, band=band, role=role) for band, role in enumerate(["green", "red", "nir"], 1)]
        for date in range(1, 5)
    ]
    assert np.array_equal(fill(gappy, np.array(names).transpose(order[:2]).ravel().tolist()), whole)


def test_one_unnamed_band_a_date(fill):
    whole, gappy = growing(10, 1)
    assert np.array_equal(fill(gappy[:, 0]), whole[:, 0])


def test_a_layout_that_nothing_tells_must_be_given(fill):
    whole, gappy = (each.reshape(12, 20, 20) for each in growing())
    gappy[3] = whole[3]
    gappy[3, :5] = GAP
    gappy[6, :15] = GAP
    with pytest.raises(api.CovermapError, match="bands_per_date"):
        fill(gappy)
    assert np.array_equal(fill(gappy, bands_per_date=3), whole)
    with pytest.raises(api.CovermapError, match="12 bands"):
        fill(gappy, bands_per_date=5)


def test_one_date_is_refused(fill):
    with pytest.raises(api.CovermapError, match="more than one date"):
        fill(growing()[1][1], ["green", "red", "nir"])


def test_ten_dates_that_are_each_a_fifth_cloudy_give_a_whole_map(tmp_path):
    random = np.random.default_rng(0)
    images = []
    for day in range(10, 20):
        product = landsat(tmp_path, day=f"202306{day}", cloud=random.random(TRUTH.shape) < 0.2, seed=day)
        images.append(api.importscene(product, bands=["red", "nir"], output=tmp_path / f"{day}.tif")["OUTPUT"])
    stack = api.stack(images, output=tmp_path / "stack.vrt")["OUTPUT"]
    areas = [(box(0, 5 + 20 * index, 30, 10), index + 1) for index in range(3)]
    training = {"training": write_layer(tmp_path / "training.gpkg", areas, {"class": int}), "class_field": "class"}
    with pytest.raises(api.CovermapError, match="Fill gaps"):
        api.supervised(stack, **training, output=tmp_path / "map.tif")
    result = api.fillgaps(stack, output=tmp_path / "filled.tif")
    assert result["FILLED_PERCENT"] == pytest.approx(20, abs=1)
    assert band_names(result["OUTPUT"]) == band_names(stack)
    assert band_items(result["OUTPUT"])[3] == {"ROLE": "nir", "WAVELENGTH": "865", "DATE": "2023-06-11", "BAND": "B5"}
    assert np.array_equal(
        read(api.supervised(result["OUTPUT"], **training, output=tmp_path / "map.tif")["OUTPUT"]), TRUTH
    )


def test_a_real_series_of_several_layers(tmp_path):
    source = shared("matogrosso_modis/image.tif")
    values = read(source)
    values[12:18, :5] = GAP
    names = band_names(source)
    path = write_raster(tmp_path / "gappy.tif", values, GAP, names=names)
    filled = read(api.fillgaps(path, output=tmp_path / "filled.tif")["OUTPUT"])
    assert [names[index][:10] for index in (6, 12, 18)] == ["2011-09-30", "2011-10-16", "2011-11-01"]
    known = (values[6:12, :5] != GAP) & (values[18:24, :5] != GAP)
    np.testing.assert_allclose(
        filled[12:18, :5][known], (values[6:12, :5] / 2 + values[18:24, :5] / 2)[known], rtol=1e-6
    )


def test_each_date_is_masked_by_its_own_quality_band(fill):
    values = np.array([[100, 100], [4, 4], [9000, 250], [9, 5], [300, 300], [4, 6]])[:, None]
    names = [f"2023050{day}_{band}" for day in (1, 2, 3) for band in ("B4", "SCL")]
    assert fill(values, names)[:, 0].tolist() == [[100, 100], [200, 250], [300, 300]]


def test_raw_bands_with_different_offsets_are_refused(tmp_path):
    files = [
        min(landsat(tmp_path, day=day, level=level).glob("*B4.TIF"))
        for day, level in [("20230601", "L2SP"), ("20230617", "L1TP")]
    ]
    with pytest.raises(api.CovermapError, match="Import scene"):
        api.fillgaps(api.stack(files, output=tmp_path / "stack.tif")["OUTPUT"], output=tmp_path / "filled.tif")


def test_elevation_is_no_date_of_an_undated_series(fill):
    values = np.array([[10, 10, 10], [GAP, 20, 20], [30, 30, GAP], [900, 900, 900]])[:, None]
    filled = fill(values, ["may", "june", "july", "dem"])
    assert filled[:, 0].tolist() == [[10, 10, 10], [20, 20, 20], [30, 30, 20], [900, 900, 900]]


@pytest.mark.parametrize(
    ("periods", "expected"),
    [
        ("2023_01 2023_02 2023_05", 20),
        ("2018 2019 2022", 20),
        ("202305 202302 202301", 40),
        ("2023_12 2023_13 2023_14", 30),
    ],
)
def test_months_and_years_in_the_names_give_the_spacing(periods, expected, fill):
    filled = fill(np.array([10, GAP, 50])[:, None, None], [f"NDVI_{period}" for period in periods.split()])
    assert filled[1].item() == pytest.approx(expected, abs=0.5)
