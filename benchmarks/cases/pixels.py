"""What the checks for fill, empty bands and gaps cost on a large clean image."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import Callable

import headless

from harness import Probe, Scene


def processor_seconds(work: Callable[[], object]) -> float:
    """The minimum of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def cost_of_checks() -> str:
    """With nodata left undeclared, so that every kind of fill is watched for."""
    headless.import_checkout()
    from covermap.core.monitor import SILENT
    from covermap.rasters.blocks.engine import Engine
    from covermap.rasters.image import Image
    from covermap.rasters.screening import gap_sample, unfit_bands

    path = Scene("default").image
    undeclared = dict.fromkeys(Image.open(path, fill=False).bands.numbers, ())

    def screen() -> Image:
        image = Image.open(path, nodata=undeclared)
        unfit_bands(image, SILENT)
        gap_sample(image)
        return image

    def read(image: Image) -> None:
        for window in Engine().windows(image):
            image.read(window)

    image = screen()
    first = processor_seconds(screen)
    checked = processor_seconds(lambda: read(image))
    plain = processor_seconds(lambda: read(replace(image, zero_is_fill=False)))
    return f"first look {first:.3f} s; reading {checked:.3f} s with the tests for fill, and {plain:.3f} s without"


CASES = [Probe("pixel checks", cost_of_checks)]
