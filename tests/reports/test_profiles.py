"""Spectral profiles."""

from dataclasses import replace

import numpy as np

from covermap.core.bands import Bands
from covermap.reports.profiles import profile_chart
from support import signatures_of


def test_band_files_are_labelled_by_role_in_order_of_wavelength():
    names = tuple(f"T33SWV_20230601T100031_{band}_20m" for band in ("B04", "B11", "B02", "B8A"))
    signatures = signatures_of(np.random.default_rng(0).random((4, 20)), np.arange(20) % 2 + 1)
    svg = str(profile_chart(replace(signatures, bands=Bands((1, 2, 3, 4), names, 4))).svg())
    places = [svg.index(f">{role}<") for role in ("blue", "red", "nir08", "swir1")]
    assert places == sorted(places)
