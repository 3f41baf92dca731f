"""Covermap from Python, without QGIS. The functions on arrays need NumPy and SciPy; those on files also need GDAL.

Progress notes and warnings go to the logger named 'covermap'.
"""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from .core import limits
from .core.bands import Bands
from .core.classify.classifier import Classifier
from .core.classify.classifier import memberships as _memberships
from .core.classify.decision_rules import build_rule
from .core.classify.options import Overlap, Priors, Rule, RuleOptions
from .core.errors import CovermapError, listed
from .core.legend import Legend, as_code
from .core.moments import by_group
from .core.monitor import Monitor
from .core.numeric.arrays import chunk_length, chunks
from .core.signatures import Signature, Signatures

__all__ = [
    *("CovermapError", "Overlap", "Priors", "Rule", "Signatures"),
    *("classify", "classify_file", "memberships", "train", "train_from_files"),
]
_RANGES = {"reject_probability": 1, "max_distance": limits.HUGE, "max_angle": 180, "box_deviations": limits.HUGE}


def train(
    image: np.ndarray, labels: np.ndarray, names: Mapping[int, str] | None = None, unlabelled: int = 0
) -> Signatures:
    """Signatures from an image, (bands, ...), and its pixels' class codes, (...). NaN or masked ones are left out."""
    pixels, valid = _pixels(image)
    if np.shape(labels) != np.shape(image)[1:]:
        raise CovermapError(f"The labels have shape {np.shape(labels)}, and the image's pixels {np.shape(image)[1:]}.")
    codes = np.ma.filled(labels, unlabelled).ravel()
    labelled = valid & (codes != unlabelled)
    if not labelled.any() or any(as_code(code) is None for code in np.unique(codes[labelled])):
        raise CovermapError("The labels must be whole numbers from 0 to 65533, with at least one on a valid pixel.")
    groups = by_group(pixels[:, labelled], codes[labelled].astype(np.int64))
    legend = Legend.from_names({code: (names or {}).get(code, str(code)) for code in groups})
    return Signatures(
        legend, Bands.unnamed(len(pixels)), tuple(Signature(code, "", each) for code, each in groups.items())
    )


def classify(image: np.ndarray, signatures: Signatures, **options: Any) -> np.ndarray:
    """The class code of each pixel, or the legend's `unclassified` or `nodata`. Options are those of `RuleOptions`."""
    (pixels, valid), classifier = _pixels(image, signatures), _classifier(signatures, options)
    codes = np.full(valid.shape, signatures.legend.nodata, signatures.legend.values.dtype)
    codes[valid] = signatures.legend.values[classifier.predict(pixels if valid.all() else pixels[:, valid])]
    return codes.reshape(np.shape(image)[1:])


def memberships(image: np.ndarray, signatures: Signatures, **options: Any) -> np.ndarray:
    """(classes, ...): each pixel's share in each class, in order of code; NaN where the pixel is not valid."""
    (pixels, valid), classifier = _pixels(image, signatures), _classifier(signatures, options)
    shares, places = np.full((len(signatures.legend), len(valid)), np.nan), np.flatnonzero(valid)
    for span in chunks(len(places), chunk_length(len(shares))):
        shares[:, places[span]] = _memberships(classifier.decision_function(pixels[:, places[span]]))
    return shares.reshape(len(shares), *np.shape(image)[1:])


def train_from_files(
    image: str | Path, training: str | Path, class_field: str, name_field: str | None = None, layer: str | None = None
) -> Signatures:
    """Signatures from a raster file and a file of polygons or points in any CRS."""
    from .rasters.blocks.engine import Engine
    from .rasters.image import Image
    from .rasters.training import FeatureTraining
    from .rasters.vectors.feature_files import read_features
    from .workflows.train.extraction import extract_signatures

    opened, engine = Image.open(image), Engine()
    features = read_features(str(training), layer, opened.grid, class_field, name_field)
    return extract_signatures(opened, FeatureTraining(features, opened.grid, engine.monitor), engine)


def classify_file(
    image: str | Path,
    signatures: Signatures,
    output: str | Path,
    executor: Executor | None = None,
    workers: int | None = None,
    **options: Any,
) -> None:
    """Write a class map, in memory that does not grow with the image.

    Blocks run on threads, or on `executor`, such as a Dask client's `get_executor()`. `workers` is how many at once.
    """
    from .rasters.blocks.engine import Engine
    from .rasters.image import Image
    from .rasters.staging import Staging
    from .workflows.classify.mapping import MapOutputs, classify_image, require_choice
    from .workflows.train.extraction import match_signatures

    engine = Engine(executor=executor)
    opened, signatures = match_signatures(Image.open(image), signatures, engine.monitor)
    classifier = _classifier(signatures, options)
    require_choice(classifier)
    with Staging() as staging:
        staging.protect(opened.files)
        classify_image(
            opened, classifier, MapOutputs(staging.stage(output)), replace(engine, workers=workers or engine.workers)
        )


def _classifier(signatures: Signatures, options: Mapping[str, Any]) -> Classifier:
    known = [field.name for field in fields(RuleOptions)]
    if unknown := [name for name in options if name not in known]:
        raise CovermapError(f"There is no option '{unknown[0]}'. The options are: {listed(known, 20)}.")
    for name, most in _RANGES.items():
        if options.get(name) is not None and not 0 <= options[name] < most:
            raise CovermapError(f"'{name}' must be 0 or more and below {most:g}, not {options[name]!r}.")
    if options.get("prior_table") and options.get("priors") is not Priors.TABLE:
        raise CovermapError("There is a 'prior_table', so set priors=Priors.TABLE to use it.")
    for name, kind in (("rule", Rule), ("priors", Priors), ("overlap", Overlap)):
        if name in options and not isinstance(options[name], kind):
            raise CovermapError(f"'{name}' must be one of {listed(kind)}, not {options[name]!r}.")
    return build_rule(signatures, RuleOptions(**options), Monitor())


def _pixels(image: np.ndarray, signatures: Signatures | None = None) -> tuple[np.ndarray, np.ndarray]:
    """(bands, n), and which pixels are valid."""
    values = np.asarray(np.ma.getdata(image))
    if values.ndim < 2 or (signatures is not None and len(values) != len(signatures.bands)):
        bands = f"{len(signatures.bands)} bands" if signatures else "bands"
        raise CovermapError(f"The image has shape {values.shape}; its first axis must be the {bands}.")
    pixels = values.reshape(len(values), -1)
    sound = np.isfinite(pixels) if pixels.itemsize < 4 else (pixels > -limits.HUGE) & (pixels < limits.HUGE)
    return pixels, (sound & ~np.ma.getmaskarray(image).reshape(pixels.shape)).all(axis=0)
