"""How pure grown regions are, and how many labels suggested places save, on real labelled images.

    training_aids.py FOLDER

FOLDER has a subfolder for each set, with image.txt (the image's path) and the label rasters test0.tif and test1.tif.
"""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
from scipy import ndimage

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))
import headless
from real_sets import image_of, read

headless.import_checkout()

from covermap.core.classify.trees.forest import Forest, ForestOptions, fit_forest  # noqa: E402
from covermap.core.legend import Legend  # noqa: E402
from covermap.core.training.active_learning import margins, most_informative  # noqa: E402
from covermap.rasters.image import Image  # noqa: E402
from covermap.workflows.train.grow import grow_region  # noqa: E402

SEEDS = 100  # points to grow from
REPEATS = 5
POOL = 3000  # pixels to choose labels from; as many others test
ROUNDS = 10
BATCH = 10


def purity(image: Image, truth: np.ndarray) -> str:
    """The share of the regions' labelled pixels that have their point's class, and the regions' median size."""
    inner = (ndimage.minimum_filter(truth, 3) == ndimage.maximum_filter(truth, 3)) & (truth > 0)
    right = 0
    labelled = 0
    sizes = []
    for row, column in np.random.default_rng(1).permutation(np.argwhere(inner))[:SEEDS].tolist():
        if region := grow_region(image, row, column):
            labels = truth[region.rows, region.columns]
            right += np.count_nonzero(labels == truth[row, column])
            labelled += np.count_nonzero(labels)
            sizes.append(len(labels))
    return f"{100 * right / labelled:.1f} | {np.median(sizes):.0f}" if sizes else " | "


def accuracies(values: np.ndarray, truth: np.ndarray, seed: int) -> list[float]:
    """A forest's overall accuracy with 100 random, 200 random and 100 suggested labels, beyond two a class."""
    random = np.random.default_rng(seed)
    places = random.permutation(np.argwhere(truth > 0))[: 2 * POOL].T
    pixels = values[:, places[0], places[1]]
    codes, classes = np.unique(truth[places[0], places[1]], return_inverse=True)
    legend = Legend.from_names({int(code): str(code) for code in codes})
    pool, test = np.array_split(np.arange(len(classes)), 2)

    def fit(known: np.ndarray, extra: bool) -> Forest:
        return fit_forest(pixels[:, known], classes[known], legend, ForestOptions(extra=extra)).forest

    start = np.concatenate([pool[classes[pool] == index][:2] for index in range(len(legend))])
    others = random.permutation(np.setdiff1d(pool, start))
    suggested = start
    for _ in range(ROUNDS):
        left = np.setdiff1d(pool, suggested)
        margin = margins(fit(suggested, True).shares(pixels[:, left]))
        suggested = np.append(suggested, left[most_informative(margin, pixels[:, left], places[:, left], BATCH)])
    choices = [np.append(start, others[: ROUNDS * BATCH]), np.append(start, others[: 2 * ROUNDS * BATCH]), suggested]
    return [100 * np.mean(fit(known, False).predict(pixels[:, test]) == classes[test]) for known in choices]


def main(folder: Path) -> None:
    """Print a row for each set that has enough labelled pixels."""
    print("| Set | Purity, % | Median pixels | 100 random | 200 random | 100 suggested |\n|---|--:|--:|--:|--:|--:|")
    for own in sorted(folder.iterdir()):
        image = Image.open(image_of(own))
        block = image.read(image.grid.window)
        truth = np.max([read(own / f"test{turn}.tif") for turn in (0, 1)], axis=0) * block.valid
        if np.count_nonzero(truth) >= 600:
            means = np.mean([accuracies(block.values, truth, 10 + seed) for seed in range(REPEATS)], axis=0)
            print(
                f"| {own.name} | {purity(image, truth)} | {' | '.join(f'{mean:.1f}' for mean in means)} |", flush=True
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
