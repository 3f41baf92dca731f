"""Which band is red, near infrared and so on, where the bands' names leave no doubt.

A number alone never does: B4 is red on Sentinel-2 and Landsat 8, and near infrared on Landsat 5 and 7.
"""

from __future__ import annotations

import re

from ..bands import Bands
from .options import Role, Sensor

_NUMBERS = {  # in the order of the roles
    Sensor.SENTINEL_2: ("3", "4", "8", "11", "12"),
    Sensor.LANDSAT_OLI: ("3", "4", "5", "6", "7"),
    Sensor.LANDSAT_TM: ("2", "3", "4", "5", "7"),
}
_PRODUCTS = {  # how the agencies' file names begin, which 'Stack bands' makes into band names
    Sensor.SENTINEL_2: r"t\d\d[a-z]{3} \d{8}t\d{6} ",
    Sensor.LANDSAT_OLI: r"l[co](0[89] l[12]|[89]\d{13})",
    Sensor.LANDSAT_TM: r"l(t0[45] l[12]|e07 l[12]|(t[45]|e7)\d{13})",
}
_WORDS = {
    Role.GREEN: r"green",
    Role.RED: r"red",
    Role.NIR: r"nir( ?(08|1))?|near ?(infra ?red|ir)",
    Role.SWIR1: r"(swir|short ?wave infra ?red) ?(1|16|1\.6)",
    Role.SWIR2: r"(swir|short ?wave infra ?red) ?(2|22|2\.2)",
}
_NANOMETRES = {  # minimum, ideal and maximum
    Role.GREEN: (535, 560, 590),
    Role.RED: (630, 660, 690),
    Role.NIR: (770, 840, 900),
    Role.SWIR1: (1550, 1610, 1750),
    Role.SWIR2: (2080, 2200, 2350),
}
_NUMBER = r"\b(?:b|band ?)0?(\d\d?a?)\b"
_WAVELENGTH = r"(\d+(?:\.\d+)?) ?(nm|nanomet\w+|[uμ]m|micromet\w+|microns?)\b"
# Any other word makes it another thing: 'red edge', 'red contrast' or 'B4 variance'.
_FILLER = r"\b(bands?|surface|reflectance|refl|radiance|sr|toa|boa|[126]0m|\d{4,8})\b"


def find_roles(bands: Bands, sensor: Sensor = Sensor.FROM_NAMES) -> dict[Role, list[int]]:
    """The numbers of the bands that match each role, by name, else band number, else wavelength.

    A role is known when exactly one band matches.
    """
    names = {n: re.sub(r"[^\w.]+|_", " ", name.casefold()).strip() for n, name in zip(bands.numbers, bands.names)}
    if sensor is Sensor.FROM_NAMES and any(_number(name) == "8a" for name in names.values()):
        sensor = Sensor.SENTINEL_2  # no other has a band 8A
    wavelengths = {number: length for number, name in names.items() if (length := _wavelength(name))}
    return {
        role: [number for number, name in names.items() if re.fullmatch(_WORDS[role], _words(name))]
        or _by_number(role, names, sensor)
        or _by_wavelength(role, wavelengths)
        for role in Role
    }


def _words(name: str) -> str:
    for pattern in (_WAVELENGTH, _NUMBER, _FILLER):
        name = re.sub(pattern, " ", name)
    return " ".join(name.split())


def _product(name: str) -> Sensor | None:
    return next((sensor for sensor, start in _PRODUCTS.items() if re.match(start, name)), None)


def _number(name: str) -> str:
    """The sensor's own number for the band, or ''. A bare 'Band 4' tells only its place in the file."""
    found = re.search(_NUMBER, name)
    if not found or re.fullmatch(r"band \d+", name) or _words(name[found.end() :]):
        return ""
    return found[1]


def _by_number(role: Role, names: dict[int, str], chosen: Sensor) -> list[int]:
    found, narrow = [], []
    for number, name in names.items():
        sensor = _product(name) or chosen
        if sensor in _NUMBERS and _number(name) == _NUMBERS[sensor][list(Role).index(role)]:
            found.append(number)
        elif (role, _number(name)) == (Role.NIR, "8a"):  # the 20 m products have no band 8
            narrow.append(number)
    return found or narrow


def _wavelength(name: str) -> float | None:
    found = re.search(_WAVELENGTH, name)
    if not found or _words(name[found.end() :]):
        return None
    return float(found[1]) * (1 if found[2].startswith("n") else 1000)


def _by_wavelength(role: Role, wavelengths: dict[int, float]) -> list[int]:
    minimum, ideal, maximum = _NANOMETRES[role]
    gaps = {number: abs(length - ideal) for number, length in wavelengths.items() if minimum <= length <= maximum}
    nearest = min(gaps.values(), default=0)
    return [number for number, gap in gaps.items() if gap == nearest]
