"""Applying any classifier to an image: the class map, and the outputs that come from its scores."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.arrays import chunk_length, look_up, spans
from ..core.classifier import Classifier, confidence, memberships, runner_up
from ..core.errors import CovermapError
from .engine import Engine
from .grid import TILE, Window
from .image import Block, Image
from .writer import Target


@dataclass(frozen=True)
class MapOutputs:
    classes: Path
    confidence: Path | None = None
    membership: Path | None = None
    runner_up: Path | None = None

    def targets(self, classifier: Classifier) -> dict[str, Target]:
        legend = classifier.legend
        targets = {"classes": Target.class_map(self.classes, legend)}
        if self.confidence:
            targets["confidence"] = Target.measurements(self.confidence, ["Confidence"])
        if self.membership:
            targets["membership"] = Target.memberships(self.membership, legend)
        if self.runner_up:
            targets["runner_up"] = Target.class_map(self.runner_up, legend)
        return targets


def classify_image(image: Image, classifier: Classifier, outputs: MapOutputs, engine: Engine) -> None:
    legend, targets = classifier.legend, outputs.targets(classifier)
    values = legend.values

    def classify(block: Block) -> list[np.ndarray]:
        pixels = block.pixels()
        labels = classifier.labels(pixels)
        results = {"classes": look_up(values, labels)}
        for kind in list(targets)[1:]:
            results[kind] = np.empty((len(targets[kind].names), len(labels)), targets[kind].dtype)
        for span in spans(len(labels) if len(targets) > 1 else 0, chunk_length(4 * len(legend))):
            scores = classifier.scores(pixels[:, span])
            shares = memberships(scores) if outputs.confidence or outputs.membership else scores
            if outputs.confidence:
                results["confidence"][:, span] = confidence(shares, labels[span])
            if outputs.membership:
                results["membership"][:, span] = shares
            if outputs.runner_up:
                results["runner_up"][:, span] = values[runner_up(scores, labels[span])]
        return [block.spread(results[kind], target.nodata or 0) for kind, target in targets.items()]

    engine.transform(image, classify, list(targets.values()))


def require_choice(classifier: Classifier) -> None:
    if len(classifier.legend) == 1 and not classifier.rejects:
        raise CovermapError(
            f"There is one class only, {classifier.legend[0]}, so every pixel would get it. Add another class, or set "
            "a threshold to map this class against everything else."
        )


def require_same_units(image: Image, trained: np.ndarray) -> None:
    """Refuse an image whose values are of another order than the class means: reflectance against raw numbers."""
    block = image.read(Window(image.grid.rows // 2, image.grid.columns // 2, 0, 0).grown(TILE // 4))
    if block.valid.any():
        sizes, expected = np.abs(block.pixels().astype(np.float64)).mean(axis=1), np.abs(trained)
        too_large, too_small = sizes > 50 * expected.max(axis=0), 1000 * sizes < expected.mean(axis=0)
        if (too_large | (too_small & (sizes > 0))).mean() > 0.5:
            raise CovermapError(
                f"The image's values are around {np.median(sizes):.3g} and the training's around "
                f"{np.median(expected):.3g}, so their units differ. Rescale the image, or train on it."
            )
