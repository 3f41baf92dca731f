"""Spectral indices, and finding their bands."""

import pytest

from covermap.core.bands import Bands
from covermap.core.features.band_roles import find_roles
from covermap.core.features.options import Role, Sensor


def known(names, sensor=Sensor.FROM_NAMES):
    roles = find_roles(Bands(tuple(range(1, len(names) + 1)), tuple(names), len(names)), sensor)
    return [roles[role][0] if len(roles[role]) == 1 else None for role in Role]


def numbered(pattern, numbers):
    return [pattern.format(number) for number in numbers]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Blue", "Green", "Red", "Red edge 1", "Near Infrared", "SWIR_1", "swir22"], [2, 3, 5, 6, 7]),
        (["B3 (green)", "Band 4 - Red", "nir08", "SWIR", "red contrast", "infrared"], [1, 2, 3, None, None]),
        (numbered("B{}", [2, 3, 4, 8, "8A", 11, 12]), [2, 3, 4, 6, 7]),
        (numbered("B{}", ["03", "04", "8A", 11, 12, "04 entropy"]), [1, 2, 3, 4, 5]),
        (numbered("T33UUP_20210704T100031_B0{}_10m", [2, 3, 4, 8]), [2, 3, 4, None, None]),
        (numbered("LC08_L2SP_193026_20210704_20210713_02_T1_SR_B{}", range(2, 8)), [2, 3, 4, 5, 6]),
        (numbered("LE07_L1TP_193026_20010704_20200917_02_T1_B{}", range(1, 8)), [2, 3, 4, 5, 7]),
        (["B4, central wavelength 665 nm", "0.56 µm", "B8 (842 nm)", "865 nm", "705 nm"], [2, 1, 3, None, None]),
        (numbered("B{}", range(1, 13)), [None] * 5),
        (numbered("sur_refl_b0{}", range(1, 8)), [None] * 5),
        (["red", "nir", "red", "nir", ""], [None] * 5),
    ],
)
def test_roles_come_only_from_names_that_leave_no_doubt(names, expected):
    assert known(names) == expected


def test_the_sensor_explains_its_own_numbers_but_not_places_in_the_file():
    assert known(numbered("SR_B{}", range(2, 8)), Sensor.LANDSAT_OLI) == [2, 3, 4, 5, 6]
    assert known(numbered("band {} reflectance", [1, 2, 3, 4, 5, 7]), Sensor.LANDSAT_TM) == [2, 3, 4, 5, 6]
    assert known(numbered("Band {}", range(1, 7)), Sensor.LANDSAT_OLI) == [None] * 5
