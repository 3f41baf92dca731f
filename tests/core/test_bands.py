"""What a band's name tells, and pairing the bands of two images."""

import numpy as np
import pytest

from covermap.core.band_identity import Identity, from_name
from covermap.core.bands import Bands


def bands(*names, **more):
    return Bands(tuple(range(1, len(names) + 1)), names, len(names), **more)


@pytest.mark.parametrize(
    ("name", "role", "date", "band"),
    [
        ("T33SWV_20230601T100031_B8A_20m", "nir08", "2023-06-01", "B8A"),
        ("T33SWV_20230601T100031_B04_10m_clip", "red", "2023-06-01", "B4"),
        ("LC09_L2SP_190035_20230601_20230607_02_T1_SR_B5", "nir", "2023-06-01", "B5"),
        ("LE07_L2SP_090084_20210331_20210426_02_T1_ST_B6", "thermal", "2021-03-31", "B6"),
        ("LT52240631988227CUB02_B4", "nir", "1988-08-14", "B4"),
        ("LC08_190035_20230601_SR_B4", "red", "2023-06-01", "B4"),
        ("HLS.S30.T33SWV.2023152T100031.v2.0.B11", "swir1", "2023-06-01", "B11"),
        ("2011-09-14_nir", "nir", "2011-09-14", ""),
        ("NDVI_2015-07-11", "", "2015-07-11", ""),
        ("SWIR 1.6", "swir1", "", ""),
        ("B4", "", "", "B4"),
        ("Band 4", "", "", ""),
        ("B4 variance 5x5", "", "", ""),
        ("red edge", "", "", ""),
        ("LC08_L2SP_190035_20230601_20230607_02_T1_QA_PIXEL", "quality", "2023-06-01", "QA_PIXEL"),
        ("SCL_1", "quality", "", "SCL"),
        ("scene_fmask_1", "", "", ""),
        ("srtm_dem", "terrain", "", ""),
        ("tile_20231345", "", "", ""),
    ],
)
def test_what_names_tell(name, role, date, band):
    identity = from_name(name)
    assert (identity.role, identity.date, identity.band) == (role, date, band)


@pytest.mark.parametrize(
    ("trained", "offered", "places"),
    [
        (["B04", "B8A"], ["b8a", "B3", "B4"], [2, 0]),
        (["north_red", "north_nir"], ["south_nir", "south_red"], [1, 0]),
        (["ndvi_20200601", "evi_20200601"], ["evi_20210603", "ndvi_20210603"], [1, 0]),
        (["red", "nir", "dem"], ["nir", "red", "srtm"], [1, 0, 2]),
        (["red", "nir"], ["nir08", "red"], [1, 0]),
        (["red", "nir"], ["842 nm", "500 nm", "664 nm"], [2, 0]),
        (["500 nm", "510 nm"], ["491 nm", "501 nm", "511 nm"], [1, 2]),
        (["red", "nir", "red", "nir"], ["nir", "red", "nir", "red"], [1, 0, 3, 2]),
        (["ndvi_20201001", "ndvi_20210401"], ["ndvi_20220405", "ndvi_20221010"], [1, 0]),
        (["ndvi_20200601", "ndvi_20200901"], ["ndvi_20200301", "ndvi_20200901", "ndvi_20200601"], [2, 1]),
        (["a_1", "a_2"], ["b_1", "b_2"], [0, 1]),
        (["", ""], ["red", "nir"], [0, 1]),
        (["red", "nir"], ["red", "swir1"], None),
        (["B2", "B3"], ["B11", "B12"], None),
        (["T33SWV_20200601T100031_B08"], ["T33SWV_20200701T100031_B8A"], None),
        (["red_20200601", "nir_20200601"], ["red_20210601", "nir_20210601", "red_20210901", "nir_20210901"], None),
        (["a", "b", "c"], ["b", "c", "d"], None),
    ],
)
def test_pairing(trained, offered, places):
    assert bands(*trained).locate(bands(*offered)) == places


def test_the_users_choice_settles_bare_band_numbers_but_not_known_roles():
    assert bands("B2", "B3", "B4").locate(bands("B1", "B2", "B3", is_chosen=True)) == [0, 1, 2]
    assert bands("red", "nir").locate(bands("red", "swir1", is_chosen=True)) is None


def test_the_same_names_do_not_outweigh_what_the_bands_are():
    red, nir = Identity("red"), Identity("nir")
    assert bands("s_1", "s_2", identities=(red, nir)).locate(bands("s_1", "s_2", identities=(nir, red))) == [1, 0]


@pytest.mark.parametrize("seed", range(10))
def test_any_order_of_a_series_is_found_again_after_storing(seed):
    def series(year):
        return [f"T33SWV_{year}0{month}01T100031_B{band}" for month in (4, 6, 8) for band in ("02", "08", "8A", "11")]

    order = np.random.default_rng(seed).permutation(12)
    trained = Bands.from_json(bands(*series(2020)).to_json())
    assert trained.locate(bands(*np.take(series(2023), order).tolist())) == np.argsort(order).tolist()
