"""How often the panel flags a new training area, when its class is right and when it is not.

    python benchmarks/look_alikes.py

Three areas of each class are grown from the public data's labelled features. One more is then added from another
feature, once under its own class and once under another. It needs ../shared/data.
"""

from __future__ import annotations

import sys
from collections import defaultdict
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "scripts"))

import headless
import numpy as np
from osgeo import ogr

headless.import_checkout()

from covermap.core.monitor import SILENT  # noqa: E402
from covermap.rasters.image import Image  # noqa: E402
from covermap.rasters.training import LabelledFeature  # noqa: E402
from covermap.rasters.vectors.feature_files import read_features  # noqa: E402
from covermap.workflows.interactive.classes import with_labels  # noqa: E402
from covermap.workflows.interactive.clicks import inspect  # noqa: E402
from covermap.workflows.interactive.live_training import LiveTraining  # noqa: E402
from covermap.workflows.train.inputs import labelled_features  # noqa: E402

SETS = {
    "amazon_sentinel2": ("sen2.tif", "training.gpkg", "class"),
    "amazon_landsat5": ("lsat_stack.tif", "training.gpkg", "class"),
    **dict.fromkeys(("gewata_landsat", "leipzig_s2", "slovenia_s2_3dates"), ("image.tif", "labels.gpkg", "code")),
}
TRIALS = 100
AREAS = 3


def grown_by_class(image: Image, path: Path, field: str) -> dict[object, list[LabelledFeature]]:
    """A region from inside each labelled feature, for the classes that have enough of them."""
    regions: dict[object, list[LabelledFeature]] = defaultdict(list)
    for feature in labelled_features(read_features(str(path), SILENT), image.grid, SILENT, field):
        seed = bytes(ogr.CreateGeometryFromWkb(feature.wkb).PointOnSurface().ExportToWkb())
        if len(regions[feature.label]) < 30 and (spot := inspect(image, seed, 100)) is not None:
            regions[feature.label].append(LabelledFeature(feature.id, spot.wkb, feature.label))
    return {label: found for label, found in regions.items() if len(found) > AREAS}


def flagged_shares(image: Image, regions: dict[object, list[LabelledFeature]]) -> np.ndarray:
    """The shares of right and of wrong areas that are flagged."""
    rng = np.random.default_rng(0)
    labels = list(regions)
    classes = with_labels([], labels)
    live = LiveTraining(image)
    flagged = np.zeros(2)
    for _ in range(TRIALS):
        dealt = [[found[place] for place in rng.permutation(len(found))] for found in regions.values()]
        before = [region for found in dealt for region in found[:AREAS]]
        right, wrong = rng.choice(len(labels), 2, replace=False)
        for case, index in enumerate((right, wrong)):
            live.update(classes, before, SILENT)
            added = LabelledFeature(0, dealt[right][AREAS].wkb, labels[index])
            flagged[case] += live.update(classes, [*before, added], SILENT).look_alike is not None
    return flagged / TRIALS


def main() -> None:
    """Print a line for each data set."""
    for name, (image_file, labels, field) in SETS.items():
        folder = headless.SHARED / "data" / name
        image = Image.open(folder / image_file)
        right, wrong = flagged_shares(image, grown_by_class(image, folder / labels, field))
        print(f"{name}: {wrong:.0%} of slips and {right:.0%} of right areas are flagged")


if __name__ == "__main__":
    main()
