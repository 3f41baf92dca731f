"""Train a scikit-learn model on a scene's training pixels and apply it block by block: MODEL SCENE_FOLDER [TREES]."""

import sys
from typing import Any

import numpy as np
from common import open_image, stopwatch, training_pixels, write_map


def make_model(name: str, trees: int) -> Any:
    """The model, with only its own modules imported."""
    if name == "centroid":
        from sklearn.neighbors import NearestCentroid

        return NearestCentroid()
    if name == "quadratic":
        from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

        return QuadraticDiscriminantAnalysis()  # the classes have equal samples, and so equal priors
    if name in ("forest", "boosting"):
        from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier

        if name == "forest":
            return RandomForestClassifier(trees, n_jobs=-1, random_state=0)
        return GradientBoostingClassifier(n_estimators=trees, max_features="sqrt", init="zero", random_state=0)
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    last_step = {"network": MLPClassifier((64, 32), early_stopping=True, random_state=0), "svm": SVC(C=10)}[name]
    return make_pipeline(StandardScaler(), last_step)


if __name__ == "__main__":
    scene = sys.argv[2]
    model = make_model(sys.argv[1], int(sys.argv[3]) if len(sys.argv) > 3 else 100)
    with stopwatch():
        pixels, labels = training_pixels(scene)
        model.fit(pixels.astype(np.float32), labels)
        write_map(open_image(scene), lambda block: model.predict(block.astype(np.float32)))
