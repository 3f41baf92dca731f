"""The output that marks the pixels that are unlike all the training data."""

from __future__ import annotations

import numpy as np

from ...core.classify.models.novelty import TrainingEllipsoids
from ...core.legend import Legend
from ...core.signatures import Signatures
from ...rasters.blocks.engine import Engine
from ...rasters.image import Block, Image
from ...rasters.writer import Target
from ..running.job import Job

_LEGEND = Legend.from_names({0: "Like the training data", 1: "Unlike the training data"}, {0: "#e8e8e8", 1: "#c2185b"})


class NoveltyOutput:
    """NOVELTY. Make it before the training, so that a bad destination is refused early."""

    def __init__(self, job: Job) -> None:
        path = job.optional_raster_output("NOVELTY")
        self._target = Target.class_map(path, _LEGEND) if path else None

    @property
    def is_wanted(self) -> bool:
        """Whether the output was asked for."""
        return self._target is not None

    def write(self, image: Image, training: Signatures, engine: Engine) -> None:
        """Write the output, if it was asked for. `training` has the image's bands."""
        if self._target is None:
            return
        ellipsoids = TrainingEllipsoids(training)

        def mark(block: Block) -> list[np.ndarray]:
            return [block.spread(ellipsoids.is_novel(block.pixels()).view(np.uint8), _LEGEND.nodata)]

        engine.transform(image, mark, [self._target])
