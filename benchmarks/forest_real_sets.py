"""The random forest beside scikit-learn's on the real sets of ../shared/data: accuracy, and time from file to file.

Both have 100 trees, every core and the same training rasters. Each set is trained on one half of its labels and
tested on the other, and then the other way round. Accuracy is the mean over both turns and all seeds, and time is
the sum over the turns of the quickest run.
"""

from __future__ import annotations

import argparse
import logging
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))
import headless
import numpy as np
from osgeo import gdal
from peers.common import write_map
from real_sets import image_of, read, split_sets
from sklearn.ensemble import RandomForestClassifier

headless.import_checkout()
from covermap import api  # noqa: E402

MAX_PIXELS = 5000  # of each class: Covermap's default, which the script follows


def covermap_forest(image: str, training: str, output: str, seed: int) -> None:
    """Map an image with Covermap's defaults."""
    api.machinelearning(image, training_raster=training, output=output, seed=seed)


def scikit_learn_forest(image: str, training: str, output: str, seed: int) -> None:
    """Map an image as a script would."""
    dataset = gdal.Open(image)
    codes = gdal.Open(training).ReadAsArray().ravel()
    pixels = dataset.ReadAsArray().reshape(dataset.RasterCount, -1)
    random = np.random.default_rng(seed)
    classes = np.unique(codes[codes > 0])
    chosen = np.concatenate([random.permutation(np.flatnonzero(codes == code))[:MAX_PIXELS] for code in classes])
    model = RandomForestClassifier(100, n_jobs=-1, random_state=seed).fit(pixels[:, chosen].T, codes[chosen])
    write_map(dataset, model.predict, output)


def measure(folder: Path, seeds: int) -> np.ndarray:
    """(accuracy in percent, seconds) for Covermap and for scikit-learn, as (2, 2), on one set's splits."""
    image = image_of(folder)
    figures = np.empty((2, 2, seeds, 2))  # programs, turns, seeds, and the two figures
    for program, turn, seed in np.ndindex(2, 2, seeds):
        output = str(folder / f"map-{program}-{turn}-{seed}.tif")
        started = time.perf_counter()
        (covermap_forest, scikit_learn_forest)[program](image, str(folder / f"train{turn}.tif"), output, seed)
        seconds = time.perf_counter() - started
        truth = read(folder / f"test{turn}.tif")
        is_right = (read(output) == truth)[truth > 0]
        figures[program, turn, seed] = 100 * is_right.mean(), seconds
    return np.column_stack([figures[..., 0].mean(axis=(1, 2)), figures[..., 1].min(axis=2).sum(axis=1)])


def show(name: str, figures: np.ndarray) -> None:
    """Print a row of the table."""
    (ours, our_time), (theirs, their_time) = figures
    print(f"| {name} | {ours:.1f} | {theirs:.1f} | {our_time:.2f} | {their_time:.2f} | {their_time / our_time:.1f}x |")


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    seeds = parser.parse_args().seeds
    logging.getLogger("covermap").setLevel(logging.ERROR)
    print("| Set | Accuracy, % | scikit-learn's | Seconds | scikit-learn's | Speed |\n|---|--:|--:|--:|--:|--:|")
    rows = []
    for folder in split_sets():
        rows.append(measure(folder, seeds))
        show(folder.name, rows[-1])
    show("**Mean**", np.mean(rows, axis=0))


if __name__ == "__main__":
    main()
