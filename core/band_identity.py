"""What a band is: its role, wavelength, date and agency name, from its metadata or else its name.

A number alone never gives a role: B4 is red on Sentinel-2 and Landsat 8, and near infrared on Landsat 5 and 7.
"""

from __future__ import annotations

import datetime
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

QUALITY = "quality"  # the role of cloud masks, scene classifications and other flags
TERRAIN = "terrain"  # the role of elevation, slope and the like, for which 0 is an ordinary value
SPECTRAL_ROLES = {  # each with a typical centre in nanometres, and the words that name it
    "coastal": (443, r"coastal( aerosol| blue)?"),
    "blue": (485, r"blue"),
    "green": (560, r"green"),
    "pan": (590, r"pan(chromatic)?"),
    "red": (660, r"red"),
    "rededge1": (705, r"(vegetation )?red ?edge ?1"),
    "rededge2": (740, r"(vegetation )?red ?edge ?2"),
    "rededge3": (783, r"(vegetation )?red ?edge ?3"),
    "nir": (840, r"nir( ?1)?|near ?(infra ?red|ir)"),
    "nir08": (865, r"nir ?08|narrow nir|nir narrow"),
    "watervapour": (945, r"water ?vapou?r|nir ?09"),
    "cirrus": (1375, r"cirrus"),
    "swir1": (1610, r"(swir|short ?wave infra ?red) ?(1|16|1\.6)"),
    "swir2": (2200, r"(swir|short ?wave infra ?red) ?(2|22|2\.2)"),
    "thermal": (10900, r"thermal( ?1)?|lwir( ?11)?"),
    "thermal2": (12000, r"thermal ?2|lwir ?12"),
}
_VISIBLE_TO_RED = {"B1": "coastal", "B2": "blue", "B3": "green", "B4": "red"}
SENTINEL_2 = {
    **_VISIBLE_TO_RED,
    **{"B5": "rededge1", "B6": "rededge2", "B7": "rededge3", "B8": "nir", "B8A": "nir08", "B9": "watervapour"},
    **{"B10": "cirrus", "B11": "swir1", "B12": "swir2"},
}
LANDSAT_OLI = {
    **_VISIBLE_TO_RED,
    **{"B5": "nir", "B6": "swir1", "B7": "swir2", "B8": "pan", "B9": "cirrus", "B10": "thermal", "B11": "thermal2"},
}
LANDSAT_TM = {
    **{"B1": "blue", "B2": "green", "B3": "red", "B4": "nir"},
    **{"B5": "swir1", "B6": "thermal", "B7": "swir2", "B8": "pan"},
}
_PRODUCTS = (  # how the agencies name their files, which 'Stack bands' makes into band names
    (r"\bt\d\d[a-z]{3} \d{8}t\d{6} |\bs2[a-d] |\bhls s30 ", SENTINEL_2),
    (r"\bl[co](0[89] (l[12]|\d{6} )|[89]\d{13})|\bhls l30 ", LANDSAT_OLI),
    (r"\bl((t0[45]|e07) (l[12]|\d{6} )|(t[45]|e7)\d{13})", LANDSAT_TM),
)
_NUMBER = r"\b(?:b|band ?)0?(\d\d?a?)\b"
_WAVELENGTH = r"(\d+(?:\.\d+)?) ?(nm|nanomet\w+|[uμ]m|micromet\w+|microns?)\b"
_EDITED = r"clip(ped)?|crop(ped)?|subset|aoi|resampled|reprojected|warped"  # what users add to a file's name
# Any other word makes it another thing: 'red edge', 'red contrast' or 'B4 variance'.
_FILLER = r"\b(bands?|surface|reflectance|refl|radiance|sr|toa|boa|[126]0m|\d{4,8}|" + _EDITED + r")\b"
_DATE = r"(?<!\d)((?:19|20)\d\d)( ?)(\d\d)\2(\d\d)(?:t\d{6}| ?t\d\d \d\d \d\dz?)?(?!\d)"
_DAY_OF_YEAR = r"(?:\bl[cote]\d{7}|\ba|\bdoy|\b)((?:19|20)\d\d)(\d{3})(?!\d)"  # early Landsat names, MODIS and HLS
_QUALITY = (
    r"\b(scl|qa( ?60)?|bqa|qc|c?fmask|udm2?|msk [a-z]+|cldprb|snwprb|scene classification|(^|pixel )quality"
    r"|^(cl[dmp]|snw)|(cloud|shadow|data|valid) ?(mask|probability)|pixel reliability|summaryqa|detailedqa)"
    r"( (pixel|radsat|aerosol))?"
)
_AFTER_QUALITY = rf"( (band|layer|map|flags?|\d+k?m|{_EDITED}))*$"
_TERRAIN = (
    r"\b(dem|dtm|n?dsm|chm|srtm\w*|elev(ation)?|altitude|height|slope|aspect|hillshade|bathymetry|depth"
    r"|curvature|tpi|twi)\b"
)


@dataclass(frozen=True)
class Identity:
    """What is known of a band. Empty values are unknown."""

    role: str = ""  # a key of SPECTRAL_ROLES, QUALITY or TERRAIN
    wavelength: float | None = None  # of its centre, in nanometres
    date: str = ""  # ISO
    band: str = ""  # the agency's name for it, such as B8A, or its NetCDF variable
    recipe: str = ""  # how a derived band was made, where another way would give other values
    grey_range: tuple[float, ...] = ()  # the values that a texture's grey levels span

    @classmethod
    def from_metadata(cls, items: Mapping[str, object]) -> Identity:
        """From the items that `to_metadata` writes, with keys in any case. What cannot be read is unknown."""
        texts = {key.upper(): str(value).strip() for key, value in items.items()}
        wavelength = _numbers(texts.get("WAVELENGTH", ""))
        grey_range = _numbers(texts.get("GREY_RANGE", ""))
        role = texts.get("ROLE", "").lower()
        return cls(
            role if role in (QUALITY, TERRAIN) else _role_of(_plain(role)),
            wavelength[0] if wavelength else None,
            date_in(texts.get("DATE", "")),
            texts.get("BAND", ""),
            texts.get("RECIPE", ""),
            grey_range if len(grey_range) == 2 else (),
        )

    def to_metadata(self) -> dict[str, str]:
        """What is known, as GDAL band metadata."""
        items = {
            "ROLE": self.role,
            "WAVELENGTH": f"{self.wavelength:.10g}" if self.wavelength else "",
            "DATE": self.date,
            "BAND": self.band,
            "RECIPE": self.recipe,
            "GREY_RANGE": " ".join(map(repr, self.grey_range)),
        }
        return {key: text for key, text in items.items() if text}

    def completed_by(self, other: Identity) -> Identity:
        """This identity, with what it leaves unknown taken from `other`."""
        return Identity(**{key: value or getattr(other, key) for key, value in vars(self).items()})

    @property
    def is_spectral(self) -> bool:
        """Whether it is known to be a band of an optical or thermal sensor."""
        return self.role in SPECTRAL_ROLES or bool(self.wavelength) or bool(self.sensor_band)

    @property
    def centre(self) -> float | None:
        """Its wavelength in nanometres, or else the one that is typical of its role."""
        return self.wavelength or (SPECTRAL_ROLES[self.role][0] if self.role in SPECTRAL_ROLES else None)

    @property
    def sensor_band(self) -> str:
        """The agency's band number in one spelling, such as B4 for B04 or SR_B4; '' if it has none."""
        return _sensor_band(_plain(self.band))


def identify(names: Sequence[str], declared: Sequence[Identity] = ()) -> tuple[Identity, ...]:
    """The identities of one image's bands: what is `declared` for each, completed from its name."""
    found = [
        stated if stated.recipe else stated.completed_by(from_name(name))
        for name, stated in zip(names, declared or [Identity()] * len(names))
    ]
    sensor = _sensor_of(names, found)
    return tuple(with_role(identity, sensor) for identity in found)


def _sensor_of(names: Sequence[str], identities: Sequence[Identity]) -> Mapping[str, str]:
    """The roles of the one sensor that has such a set of bands; none if it could be another's."""
    if any(identity.sensor_band == "B8A" for identity in identities):
        return SENTINEL_2
    # In Landsat's Level-2 products band 6 is surface reflectance from Landsat 8 on, and temperature before.
    words = {word for name in names for word in re.findall(r"\bs[rt] b\d+\b", _plain(name))}
    is_oli = bool(words & {"sr b6", "st b10"})
    is_tm = "st b6" in words or ("sr b6" not in words and words >= {f"sr b{number}" for number in (1, 2, 3, 4, 5, 7)})
    if is_oli == is_tm:
        return {}
    return LANDSAT_OLI if is_oli else LANDSAT_TM


def with_role(identity: Identity, sensor: Mapping[str, str]) -> Identity:
    """The identity with the role that its band number has on a sensor, unless it has a role already."""
    role = sensor.get(identity.sensor_band) if sensor and not identity.role else None
    return replace(identity, role=role) if role else identity


@lru_cache(maxsize=4096)
def from_name(name: str) -> Identity:
    """What a band's or a band file's name tells beyond doubt."""
    text = _plain(name)
    undated = without_date(name)
    date = date_in(name)
    # A number after it marks a repeat in 'SCL_1', but a band of a masked image in 'scene_fmask_1'.
    if quality := re.search(f"({_QUALITY}){_AFTER_QUALITY}", undated) or re.fullmatch(rf"({_QUALITY}) \d+", undated):
        label = "SCL" if quality[1] == "scene classification" else quality[1].upper().replace(" ", "_")
        return Identity(QUALITY, None, date, label)
    role = _role_of(undated) or (TERRAIN if re.search(_TERRAIN, undated) else "")
    if role == TERRAIN:
        return Identity(TERRAIN)  # the date of an elevation model is no date of a series
    sensor = next((roles for start, roles in _PRODUCTS if re.search(start, text.replace(".", " "))), {})
    return with_role(Identity(role, _wavelength(text), date, _sensor_band(undated)), sensor)


def date_in(text: str) -> str:
    """The first date in a name or a time stamp, in ISO form; '' if there is none."""
    text = _plain(text).replace(".", " ")
    for year, _, month, day in re.findall(_DATE, text):
        try:
            return datetime.date(int(year), int(month), int(day)).isoformat()
        except ValueError:
            continue
    found = re.search(_DAY_OF_YEAR, text)
    if found and 1 <= int(found[2]) <= 366:
        return (datetime.date(int(found[1]), 1, 1) + datetime.timedelta(int(found[2]) - 1)).isoformat()
    return ""


def without_date(name: str) -> str:
    """A name's words in lower case, without its dates."""
    text = re.sub(r"\.(?!\d\b|\d+ ?[nuμm])", " ", _plain(name))  # a point is kept in '1.6' and '0.66 um'
    for pattern in (_DATE, _DAY_OF_YEAR):
        text = re.sub(pattern, " ", text)
    return " ".join(text.split())


def _plain(name: str) -> str:
    return re.sub(r"(?:[^\w.]|_)+", " ", name.casefold()).strip()


def _words(text: str) -> str:
    for pattern in (_WAVELENGTH, _NUMBER, _FILLER):
        text = re.sub(pattern, " ", text)
    return " ".join(text.split())


def _role_of(text: str) -> str:
    words = _words(text)
    return next((role for role, (_, pattern) in SPECTRAL_ROLES.items() if re.fullmatch(pattern, words)), "")


@lru_cache(maxsize=4096)
def _sensor_band(text: str) -> str:
    """A bare 'Band 4' tells only a place in a file, and so does 'band 4 (460 nm)'."""
    found = re.search(_NUMBER, text)
    if not found or re.fullmatch(rf"band ?\d+( {_WAVELENGTH})?", text):
        return ""
    rest = _words(text[found.end() :])
    return "" if rest and not _role_of(rest) else f"B{found[1].upper()}"


def _wavelength(text: str) -> float | None:
    found = re.search(_WAVELENGTH, text)
    if not found or _words(text[found.end() :]):
        return None
    return round(float(found[1]) * (1 if found[2].startswith("n") else 1000), 6)


def _numbers(text: str) -> tuple[float, ...]:
    return tuple(map(float, re.findall(r"-?\d+\.?\d*(?:e[-+]?\d+)?", text.lower())))
