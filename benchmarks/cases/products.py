"""From a downloaded product to a map, and joining dates."""

from __future__ import annotations

import re
import tempfile
from functools import partial
from pathlib import Path

from product_files import cloudy_dates, zipped_safe
from scenes import Recipe
from timing import whole_process

from harness import SCENES, Case, Peer, Probe, Scene, script_peer

SIDES = (2000, 10980)  # of the generated products, in pixels; the second is a whole Sentinel-2 tile
SCENES.update({f"safe{side}": Recipe(side, seed=14) for side in SIDES})
SCENES.update({f"dates{side}": Recipe(side, bands=4, seed=15) for side in (1500, 3000)})


def from_zip(program: str) -> Peer:
    """One of the programs of peers/safe_to_map.py."""
    return script_peer("safe_to_map.py", lambda scene: [program, zipped_safe(scene), str(scene.folder)])


def zip_to_map(program: str, scene: Scene) -> str:
    """The time and memory of one run. The job is two algorithms, so it cannot be a `Case`."""
    with tempfile.TemporaryDirectory() as folder:
        _, printed = whole_process(from_zip(program)(scene, Path(folder)).arguments, folder)
    figures = dict(re.findall(r"(work seconds|processor seconds|peak megabytes): (\S+)", printed))
    return (
        f"{float(figures['work seconds']):.1f} s, with {figures['processor seconds']} s of processor time and "
        f"{figures['peak megabytes']} MB in the main process."
    )


CASES = [
    Case(
        "median composite",
        "composite",
        lambda scene: {"INPUTS": cloudy_dates(scene)},
        {"nanmedian": script_peer("numpy_median.py", cloudy_dates)},
        "dates1500",
        sweep=("dates1500", "dates3000"),
        headline=True,
    ),
    Case(
        "fill gaps",
        "fillgaps",
        lambda scene: {"INPUT": scene.made("series.vrt", "stack", INPUTS=cloudy_dates(scene)), "BANDS_PER_DATE": 4},
        scene="dates1500",
        sweep=("dates1500", "dates3000"),
    ),
    Case(
        "import scene",
        "importscene",
        lambda scene: {"INPUT": zipped_safe(scene)},
        {"decoding only": from_zip("decoding")},
        "safe2000",
        sweep=("safe2000",),
    ),
    *(
        Probe(f"zip to map, {side} pixels, {program}", partial(zip_to_map, program, Scene(f"safe{side}")))
        for side in SIDES
        for program in ("covermap", "decoding", "gdal", "remotior")
    ),
]
