"""The accuracy of `automatic`, the forest, scikit-learn's forest and maximum likelihood on every real set.

The sets are those that ../shared/tools/splits.py splits. Each half of a set trains in turn while the other tests, and
the two results are averaged. Cells are overall accuracy / mean F1, in percent.
"""

from __future__ import annotations

import argparse
import logging
import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "scripts"))

import headless
from real_sets import image_of, read, split_sets

headless.import_checkout()

from covermap import api  # noqa: E402

# These had no part in choosing the defaults of `automatic`.
SET_ASIDE = {"amazon_sentinel2", "matogrosso_modis", "rondonia_l8"}
METHODS = {
    "automatic": "Automatic",
    "machinelearning": "Forest",
    "sklearn": "scikit-learn's forest",
    "supervised": "Maximum likelihood",
}


def predict(method: str, image: str, training: Path, tested: np.ndarray, seed: int) -> np.ndarray:
    """The class codes that a method, with its defaults, gives the `tested` pixels."""
    if method == "sklearn":
        from sklearn.ensemble import RandomForestClassifier

        values = read(image)
        labels = read(training)
        forest = RandomForestClassifier(n_jobs=-1, random_state=seed).fit(values[:, labels > 0].T, labels[labels > 0])
        return forest.predict(values[:, tested].T)
    output = headless.scratch_folder() / "map.tif"
    getattr(api, method)(image, training_raster=training, output=output, seed=seed)
    return read(output)[tested]


def accuracy(predicted: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """Overall accuracy, and the mean F1 of the classes in `truth`."""
    scores = []
    for code in np.unique(truth):
        is_predicted = predicted == code
        is_true = truth == code
        scores.append(2 * (is_predicted & is_true).sum() / (is_predicted.sum() + is_true.sum()))
    return 100 * float(np.mean(predicted == truth)), 100 * float(np.mean(scores))


def measure(method: str, folder: Path, seed: int) -> np.ndarray:
    """The mean of `accuracy` over a set's two turns."""
    image = image_of(folder)
    turns = []
    for turn in (0, 1):
        truth = read(folder / f"test{turn}.tif")
        predicted = predict(method, image, folder / f"train{turn}.tif", truth > 0, seed)
        turns.append(accuracy(predicted, truth[truth > 0]))
    return np.mean(turns, axis=0)


def print_row(title: str, figures: np.ndarray) -> None:
    print(f"| {title} |", " | ".join(f"{overall:.1f} / {f1:.1f}" for overall, f1 in figures), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", help="folders of other sets, laid out as splits.py expects")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--seed", type=int, default=0, help="of the methods; the splits stay the same")
    arguments = parser.parse_args()
    logging.getLogger("covermap").setLevel(logging.ERROR)
    folders = split_sets(*arguments.sets)

    print("| Set |", " | ".join(METHODS[method] for method in arguments.methods), "|")
    print("|---|" + "--:|" * len(arguments.methods))
    rows = {}
    for folder in folders:
        rows[folder.name] = np.array([measure(method, folder, arguments.seed) for method in arguments.methods])
        print_row(f"{folder.name} (set aside)" if folder.name in SET_ASIDE else folder.name, rows[folder.name])
    print_row(f"**Mean of {len(rows)}**", np.mean(list(rows.values()), axis=0))
    aside = [figures for name, figures in rows.items() if name in SET_ASIDE]
    if aside:
        print_row(f"Mean of the {len(aside)} set aside", np.mean(aside, axis=0))


if __name__ == "__main__":
    main()
