"""Inputs that are stored or drawn awkwardly. Each case should cost about what its plain twin does."""

from __future__ import annotations

from typing import Any

import numpy as np
from osgeo import gdal, ogr
from scenes import NORTH, PIXEL_METRES, WEST, Recipe

from cases.supervised import trained
from harness import SCENES, Case, Scene

DEFLATE = ("COMPRESS=DEFLATE", "PREDICTOR=2", "ZLEVEL=1")
SCENES |= {
    "wide tiles": Recipe(20_000, 800, storage=("TILED=YES", *DEFLATE)),
    "wide strips": Recipe(20_000, 800, storage=DEFLATE),
    "narrow strips": Recipe(2_000, 800, storage=DEFLATE),
    "deflate tiles": Recipe(5000, storage=("TILED=YES", *DEFLATE)),
}
VERTICES = 500_000


def write_polygon(path: str, scene: Scene, rows: np.ndarray, columns: np.ndarray) -> None:
    """Write one polygon with these vertices, in the form of the training areas."""
    source = gdal.VectorTranslate(path, scene.training["TRAINING"], where="class_id < 0")
    points = zip(WEST + columns * PIXEL_METRES, NORTH - rows * PIXEL_METRES)
    vertices = [f"{x} {y}" for x, y in points]
    layer = source.GetLayer()
    feature = ogr.Feature(layer.GetLayerDefn())
    feature.SetGeometry(ogr.CreateGeometryFromWkt(f"POLYGON (({', '.join([*vertices, vertices[0]])}))"))
    feature.SetField("class_id", 1)
    feature.SetField("name", "large")
    layer.CreateFeature(feature)


def round_training(scene: Scene, vertices: int) -> dict[str, Any]:
    """One training area with a ragged shore, over half of the scene."""

    def make(path: str) -> None:
        side = gdal.Open(scene.image).RasterXSize
        angles = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
        radii = side * (0.4 + 0.05 * np.sin(9 * angles)) + np.random.default_rng(0).uniform(-2, 2, vertices)
        write_polygon(path, scene, side / 2 + radii * np.sin(angles), side / 2 + radii * np.cos(angles))

    return trained(scene, TRAINING=scene.kept(f"round{vertices}.gpkg", make))


def small_area(scene: Scene) -> dict[str, Any]:
    """The image, and an area of 300 pixels a side in it."""
    rows = np.array([100, 100, 400, 400])
    columns = np.array([100, 400, 400, 100])
    return {
        "INPUT": scene.image,
        "AREA": scene.kept("area.gpkg", lambda path: write_polygon(path, scene, rows, columns)),
    }


def one_strip(scene: Scene, codec: str) -> dict[str, Any]:
    """The scene's pixels, stored as one compressed strip."""

    def make(path: str) -> None:
        options = [f"COMPRESS={codec}", "PREDICTOR=2", f"BLOCKYSIZE={gdal.Open(scene.image).RasterYSize}"]
        gdal.Translate(path, scene.image, creationOptions=options)

    return trained(scene, INPUT=scene.kept(f"one-{codec}.tif", make))


def stored_map(scene: Scene) -> dict[str, Any]:
    """The true map, which is stored as the image is."""
    return {"INPUT": scene.truth}


WINDOWED = [
    ("context", "supervised", lambda scene: trained(scene, CONTEXT=1)),
    ("texture", "texture", lambda scene: {"INPUT": scene.image, "BANDS": [1], "MEASURES": [0, 1], "APPEND": False}),
    ("majority filter", "cleanup", stored_map),
]
SIGNATURES = {"OUTPUT": ".json"}
CASES = [
    *(
        Case(f"storage: {name}, {scene}", algorithm, parameters, scene=scene, sweep=(), headline=name == "context")
        for name, algorithm, parameters in WINDOWED
        for scene in ("wide tiles", "wide strips")
    ),
    Case("storage: context, narrow strips", *WINDOWED[0][1:], scene="narrow strips", sweep=()),
    Case("storage: 25 million pixels in tiles", "supervised", trained, scene="deflate tiles", sweep=()),
    *(
        Case(
            f"storage: 25 million pixels in one {codec} strip",
            "supervised",
            lambda scene, codec=codec: one_strip(scene, codec),  # type: ignore[misc]
            scene="deflate tiles",
            sweep=(),
        )
        for codec in ("DEFLATE", "LZW")
    ),
    *(
        Case(f"small area: {algorithm}", algorithm, small_area, scene="tile", sweep=("small", "tile"))
        for algorithm in ("pca", "texture", "kmeans", "segment")
    ),
    Case("small area: supervised", "supervised", lambda s: trained(s, **small_area(s)), scene="tile", sweep=()),
    Case("polygon of 500 vertices", "signatures", lambda s: round_training(s, 500), outputs=SIGNATURES, sweep=()),
    Case(
        f"polygon of {VERTICES:,} vertices",
        "signatures",
        lambda scene: round_training(scene, VERTICES),
        outputs=SIGNATURES,
        sweep=(),
    ),
]
