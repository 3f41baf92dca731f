"""Bands matched by what they are, products' scales and offsets, and derived bands that record how they were made."""

import numpy as np
import pytest
from osgeo import gdal
from striped_scene import TRUTH, band_files, covers, edited, scene, stacked, training

from covermap import api
from covermap.core.errors import CovermapError
from covermap.rasters.image import Image
from support import band_names, read, shared, write_raster

OLI = "LC08_L2SP_190035_{}_20230607_02_T1_SR_B{}"
TM = "LT05_L2SP_190035_{}_20200607_02_T1_SR_B{}"
SAFE = "S2A_MSIL2A_20230601T100031_N{}_R122_T33SWV_20230601T150000.SAFE/GRANULE/L2A_T33SWV/IMG_DATA/R10m"
SENTINEL = ["T33SWV_20230601T100031_B04_10m", "T33SWV_20230601T100031_B08_10m"]
NDVI = 0.32 / 0.38  # of a red of 0.03 and a near infrared of 0.35


def carried_over(folder, first, second, **options):
    signatures = api.signatures(first, **training(folder), output=folder / "signatures.json")["OUTPUT"]
    return read(api.classify_file(second, signatures, folder / "map.tif", **options)["OUTPUT"])


def flat(*values, dtype="u2"):
    return np.array(values).round(6).astype(dtype)[:, None, None] * np.ones((4, 4), dtype)


def ndvi_of(folder, image, **options):
    return read(api.indices(image, indices=["NDVI"], output=folder / "ndvi.tif", **options)["OUTPUT"])[-1, 0, 0]


@pytest.mark.parametrize("name", ["stack.vrt", "stack.tif"])
def test_two_dates_of_landsat_8_find_their_bands_in_landsat_5(tmp_path, name):
    values = scene(12)
    oli = band_files(tmp_path, values, [OLI.format(d, b) for d in (20230601, 20230901) for b in range(2, 8)])
    tm = band_files(tmp_path, values, [TM.format(d, b) for d in (19980610, 19980828) for b in (1, 2, 3, 4, 5, 7)])
    first, second = stacked(tmp_path, oli, name), stacked(tmp_path, tm[::-1], f"other_{name}")
    assert np.array_equal(carried_over(tmp_path, first, second), TRUTH)
    with pytest.raises(CovermapError, match=r"2 date\(s\) and the image 1"):
        carried_over(tmp_path, first, stacked(tmp_path, tm[:6], "one.vrt"))


def test_imported_scenes_keep_their_identities_through_stack_indices_and_texture(tmp_path):
    def imported(date):
        items = [
            {"ROLE": role, "WAVELENGTH": length, "DATE": date, "BAND": band}
            for role, length, band in (("red", "655", "B4"), ("nir", "865", "B5"))
        ]
        return edited(write_raster(tmp_path / f"{date}.tif", scene(2), 0, names=["red", "nir"]), metadata=items)

    stack = stacked(tmp_path, [imported("2023-09-01"), imported("2023-06-01")])
    indices = api.indices(stack, output=tmp_path / "indices.tif")["OUTPUT"]
    assert band_names(indices) == [
        *("red_2023-09-01", "nir_2023-09-01", "red_2023-06-01", "nir_2023-06-01"),
        *("NDVI_2023-06-01", "NDVI_2023-09-01"),
    ]
    texture = gdal.Open(api.texture(indices, output=tmp_path / "texture.tif")["OUTPUT"])
    assert texture.GetRasterBand(4).GetMetadata() == {
        "ROLE": "nir",
        "WAVELENGTH": "865",
        "DATE": "2023-06-01",
        "BAND": "B5",
    }
    rules = [["1", "nir_1 == b4 and red_2023_09_01 == b1 and B5_2 == b2"]]
    assert (read(api.rules(stack, rules=rules, output=tmp_path / "rules.tif")["OUTPUT"]) == 1).all()
    with pytest.raises(CovermapError, match="'red' could mean more than one"):
        api.rules(stack, rules=[["1", "red > 0"]], output=tmp_path / "rules.tif")


def test_each_date_keeps_its_own_gaps_in_the_indices(tmp_path):
    values = scene()
    values[:2, :40] = values[2:, 30:] = 0
    names = [f"{date}_{role}" for date in ("2023-06-01", "2023-09-01") for role in ("red", "nir")]
    made = read(
        api.indices(write_raster(tmp_path / "i.tif", values, 0, names=names), output=tmp_path / "o.tif")["OUTPUT"]
    )
    assert np.array_equal(np.isnan(made[4:]), values[::2] == 0)


def test_netcdf_variables_are_matched_by_name_and_time(tmp_path):
    if not gdal.GetDriverByName("netCDF"):
        pytest.skip("this GDAL has no NetCDF driver")

    def variables(name, order, day):
        dataset = gdal.GetDriverByName("netCDF").CreateMultiDimensional(str(tmp_path / name))
        group = dataset.GetRootGroup()
        real = gdal.ExtendedDataType.Create(gdal.GDT_Float64)
        axes = {"time": [day, day + 90], "y": 4_999_995 - 10 * np.arange(60), "x": 500_005 + 10 * np.arange(60)}
        dimensions = [group.CreateDimension(axis, None, None, len(steps)) for axis, steps in axes.items()]
        for dimension, (axis, steps) in zip(dimensions, axes.items()):
            array = group.CreateMDArray(axis, [dimension], real)
            array.WriteArray(np.array(steps, float))
            array.SetUnit("days since 2020-01-01" if axis == "time" else "m")
            attribute = array.CreateAttribute("standard_name", [], gdal.ExtendedDataType.CreateString())
            attribute.Write(axis if axis == "time" else f"projection_{axis}_coordinate")
        for variable, values in zip(("vv", "vh"), scene().reshape(2, 2, 60, 60)):
            group.CreateMDArray(variable, dimensions, real).WriteArray(values.astype(float))
        del array, attribute, dimension, dimensions, group, dataset
        return stacked(tmp_path, [f'NETCDF:"{tmp_path / name}":{variable}' for variable in order], f"{name}.tif")

    first, second = variables("a.nc", ["vv", "vh"], 31), variables("b.nc", ["vh", "vv"], 400)
    identity = Image.open(first).bands.identities[0]
    assert (identity.band, identity.date) == ("vv", "2020-02-01")
    assert np.array_equal(carried_over(tmp_path, first, second), TRUTH)


@pytest.mark.parametrize("name", ["stack.vrt", "stack.tif", "gdal.vrt"])
@pytest.mark.parametrize(
    ("folder", "names", "values"),
    [
        (".", [OLI.format(20230601, 4), OLI.format(20230601, 5)], (8364, 20000)),
        (".", [TM.format(19980601, 3), TM.format(19980601, 4)], (8364, 20000)),
        (SAFE.format("0509"), SENTINEL, (1300, 4500)),
        (SAFE.format("0300"), SENTINEL, (300, 3500)),
    ],
)
def test_ndvi_is_of_reflectance_and_the_stack_keeps_its_numbers(tmp_path, name, folder, names, values):
    files = band_files(tmp_path / folder, flat(*values), names)
    if name == "gdal.vrt":
        gdal.BuildVRT(stack := str(tmp_path / name), files, separate=True).FlushCache()
    else:
        stack = stacked(tmp_path, files, name)
    assert Image.open(stack).read(Image.open(stack).grid.window).values[:, 0, 0].tolist() == list(values)
    assert ndvi_of(tmp_path, stack) == pytest.approx(NDVI, abs=1e-3)
    again = stacked(tmp_path, [tmp_path / "ndvi.tif"], "again.tif")
    savi = read(api.indices(again, indices=["SAVI"], output=tmp_path / "savi.tif")["OUTPUT"])[-1, 0, 0]
    assert savi == pytest.approx(1.5 * 0.32 / 0.88, abs=1e-3)
    assert ndvi_of(tmp_path, stack, scale=1, offset=0) == pytest.approx(np.diff(values)[0] / sum(values))


def test_a_scale_alone_keeps_the_products_offset(tmp_path):
    stack = stacked(tmp_path, band_files(tmp_path / SAFE.format("0509"), flat(1300, 4500), SENTINEL))
    assert ndvi_of(tmp_path, stack, scale=1e-4) == pytest.approx(NDVI)


def test_an_open_offset_is_refused_until_it_is_given(tmp_path):
    stack = stacked(tmp_path, band_files(tmp_path, flat(1300, 4500), SENTINEL), "stack.tif")
    with pytest.raises(CovermapError, match=r"offset of -0.1 or none.*\(offset\)"):
        ndvi_of(tmp_path, stack)
    assert ndvi_of(tmp_path, stack, scale=1e-4, offset=-0.1) == pytest.approx(NDVI)


def test_bands_that_were_converted_and_kept_their_names(tmp_path):
    named = {"names": ["SR_B4", "SR_B5"]}
    for values in (flat(8364, 20000), flat(8364, 20000, dtype="f4"), flat(0.03, 0.35, dtype="f4")):
        image = write_raster(tmp_path / "i.tif", values, **named)
        assert ndvi_of(tmp_path, image, sensor="LANDSAT_OLI") == pytest.approx(NDVI, abs=1e-3)
    with pytest.raises(CovermapError, match="seems to have been converted"):
        ndvi_of(tmp_path, write_raster(tmp_path / "i.tif", flat(300, 3500), **named), sensor="LANDSAT_OLI")
    image = write_raster(tmp_path / "i.tif", flat(0.03, 0.35, dtype="f4"), names=SENTINEL)
    assert ndvi_of(tmp_path, image) == pytest.approx(NDVI)


def test_earth_search_files_whose_offset_is_already_off(tmp_path):
    files = [shared(f"products/S2B_33TWM_20230820_0_L2A/{band}.tif") for band in ("B08", "B04")]
    made = api.indices(stacked(tmp_path, files), indices=["NDVI"], output=tmp_path / "o.tif")["OUTPUT"]
    nir, red, ndvi = read(made)
    np.testing.assert_allclose(ndvi, (nir - red) / (nir + red), atol=1e-6)


def two_scenes(folder):
    cloudy = covers((500, 900, 700), (900, 1500, 3000), (2000, 2200, 2500), seed=1)
    cloudy[:, 54:] = 9000
    clear = covers((500, 900, 700), (900, 1500, 3000), (2000, 2200, 2500))
    return write_raster(folder / "clear.tif", clear), write_raster(folder / "cloudy.tif", cloudy)


@pytest.mark.parametrize(("function", "options"), [(api.pca, {"components": 2}), (api.texture, {})])
def test_derived_bands_carry_over_only_if_made_alike(tmp_path, function, options):
    clear, cloudy = two_scenes(tmp_path)
    first = function(clear, output=tmp_path / "first.tif", **options)["OUTPUT"]
    own = function(cloudy, output=tmp_path / "own.tif", **options)["OUTPUT"]
    for second in (own, stacked(tmp_path, [own])):
        with pytest.raises(CovermapError, match=r"made differently.*'Make as in'"):
            carried_over(tmp_path, first, second)
    alike = function(cloudy, like=first, output=tmp_path / "alike.tif")["OUTPUT"]
    inner = np.s_[5:50, np.r_[5:15, 25:35, 45:55]]
    assert (carried_over(tmp_path, first, alike, rule="minimum_distance")[inner] == TRUTH[inner]).all()
    again = function(clear, like=first, output=tmp_path / "again.tif")["OUTPUT"]
    assert np.array_equal(read(again), read(first), equal_nan=True)
    with pytest.raises(CovermapError, match="choose an output of"):
        function(cloudy, like=clear, output=tmp_path / "none.tif")


@pytest.mark.parametrize("options", [{"window": 7}, {"levels": 16}, {"distance": 2}, {"direction": "ROWS"}])
def test_texture_with_other_settings_is_refused(tmp_path, options):
    image = write_raster(tmp_path / "i.tif", scene())
    first = api.texture(image, output=tmp_path / "first.tif")["OUTPUT"]
    with pytest.raises(CovermapError, match="made differently"):
        carried_over(tmp_path, first, api.texture(image, output=tmp_path / "second.tif", **options)["OUTPUT"])


@pytest.mark.parametrize(
    ("scene_name", "names", "values", "options"),
    [
        ("LC08_L2SP_190035_20230601_20230607_02_T1_stack", (), (8364, 20000), {"red": 1, "nir": 2}),
        ("LT05_L2SP_190035_19980601_20200607_02_T1", ("B3", "B4"), (8364, 20000), {}),
        ("S2A_MSIL2A_20230601T100031_N0509_R122_T33SWV_20230601T150000", ("B4", "B8"), (1300, 4500), {}),
        ("export", ("SR_B4", "SR_B5", "SR_B6"), (8364, 20000, 15000), {}),
        ("export", ("SR_B3", "SR_B4", "ST_B6"), (8364, 20000, 45000), {}),
    ],
)
def test_one_file_with_all_of_a_products_bands(tmp_path, scene_name, names, values, options):
    image = write_raster(tmp_path / f"{scene_name}.tif", flat(*values), names=names)
    assert ndvi_of(tmp_path, image, **options) == pytest.approx(NDVI, abs=1e-3)


@pytest.mark.parametrize(("baseline", "values"), [("05.09", (1300, 4500)), ("03.01", (300, 3500))])
def test_a_copy_of_what_gdals_sentinel_2_driver_reads(tmp_path, baseline, values):
    items = [{"BANDNAME": "B4", "WAVELENGTH": "665"}, {"BANDNAME": "B8", "WAVELENGTH": "842"}]
    image = edited(write_raster(tmp_path / "copy.tif", flat(*values)), metadata=items)
    gdal.Open(image, gdal.GA_Update).SetMetadata({"PROCESSING_BASELINE": baseline})
    assert ndvi_of(tmp_path, image) == pytest.approx(NDVI)


def test_signatures_are_cut_to_the_bands_that_a_scene_has(tmp_path):
    second = scene(6, seed=1)
    second[4] = 0
    images = [write_raster(tmp_path / f"{name}.tif", values, 0) for name, values in (("a", scene(6)), ("b", second))]
    assert np.array_equal(carried_over(tmp_path, *images), TRUTH)
    first = scene(6)
    first[1] = 0
    images[0] = write_raster(tmp_path / "a.tif", first, 0)
    assert np.array_equal(carried_over(tmp_path, *images), TRUTH)
    model = tmp_path / "model.json"
    api.machinelearning(images[0], **training(tmp_path), output=tmp_path / "first.tif", output_model=model)
    with pytest.raises(CovermapError, match="do not match"):
        api.applymodel(images[1], model_file=model, output=tmp_path / "second.tif")
