"""Checking that a stored classifier suits an image."""

from __future__ import annotations

from ...core.bands import match_bands
from ...core.classify.classifier import Classifier
from ...core.classify.decision_rules import build_rule
from ...core.classify.models.model import Model
from ...core.classify.options import RuleOptions
from ...core.monitor import Monitor
from ...core.signatures import Signatures
from ...rasters.image import Image
from ...rasters.patches import sample_patches
from ..running.job import Job
from .mismatch import require_fit

_PATCH_PIXELS = 600  # of each patch, at most: neighbours say much the same


def match_model(job: Job, model: Model) -> Image:
    """The job's image with the model's bands, in their order."""
    image = job.image()
    image = image.select(match_bands(model.training.bands, image.bands, job.monitor))
    _require_image_fit(job, image, model.training, model.classifier)
    return image


def match_rule(job: Job, signatures: Signatures, options: RuleOptions) -> tuple[Image, Model]:
    """The job's image, and a decision rule for it from stored signatures."""
    image, signatures = _share_bands(job.image(), signatures, job.monitor)
    classifier = build_rule(signatures, options, job.monitor)
    _require_image_fit(job, image, signatures, classifier)
    return image, Model(classifier, signatures)


def match_signatures(job: Job, image: Image, signatures: Signatures) -> tuple[Image, Signatures]:
    """An image and stored signatures with the same bands in the same order."""
    image, signatures = _share_bands(image, signatures, job.monitor)
    _require_image_fit(job, image, signatures, None)
    return image, signatures


def _share_bands(image: Image, signatures: Signatures, monitor: Monitor) -> tuple[Image, Signatures]:
    """Where the user chose some of the image's bands, or some are unusable, the signatures are cut to the rest."""
    signatures = _without_blank_bands(image, signatures, monitor)
    offered = image.bands
    is_narrowed = len(image.used) < min(len(signatures.bands), len(image.all_bands))
    has_all = not offered.is_chosen and any(signatures.bands.locate(other) for other in offered.alternatives)
    subset = offered.locate(signatures.bands) if is_narrowed and not has_all else None
    if subset is not None:
        signatures = signatures.select(subset)
    return image.select(match_bands(signatures.bands, offered, monitor)), signatures


def _without_blank_bands(image: Image, signatures: Signatures, monitor: Monitor) -> Signatures:
    """The signatures, less any bands that are nodata throughout the image."""
    if not image.blank:
        return signatures
    whole = image.select([band.number for band in image.all_bands]).bands
    places = signatures.bands.locate(whole) or []
    kept = [index for index, place in enumerate(places) if whole.numbers[place] not in image.blank]
    if not 0 < len(kept) < len(places):
        return signatures
    monitor.info(f"Classifying with the {len(kept)} of the signatures' {len(places)} bands that are not empty here.")
    return signatures.select(kept)


def _require_image_fit(job: Job, image: Image, training: Signatures, classifier: Classifier | None) -> None:
    patches = (block.pixels() for block in sample_patches(image, job.monitor))
    samples = (pixels[:, :: pixels.shape[1] // _PATCH_PIXELS + 1] for pixels in patches)
    require_fit(job, samples, training, classifier, job.monitor)
