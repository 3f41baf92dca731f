"""Training and classifying on arrays, with the same checks as on files. It needs no GDAL."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core.bands import Bands
from ...core.classify.applicability import require_choice
from ...core.classify.classifier import Classifier, memberships
from ...core.classify.decision_rules import build_rule
from ...core.errors import CovermapError, listed
from ...core.legend import Legend, as_code
from ...core.moments import by_group
from ...core.monitor import Monitor
from ...core.numeric.arrays import chunk_length, chunks
from ...core.signatures import Signature, Signatures
from ...core.validity import require_coverage
from ...core.validity.arrays import bands_with_data, valid_in_each_band
from ..definitions.shared.decision_rules import rule_parameters
from ..definitions.shared.images import pixel_selection
from ..definitions.shared.stored import mismatch_override
from ..running.values import Values
from .mismatch import require_fit
from .rule_input import read_rule

_SAMPLE_PIXELS = 5000  # to judge whether the signatures suit an image


def train(
    image: np.ndarray, labels: np.ndarray, names: Mapping[int, str], unlabelled: int, zero_is_fill: bool
) -> Signatures:
    """Signatures from an image, (bands, ...), and its pixels' class codes, (...)."""
    pixels, each_valid = _pixels(image, zero_is_fill)
    used = bands_with_data(pixels, each_valid)
    bands = Bands.unnamed(len(pixels)).select(used)
    if len(used) < len(pixels):
        Monitor().info(f"Leaving out empty bands, which leaves {listed(bands.numbers, 20)}.")
        pixels = pixels[used]
        each_valid = each_valid[used]
    valid = each_valid.all(axis=0)
    if np.shape(labels) != np.shape(image)[1:]:
        raise CovermapError(f"The labels have shape {np.shape(labels)}, and the image's pixels {np.shape(image)[1:]}.")
    codes = np.ma.filled(labels, unlabelled).ravel()
    labelled = valid & (codes != unlabelled)
    if not labelled.any() or any(as_code(code) is None for code in np.unique(codes[labelled])):
        raise CovermapError("The labels must be whole numbers from 0 to 65533, with at least one on a valid pixel.")
    groups = by_group(pixels[:, labelled], codes[labelled].astype(np.int64))
    legend = Legend.from_names({code: names.get(code, str(code)) for code in groups})
    members = tuple(Signature(code, "", moments) for code, moments in groups.items())
    return Signatures(legend, bands, members)


def classify(image: np.ndarray, signatures: Signatures, given: Mapping[str, Any]) -> np.ndarray:
    """Each pixel's value in a class map, (...). `given` holds the decision rule's parameters by name."""
    classifier, pixels, valid = _prepare(image, signatures, given)
    require_choice(classifier)
    legend = signatures.legend
    codes = np.full(valid.shape, legend.nodata, legend.values.dtype)
    codes[valid] = legend.values[classifier.predict(pixels if valid.all() else pixels[:, valid])]
    return codes.reshape(np.shape(image)[1:])


def class_memberships(image: np.ndarray, signatures: Signatures, given: Mapping[str, Any]) -> np.ndarray:
    """Each pixel's membership in each class, (classes, ...); NaN for nodata."""
    classifier, pixels, valid = _prepare(image, signatures, given)
    shares = np.full((len(signatures.legend), len(valid)), np.nan)
    places = np.flatnonzero(valid)
    for chunk in chunks(len(places), chunk_length(len(shares))):
        shares[:, places[chunk]] = memberships(classifier.decision_function(pixels[:, places[chunk]]))
    return shares.reshape(len(shares), *np.shape(image)[1:])


def _prepare(
    image: np.ndarray, signatures: Signatures, given: Mapping[str, Any]
) -> tuple[Classifier, np.ndarray, np.ndarray]:
    """The classifier, the pixels (bands, n), and which of them are valid."""
    fill = [parameter for parameter in pixel_selection() if parameter.name in ("ZERO_IS_FILL", "ALLOW_GAPS")]
    values = Values([*rule_parameters(), *fill, *mismatch_override()], given, spell=str.lower)
    bands = signatures.bands
    if np.ndim(image) < 2 or len(image) not in (len(bands), bands.total):
        raise CovermapError(f"The image has shape {np.shape(image)}; its first axis must be the {len(bands)} bands.")
    pixels, each_valid = _pixels(image, values.flag("ZERO_IS_FILL"))
    if len(pixels) != len(bands):  # the training left some bands out
        used = np.subtract(bands.numbers, 1)
        pixels = pixels[used]
        each_valid = each_valid[used]
    valid = each_valid.all(axis=0)
    if not values.flag("ALLOW_GAPS") and not valid.all():
        require_coverage(each_valid, bands, "The image", f"Or set {values.label('ALLOW_GAPS')} to map what is left.")
    places = np.flatnonzero(valid)
    classifier = build_rule(signatures, read_rule(values), Monitor())
    sample = pixels[:, places[:: len(places) // _SAMPLE_PIXELS + 1]]
    require_fit(values, [sample], signatures, classifier, Monitor())
    return classifier, pixels, valid


def _pixels(image: np.ndarray, zero_is_fill: bool) -> tuple[np.ndarray, np.ndarray]:
    """The pixels, and which of their values are valid. Both are (bands, n)."""
    values = np.asarray(np.ma.getdata(image))
    if values.ndim < 2:
        raise CovermapError(f"The image has shape {values.shape}; its first axis must be the bands.")
    pixels = values.reshape(len(values), -1)
    return pixels, valid_in_each_band(image, zero_is_fill).reshape(pixels.shape)
