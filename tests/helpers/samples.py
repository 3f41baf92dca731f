"""Drawing, labelling and assessing samples through the library, on the default grid."""

import json
from pathlib import Path

import numpy as np
from osgeo import ogr

from covermap import api
from support import NORTH, PIXEL, WEST, page_text


def pixel_of(feature):
    x, y = feature.geometry().GetPoint_2D()
    return int((NORTH - y) / PIXEL), int((x - WEST) / PIXEL)


def edit(path, change):
    """Call `change` on every feature and save it. Features for which it returns 'delete' are deleted."""
    source = ogr.Open(str(path), 1)
    layer = source.GetLayer()
    layer.StartTransaction()
    for feature in list(layer):
        if change(feature) == "delete":
            layer.DeleteFeature(feature.GetFID())
        else:
            layer.SetFeature(feature)
    layer.CommitTransaction()
    return str(path)


def label(path, truth, field="reference"):
    return edit(path, lambda feature: feature.SetField(field, str(truth[pixel_of(feature)])))


def labelled_sample(class_map, truth, name="sample.gpkg", **options):
    return label(api.sample(class_map, output=Path(class_map).with_name(name), **options)["OUTPUT"], truth)


def append(path, other, change=lambda feature: None):
    """Add the features of `other`, which may be the same file, but for those for which `change` returns 'delete'."""
    theirs = ogr.Open(str(other))
    features = list(theirs.GetLayer())
    source = ogr.Open(str(path), 1)
    source.StartTransaction()
    for feature in features:
        feature.SetFID(-1)
        if change(feature) != "delete":
            source.GetLayer().CreateFeature(feature)
    source.CommitTransaction()


def shift(feature, columns):
    x, y = feature.geometry().GetPoint_2D()
    feature.SetGeometry(ogr.CreateGeometryFromWkt(f"POINT({x + columns * PIXEL} {y})"))


def assessed(class_map, **options):
    """The figures, with the report's text under 'page'."""
    folder = Path(class_map).parent
    result = api.assess(class_map, results=folder / "results.json", report=folder / "report.html", **options)
    page = page_text(result["REPORT"]).replace("&#39;", "'")
    return json.loads(Path(result["RESULTS"]).read_text(encoding="utf-8")) | {"page": page}


def noisy(truth, share, seed=1):
    """The truth with that share of its pixels given a class at random."""
    rng = np.random.default_rng(seed)
    return np.where(rng.random(truth.shape) < share, rng.integers(1, 4, truth.shape), truth).astype(np.uint8)


def holds(interval, value):
    return interval[0] <= value <= interval[1]


def width(interval):
    return interval[1] - interval[0]
