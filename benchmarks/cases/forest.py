"""The random forest, saved models, and the SVM with wrong labels. `forest_real_sets.py` has the real scenes."""

from __future__ import annotations

from typing import Any

import numpy as np
from osgeo import gdal

from cases.supervised import trained
from harness import Case, Scene, script_peer, shell_peer

TREES = 100
WRONG_SHARE = 0.15
LABELS_PER_CLASS = 5000

SCIKIT_LEARN = script_peer("sklearn_model.py", lambda scene: ["forest", str(scene.folder), str(TREES)])
OTB = shell_peer(
    lambda scene: (
        f"otbcli_TrainImagesClassifier -io.il {scene.image} -io.vd {scene.training['TRAINING']} -sample.vfn class_id "
        f"-sample.vtr 0 -sample.mt -1 -sample.bm 0 -classifier rf -classifier.rf.nbtrees {TREES} "
        "-classifier.rf.max 100 -classifier.rf.min 2 -classifier.rf.acc 0 -io.out m.txt\n"
        f"otbcli_ImageClassifier -in {scene.image} -model m.txt -out out.tif uint8"
    )
)


def saved_forest(scene: Scene) -> dict[str, Any]:
    """The inputs of `applymodel` for a forest that was trained on the scene."""

    def make(path: str) -> None:
        scene.made("forest.tif", "machinelearning", **trained(scene, OUTPUT_MODEL=path))

    return {"INPUT": scene.image, "MODEL_FILE": scene.kept("forest.json", make)}


def wrong_labels(scene: Scene) -> dict[str, Any]:
    """The scene with a training raster of scattered pixels, some of which have another class than their own."""

    def make(path: str) -> None:
        raster = gdal.Translate(path, scene.truth, noData=0)
        truth = raster.ReadAsArray()
        classes = int(truth.max())
        random = np.random.default_rng(0)
        other = (truth + random.integers(classes - 1, size=truth.shape)) % classes + 1
        labels = np.where(random.random(truth.shape) < WRONG_SHARE, other, truth)
        raster.WriteArray(labels * (random.random(truth.shape) < LABELS_PER_CLASS * classes / truth.size))
        raster.FlushCache()

    return {"INPUT": scene.image, "TRAINING_RASTER": scene.kept("wrong-labels.tif", make)}


CASES = [
    Case("random forest", "machinelearning", trained, {"sklearn": SCIKIT_LEARN, "otb": OTB}),
    Case(
        "random forest, medium scene",
        "machinelearning",
        trained,
        {"sklearn": SCIKIT_LEARN},
        "medium",
        sweep=(),
        headline=True,
    ),
    Case("forest with 15 % wrong labels", "machinelearning", wrong_labels, scene="medium", sweep=()),
    Case("saved forest", "applymodel", saved_forest),
    Case(
        "SVM with 15 % wrong labels",
        "machinelearning",
        lambda scene: wrong_labels(scene) | {"MODEL": 2},
        scene="medium",
        sweep=(),
    ),
]
