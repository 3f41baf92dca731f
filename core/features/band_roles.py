"""Which band an index takes as red, near infrared and so on."""

from __future__ import annotations

from ..band_identity import LANDSAT_OLI, LANDSAT_TM, SENTINEL_2, with_role
from ..bands import Bands
from .options import Role, Sensor

_SENSORS = {Sensor.SENTINEL_2: SENTINEL_2, Sensor.LANDSAT_OLI: LANDSAT_OLI, Sensor.LANDSAT_TM: LANDSAT_TM}
_NANOMETRES = {  # minimum, ideal and maximum
    Role.GREEN: (535, 560, 590),
    Role.RED: (630, 660, 690),
    Role.NIR: (770, 840, 900),
    Role.SWIR1: (1550, 1610, 1750),
    Role.SWIR2: (2080, 2200, 2350),
}


def find_roles(bands: Bands, sensor: Sensor = Sensor.FROM_NAMES) -> dict[Role, list[int]]:
    """The numbers of the bands that match each role: by what they say they are, else by wavelength.

    `sensor` says what band numbers such as B4 mean. A role is known when exactly one band matches.
    """
    if sensor is Sensor.FROM_NAMES and any(identity.sensor_band == "B8A" for identity in bands.identities):
        sensor = Sensor.SENTINEL_2  # no other has a band of that name
    identities = [with_role(identity, _SENSORS.get(sensor, {})) for identity in bands.identities]
    wavelengths = {number: each.wavelength for number, each in zip(bands.numbers, identities) if each.wavelength}

    def named(role: str) -> list[int]:
        return [number for number, identity in zip(bands.numbers, identities) if identity.role == role]

    found = {role: named(role.name.lower()) for role in Role}
    found[Role.NIR] = found[Role.NIR] or named("nir08")  # Sentinel-2's 20 m products have no band 8
    return {role: numbers or _by_wavelength(role, wavelengths) for role, numbers in found.items()}


def _by_wavelength(role: Role, wavelengths: dict[int, float]) -> list[int]:
    minimum, ideal, maximum = _NANOMETRES[role]
    gaps = {number: abs(length - ideal) for number, length in wavelengths.items() if minimum <= length <= maximum}
    nearest = min(gaps.values(), default=0)
    return [number for number, gap in gaps.items() if gap == nearest]
