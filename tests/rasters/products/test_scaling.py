"""A band file's scale and offset, from names and metadata."""

import math
import shutil

import pytest
from product_support import real

from covermap.rasters.products.scaling import Unsettled, reflectance_scaling

SAFE = "S2A_MSIL2A_20230601T100031_N{}_R122_T33SWV_20230601T150000.SAFE/GRANULE/L2A/IMG_DATA/R10m/"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("LC08_L2SP_190035_20230601_20230607_02_T1_SR_B4.TIF", (2.75e-5, -0.2)),
        ("clip_lt05_l2sp_190035_19930601_20230607_02_t1_sr_b3_small.tif", (2.75e-5, -0.2)),
        ("SR_B5", (2.75e-5, -0.2)),
        ("LC08_L1TP_190035_20180601_20180607_01_T1_sr_band4.tif", (1e-4, 0)),
        (SAFE.format("0509") + "T33SWV_20230601T100031_B04_10m.jp2", (1e-4, -0.1)),
        (SAFE.format("0301") + "T33SWV_20230601T100031_B04_10m.jp2", (1e-4, 0)),
        ("T33SWV_20230601T100031_B8A_20m.jp2", (1e-4, -0.1)),
        ("LC08_L2SP_190035_20230601_20230607_02_T1_ST_B10.TIF", None),
        ("LC08_L2SP_190035_20230601_20230607_02_T1_QA_PIXEL.TIF", None),
        ("LT05_L1TP_190035_19930601_20230607_02_T1_B6.TIF", None),
        ("B04.tif", None),
        ("elevation.tif", None),
    ],
)
def test_names_that_settle_it(name, expected):
    assert reflectance_scaling(name) == expected


@pytest.mark.parametrize(
    "name",
    [
        "T33SWV_20200601T100031_B04_10m.jp2",
        "T33SWV_20230601T100031_B04_10m.tif",
        "S2A_33TWM_20230818_0_L2A/B04.tif",
        "LC08_L1TP_190035_20230601_20230607_02_T1_B4.TIF",
    ],
)
def test_names_that_leave_it_open(name):
    assert isinstance(reflectance_scaling(name), Unsettled)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("S2A_29RKH*/B04.tif", (1e-4, 0)), ("S2A_33TWM*/B04.tif", (1e-4, 0)), ("*.SAFE/*/*/*/*_B04.jp2", (1e-4, -0.1))],
)
def test_real_metadata(pattern, expected):
    assert reflectance_scaling(str(real(pattern))) == expected


def test_level_1_is_corrected_for_the_sun(tmp_path):
    product = "LT05_L1TP_090084_19980308_20200909_02_T1"
    (tmp_path / f"{product}_MTL.txt").write_text(real("LT05*/*_MTL.txt").read_text())
    sine = math.sin(math.radians(41.58326399))
    assert reflectance_scaling(str(tmp_path / f"{product}_B3.TIF")) == pytest.approx(
        (2.1695e-3 / sine, -0.004601 / sine)
    )


def test_the_metadata_of_another_product_is_not_used(tmp_path):
    shutil.copyfile(real("*.SAFE/MTD_MSIL1C.xml"), tmp_path / "MTD_MSIL1C.xml")
    assert isinstance(reflectance_scaling(str(tmp_path / "T31TCJ_20190305T104819_B04.jp2")), Unsettled)
