"""What the tests of the neighbourhood algorithms share. Only `held_out` needs QGIS."""

import numpy as np

from covermap.rasters.image import Image
from covermap.rasters.vectors.shapes import Shape
from support import read, real_set, shared


def indian_pines():
    """The inputs for the 10 % split, and the other labels."""
    inputs = {"INPUT": shared("indian_pines/indian_pines.tif")}
    inputs["TRAINING_RASTER"] = shared("indian_pines/train_10pct.tif")
    return inputs, read(shared("indian_pines/test_90pct.tif"))


def held_out(name):
    """Two folds of a real set, each with every other polygon of each class: the inputs, and the other labels."""
    from qgis.core import QgsFeatureRequest, QgsVectorLayer

    from covermap.algorithms.layers.vector_layers import wkb_of

    inputs = real_set(name)
    layer, field = QgsVectorLayer(inputs["TRAINING"]), inputs["CLASS_FIELD"]
    grid = Image.open(inputs["INPUT"]).grid
    features = sorted(layer.getFeatures(), key=lambda feature: feature[field])
    for fold in range(2):
        truth = np.zeros(grid.window.shape, int)
        for feature in features[1 - fold :: 2]:
            truth[Shape.from_wkb(wkb_of(feature.geometry()), grid).mask(grid, grid.window)] = feature[field]
        training = layer.materialize(QgsFeatureRequest([feature.id() for feature in features[fold::2]]))
        yield {**inputs, "TRAINING": training}, truth


def accuracy(folds, make):
    """The share of all the folds' labelled pixels that the maps from `make(inputs)` get right."""
    right = [(read(make(inputs)) == truth)[truth > 0] for inputs, truth in folds]
    return np.concatenate(right).mean()


def rivers(separation, seed=0):
    """Two overlapping covers, 1 and 2, crossed by rivers one pixel wide, 3, that are so many deviations off them."""
    truth, rows = np.ones((150, 150), np.uint8), np.arange(150)
    truth[:, 75:] = 2
    for column in (20, 50, 100, 125):
        truth[rows, (column + 8 * np.sin(rows / 9)).round().astype(int)] = 3
    means = np.array([[0, 0, 0, 0], [2.5, 0, 0, 0], [1.25, *[separation / 3**0.5] * 3]])
    noise = np.random.default_rng(seed).normal(size=(4, 150, 150))
    return (1000 + 20 * (means[truth - 1].transpose(2, 0, 1) + noise)).round().astype(np.uint16), truth
