"""Applying any classifier to an image: the class map, and the outputs that come from its scores."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.classify.applicability import require_choice
from ...core.classify.classifier import Classifier, SpatialClassifier, confidence, memberships, runner_up
from ...core.classify.context import HALO, MarkovRandomField
from ...core.monitor import Monitor
from ...core.numeric.arrays import argmax, chunk_length, chunks, look_up
from ...core.signatures import Signatures
from ...rasters.blocks.engine import Engine
from ...rasters.blocks.pieces import in_subblocks
from ...rasters.grid import TILE
from ...rasters.image import Block, Image
from ...rasters.patches import roughness, sample_patches
from ...rasters.writer import Target
from ..definitions.shared.mapping import SpatialContext
from ..running.job import Job
from .novelty import NoveltyOutput

_CONTEXT_SCORES = 1 << 21  # about how many scores the context holds at once
_SPATIAL_VALUES = 1 << 23  # about how many features and scores a spatial classifier holds at once
_OTHER_PLANES = 32  # of those, how many for each pixel are neither bands nor scores


@dataclass(frozen=True)
class MapOutputs:
    """Where to write the class map, and the soft outputs that are wanted."""

    classes: Path
    confidence: Path | None = None
    membership: Path | None = None
    runner_up: Path | None = None

    def targets(self, classifier: Classifier) -> dict[str, Target]:
        """The rasters to write, by name. The class map is the first."""
        legend = classifier.legend
        targets = {"classes": Target.class_map(self.classes, legend)}
        if self.confidence:
            targets["confidence"] = Target.measurements(self.confidence, ["Confidence"])
        if self.membership:
            targets["membership"] = Target.memberships(self.membership, legend)
        if self.runner_up:
            targets["runner_up"] = Target.class_map(self.runner_up, legend)
        return targets


class MapMaker:
    """The last step of every pixel classifier. Make it first, so that a bad output is refused before the training."""

    def __init__(self, job: Job) -> None:
        soft_outputs = [job.optional_raster_output(name) for name in ("CONFIDENCE", "MEMBERSHIP", "RUNNER_UP")]
        self._outputs = MapOutputs(job.raster_output(), *soft_outputs)
        self._novelty = NoveltyOutput(job)
        has_context = job.defines("CONTEXT") and job.choice("CONTEXT", SpatialContext) is SpatialContext.ON
        self._context = job.number("CONTEXT_STRENGTH") if has_context else None

    def make(self, image: Image, classifier: Classifier, engine: Engine, training: Signatures | None = None) -> None:
        """Write the class map and the other outputs that were asked for. NOVELTY needs the `training` signatures."""
        require_choice(classifier)
        split = 0.8 if self._novelty.is_wanted else 1
        classify_image(image, classifier, self._outputs, engine.part(0, split), self._context)
        if training:
            self._novelty.write(image, training, engine.part(split, 1))


def classify_image(
    image: Image, classifier: Classifier, outputs: MapOutputs, engine: Engine, context: float | None = None
) -> None:
    """Write the outputs. `context` is the strength of the spatial context, which a spatial classifier does not need."""
    legend = classifier.legend
    targets = outputs.targets(classifier)
    values = legend.values
    if context and isinstance(classifier, SpatialClassifier):
        engine.monitor.info("This model has spatial context of its own, so no more is added.")
        context = None
    field = _fit_context(image, classifier, context, engine.monitor) if context else None

    def classify(block: Block) -> list[np.ndarray]:
        known = None
        if isinstance(classifier, SpatialClassifier):
            labels, known = _with_neighbours(block, classifier)
        elif field:
            labels, known = _in_context(block, classifier, field)
        else:
            pixels = block.pixels()
            labels = classifier.predict(pixels)
        results = {"classes": look_up(values, labels)}
        for kind in list(targets)[1:]:
            results[kind] = np.empty((len(targets[kind].names), len(labels)), targets[kind].dtype)
        for span in chunks(len(labels) if len(targets) > 1 else 0, chunk_length(4 * len(legend))):
            scores = classifier.decision_function(pixels[:, span]) if known is None else known[:, span]
            shares = memberships(scores, np.float32) if outputs.confidence or outputs.membership else scores
            if outputs.confidence:
                results["confidence"][:, span] = confidence(shares, labels[span])
            if outputs.membership:
                results["membership"][:, span] = shares
            if outputs.runner_up:
                results["runner_up"][:, span] = values[runner_up(scores, labels[span])]
        return [block.spread(results[kind], target.nodata or 0) for kind, target in targets.items()]

    if isinstance(classifier, SpatialClassifier):
        planes = len(image.used) + 6 * len(legend) + _OTHER_PLANES
        side = next((side for side in (TILE, TILE // 2) if side * side * planes <= _SPATIAL_VALUES), TILE // 4)
        reach = classifier.reach
        engine.transform(image, in_subblocks(classify, reach, side), list(targets.values()), reach)
    elif field:
        side = int(np.clip(math.isqrt(_CONTEXT_SCORES // len(legend)), 64, TILE))
        engine.transform(image, in_subblocks(classify, HALO, side), list(targets.values()), HALO)
    else:
        engine.transform(image, classify, list(targets.values()))


def _fit_context(image: Image, classifier: Classifier, strength: float, monitor: Monitor) -> MarkovRandomField:
    blocks = list(sample_patches(image, monitor))
    totals = np.zeros(len(classifier.legend))
    for block in blocks:
        monitor.check()
        scores = classifier.decision_function(block.pixels()[:, ::7], np.float32)
        totals += memberships(np.maximum(scores, np.float32(-1e30))).sum(axis=1)
    return MarkovRandomField.from_scene(strength, totals / totals.sum(), roughness(blocks))


def _with_neighbours(block: Block, classifier: SpatialClassifier) -> tuple[np.ndarray, np.ndarray]:
    """The labels and scores of the block's valid pixels."""
    if not block.valid.any():
        return _no_pixels(classifier)
    scores = Block(classifier.score_block(block.values, block.valid), block.valid).pixels()
    return argmax(scores), scores


def _no_pixels(classifier: Classifier) -> tuple[np.ndarray, np.ndarray]:
    return np.empty(0, classifier.legend.index_type), np.empty((len(classifier.legend), 0), np.float32)


def _in_context(block: Block, classifier: Classifier, context: MarkovRandomField) -> tuple[np.ndarray, np.ndarray]:
    """The labels and scores of the block's valid pixels. Those that the classifier rejects stay unclassified."""
    classes = len(classifier.legend)
    pixels = block.pixels()
    count = pixels.shape[1]
    if not count:
        return _no_pixels(classifier)
    scores = classifier.decision_function(pixels, np.float32).astype(np.float32, copy=False)
    # Even with no threshold set, the spectral angle has no class for a pixel of zeros.
    may_reject = classifier.rejects or not (pixels[0].all() or pixels.any(axis=0).all())
    accepted = classifier.predict(pixels) < classes if may_reject else np.ones(count, bool)
    field = context.apply(block.spread(scores, 0), block.values, block.spread(accepted, False))
    scores = Block(field, block.valid).pixels()
    labels = argmax(scores)
    labels[~accepted] = classes
    return labels, scores
