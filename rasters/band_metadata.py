"""What a file says of each band: its type, nodata, scale and identity, in the conventions of GDAL, ENVI and NetCDF."""

from __future__ import annotations

import datetime
import html
import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath

import numpy as np
from osgeo import gdal

from ..core.band_identity import Identity, date_in, from_name, identify
from ..core.credentials import without_credentials
from ..core.legend import as_number
from .gdal_calls import decoded, numpy_type

Ranges = tuple[tuple[float, float], ...]
BASELINE_KEY = "PROCESSING_BASELINE"
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}
_MAX_MICROMETRES = 100  # a wavelength without units that is below this cannot be in nanometres


@dataclass(frozen=True)
class Band:
    """One band of a raster file."""

    number: int  # from 1
    name: str
    dtype: np.dtype
    nodata: Ranges  # of stored values, ends included
    scale: float
    offset: float
    mask: int  # the number of the band whose GDAL mask applies; 0 for none
    identity: Identity = field(default_factory=Identity)
    is_bad: bool = False  # whether the file flags it so, as ENVI's bad band list does
    is_tagged_alpha: bool = False
    file: str = ""  # that holds this band alone: the raster itself, or a virtual raster's source
    items: Mapping[str, str] = field(default_factory=dict, compare=False)  # its GDAL metadata, with upper-case keys

    @property
    def metadata(self) -> dict[str, str]:
        """What a copy of the band should say of itself."""
        return self.identity.to_metadata() | ({"BBL": "0"} if self.is_bad else {})


def describe_bands(dataset: gdal.Dataset, path: str, nodata: Mapping[int, Ranges]) -> list[Band]:
    """Every band of the raster at `path`. `nodata`, by band number, replaces what the file says."""
    shared = _items(dataset)
    header = _items(dataset, "ENVI")
    flags = re.findall(r"[\d.]+", header.get("BBL", ""))
    bands = [_describe(dataset.GetRasterBand(index + 1), shared, nodata) for index in range(dataset.RasterCount)]
    if len(flags) == len(bands):
        bands = [replace(band, is_bad=as_number(flag) == 0) for band, flag in zip(bands, flags)]
    identities = identify([band.name for band in bands], [band.identity for band in bands])
    of_header = Identity(date=date_in(header.get("ACQUISITION_TIME", "")))
    described = []
    for band, identity, file in zip(bands, identities, _band_files(dataset, path)):
        # A derived band's file may be named after the bands that it came from.
        of_file = _file_identity(PurePath(file)) if file and not identity.recipe else Identity()
        if not file and identity.sensor_band:  # a scene's name tells what its B4 is
            of_file = Identity(from_name(f"{PurePath(path).stem} {identity.sensor_band}").role)
        described.append(replace(band, file=file, identity=identity.completed_by(of_header).completed_by(of_file)))
    return described


def _band_files(dataset: gdal.Dataset, path: str) -> list[str]:
    """For each band, the file that holds it alone and unchanged; '' if there is none."""
    files = [""] * dataset.RasterCount
    is_virtual = dataset.GetDriver().ShortName == "VRT"
    sections = decoded(dataset.GetMetadata("xml:VRT")[0]).split("<VRTRasterBand")[1:] if is_virtual else []
    for section in sections:
        number = re.match(r'[^>]* band="(\d+)"', section)
        found = re.search(r'<SourceFilename relativeToVRT="(\d)"[^>]*>(?!&lt;)([^<]*)<', section)
        if number and found and "<ScaleRatio>" not in section:
            folder = os.path.dirname(path) if found[1] == "1" else ""
            files[int(number[1]) - 1] = without_credentials(os.path.join(folder, html.unescape(found[2])))
    if dataset.RasterCount == 1:
        return [files[0] or path]
    counts = Counter(files)
    return [file if counts[file] == 1 else "" for file in files]


def _file_identity(path: PurePath) -> Identity:
    """From a band file's name. One that is called only B04 takes its sensor and its date from its folder's name."""
    own = from_name(path.stem)
    if not own.is_spectral:
        return own
    in_folder = from_name(f"{path.parent.name} {path.stem}")
    return own.completed_by(Identity(in_folder.role if in_folder.band == own.band else "", date=in_folder.date))


def _items(source: gdal.Dataset | gdal.Band, domain: str = "") -> dict[str, str]:
    return {decoded(key).upper(): decoded(text) for key, text in (source.GetMetadata(domain) or {}).items()}


def _describe(band: gdal.Band, shared: Mapping[str, str], nodata: Mapping[int, Ranges]) -> Band:
    dtype = numpy_type(band)
    declared = band.GetNoDataValue()
    flags = band.GetMaskFlags()
    ranges = nodata.get(band.GetBand(), () if declared is None else ((declared, declared),))
    if dtype == np.uint8 and band.GetMetadata("IMAGE_STRUCTURE").get("PIXELTYPE") == "SIGNEDBYTE":
        # Before 3.7 GDAL reads such bytes as unsigned, so CORINE's nodata of -128 is stored as 128.
        ranges = tuple((low + 256, high + 256) if high < 0 else (low, high) for low, high in ranges)
    # Masks that GDAL derives from nodata or alpha are worked out here instead, from values already read.
    own_mask = flags in (0, gdal.GMF_PER_DATASET, gdal.GMF_PER_DATASET | gdal.GMF_NODATA)
    mask = 0
    if own_mask:
        mask = 1 if flags & gdal.GMF_PER_DATASET else band.GetBand()
    items = _items(band, "IMAGERY") | _items(band)
    if "BANDNAME" in items and BASELINE_KEY in shared:  # as GDAL reads a Sentinel-2 product, and copies it
        items[BASELINE_KEY] = shared[BASELINE_KEY]
    return Band(
        band.GetBand(),
        decoded(band.GetDescription()).strip(),
        dtype,
        tuple((_as_stored(low, dtype), _as_stored(high, dtype)) for low, high in ranges),
        band.GetScale() or 1,
        band.GetOffset() or 0,
        mask,
        _declared_identity(items, shared),
        as_number(items.get("BBL", "1")) == 0,
        band.GetBand() > 1 and band.GetColorInterpretation() == gdal.GCI_AlphaBand,
        items=items,
    )


def _declared_identity(items: Mapping[str, str], shared: Mapping[str, str]) -> Identity:
    """From a band's metadata `items`, and those that the whole file shares."""
    own = Identity.from_metadata(items)
    wavelength = own.wavelength or as_number(items.get("CENTRAL_WAVELENGTH_UM", ""))
    units = items.get("WAVELENGTH_UNITS", "nm").lower()
    if not re.match(r"n|u|μ|µ|mic", units):  # ENVI also has wavenumbers, frequencies and plain indices
        wavelength = None
    elif wavelength and wavelength < _MAX_MICROMETRES:
        wavelength = round(wavelength * 1000, 6)
    label = own.band or items.get("BANDNAME") or items.get("NETCDF_VARNAME", "")
    if re.fullmatch(r"Band\d+", label):  # what GDAL calls a variable that had no name
        label = ""
    own = replace(own, wavelength=wavelength, date=own.date or _netcdf_date(items, shared), band=label)
    return own.completed_by(from_name(label)).completed_by(
        Identity.from_metadata({"ROLE": items.get("COMMON_NAME", "")})
    )


def _netcdf_date(items: Mapping[str, str], shared: Mapping[str, str]) -> str:
    """The date of one step on a time axis, whose units are such as 'days since 2020-01-01'."""
    for key, text in items.items():
        units = shared.get(f"{key.removeprefix('NETCDF_DIM_')}#UNITS", "")
        found = re.match(r"(second|minute|hour|day)s? since (\d+)-(\d+)-(\d+)", units)
        steps = as_number(text)
        if found and steps is not None:
            try:
                start = datetime.date(*map(int, found.groups()[1:]))
                return (start + datetime.timedelta(seconds=steps * _SECONDS[found[1]])).isoformat()
            except (OverflowError, ValueError):
                return ""
    return ""


def _as_stored(value: float, dtype: np.dtype) -> float:
    """So that comparing it with pixels is exact and stays in their type."""
    if dtype.kind == "f":
        largest = float(np.finfo(dtype).max)
        return float(dtype.type(np.clip(value, -largest, largest)))
    return int(value) if float(value).is_integer() else value
