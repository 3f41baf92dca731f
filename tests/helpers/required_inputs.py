"""The fewest inputs that each algorithm runs with, for the tests that walk them all."""

import numpy as np
from product_support import landsat

from covermap import api
from support import box, point, stripes, write_layer, write_raster


def required_inputs(folder):
    """By the algorithm's id. The first of each is INPUT or INPUTS."""
    values, truth = stripes(4)
    image = {"INPUT": write_raster(folder / "image.tif", values, names=["blue", "green", "red", "nir"])}
    areas = [(box(10, 5 + 20 * index, 10, 10), index + 1) for index in range(3)]
    training = write_layer(folder / "training.gpkg", areas, {"class": int})
    trained = image | {"TRAINING": training, "CLASS_FIELD": "class"}
    mapped = {"INPUT": write_raster(folder / "map.tif", truth.astype(np.uint8))}
    labels = [(point(row, 5 + 20 * index), index + 1) for row in (1, 2) for index in range(3)]
    points = write_layer(folder / "points.gpkg", labels, {"reference": int})
    signatures = api.signatures(image["INPUT"], training=training, class_field="class", output=folder / "s.json")[
        "OUTPUT"
    ]
    segments = api.segment(image["INPUT"], output=folder / "segments.tif")["OUTPUT"]
    other = write_raster(folder / "other.tif", truth[:, ::-1].astype(np.uint8))
    product = next(landsat(folder).glob("*_MTL.txt"))
    dates = write_raster(folder / "dates.tif", values, 1500, names=[f"2023-0{n}-01" for n in "1234"])
    return {
        "importscene": {"INPUT": str(product)},
        "composite": {"INPUTS": [image["INPUT"], image["INPUT"]]},
        "fillgaps": {"INPUT": dates},
        **dict.fromkeys(["indices", "pca", "texture", "kmeans", "isodata", "fuzzycmeans", "segment"], image),
        **dict.fromkeys(["signatures", "evaluate", "supervised", "neuralnetwork", "machinelearning"], trained),
        **dict.fromkeys(["automatic", "suggest"], trained),
        **dict.fromkeys(["anderson", "cleanup", "sample", "areas", "polygons"], mapped),
        "stack": {"INPUTS": [image["INPUT"], other]},
        "grow": image | {"SEEDS": points},
        "editsignatures": {"SIGNATURES": signatures},
        "classify": image | {"SIGNATURES": signatures},
        "applymodel": image | {"MODEL_FILE": signatures},
        "rules": image | {"RULES": ["bright", "nir > 1200"]},
        "fuse": {"INPUTS": [mapped["INPUT"], other]},
        "labelclusters": trained | mapped,
        "classifyobjects": trained | {"SEGMENTS": segments},
        "recode": mapped | {"TABLE": [1, 7, "seven"]},
        "editmap": {"INPUT": other, "CORRECTIONS": training, "CLASS_FIELD": "class"},
        "assess": mapped | {"REFERENCE": points},
        "compare": mapped | {"OTHER": other},
    }
