"""Train a scikit-learn model on a scene's training pixels and apply it block by block: MODEL SCENE_FOLDER TREES."""

import sys
from pathlib import Path

import headless
from osgeo import gdal
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

sys.path.insert(0, str(headless.SHARED / "tools"))
from peers import predict_blocks, training_pixels  # type: ignore[attr-defined]

name, scene, trees = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
model = {
    "network": make_pipeline(StandardScaler(), MLPClassifier((64, 32), early_stopping=True, random_state=0)),
    "forest": RandomForestClassifier(trees, n_jobs=-1, random_state=0),
    "boosting": GradientBoostingClassifier(n_estimators=trees, max_features="sqrt", init="zero", random_state=0),
    "svm": make_pipeline(StandardScaler(), SVC(C=10)),
}[name]
image = gdal.Open(str(scene / "image.tif"))
pixels, labels = training_pixels(image, scene)
model.fit(pixels.astype("float32"), labels)
predict_blocks(image, "out.tif", lambda block: model.predict(block.astype("float32")))
