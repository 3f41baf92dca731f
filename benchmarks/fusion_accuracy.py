"""The accuracy of the learning methods and of their fusion on the public data sets in ../shared/data."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal, gdal_array, ogr

sys.path.append(str(Path(__file__).resolve().parents[1] / "scripts"))

import headless
from real_sets import read

DATA = headless.SHARED / "data"
POLYGON_SETS = {
    "Landsat 5": ("amazon_landsat5/lsat_stack.tif", "amazon_landsat5/training.gpkg", "class_id"),
    "Sentinel-2": ("amazon_sentinel2/sen2.tif", "amazon_sentinel2/training.gpkg", "class_id"),
    "Landsat 7": ("chiapas_landsat7/LE70220491999322EDC01_stack.gtif", "chiapas_landsat7/training_data.shp", "id"),
}
MEMBERS: dict[str, tuple[str, dict[str, int]]] = {
    "Random forest": ("machinelearning", {}),
    "Neural network": ("neuralnetwork", {}),
    "SVM": ("machinelearning", {"MODEL": 2}),
    "Gradient boosting": ("machinelearning", {"MODEL": 1}),
    "Maximum likelihood": ("supervised", {}),
}
Split = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # the image, and labels to train, to weigh and to test


def statlog() -> Iterator[Split]:
    """The rows as a one-line image."""
    parts = [DATA / "statlog_landsat" / f"{part}.csv" for part in ("train", "test")]
    train, test = (np.loadtxt(path, np.uint8, delimiter=",", skiprows=1, usecols=range(37)) for path in parts)
    table = np.vstack([train, test]).T[:, None]
    trains = np.arange(table.shape[2]) < len(train)
    yield from by_fifths(table[:36], table[36] * trains, table[36] * ~trains)


def indian_pines() -> Iterator[Split]:
    names = ("indian_pines", "train_10pct", "test_90pct")
    yield from by_fifths(*(read(DATA / "indian_pines" / f"{name}.tif") for name in names))


def by_fifths(image: np.ndarray, train: np.ndarray, test: np.ndarray) -> Iterator[Split]:
    """A random fifth of the test pixels gives the weights."""
    weighs = np.random.default_rng(0).uniform(size=test.shape) < 0.2
    yield image, train, test * weighs, test * ~weighs


def by_polygon(image: str, polygons: str, field: str) -> Iterator[Split]:
    """Each class's polygons are dealt into three hands, which take turns to train, to weigh and to test."""
    raster, source = gdal.Open(str(DATA / image)), ogr.Open(str(DATA / polygons))
    hands, dealt = np.zeros((3, raster.RasterYSize, raster.RasterXSize), np.uint8), Counter[int]()
    for feature in source.GetLayer():
        mask, code = gdal.Translate("", raster, format="MEM", bandList=[1]), int(feature[field])
        mask.GetRasterBand(1).Fill(0)
        gdal.Rasterize(mask, str(DATA / polygons), burnValues=[1], where=f"FID = {feature.GetFID()}")
        if (inside := mask.ReadAsArray() == 1).any():
            hands[dealt[code] % 3][inside] = code
            dealt[code] += 1
    for turn in range(3):
        yield raster.ReadAsArray(), hands[turn], hands[turn - 2], hands[turn - 1]


def maps(image: np.ndarray, train: np.ndarray, weigh: np.ndarray) -> dict[str, str]:
    import processing

    def saved(name: str, values: np.ndarray) -> str:
        path = str(headless.scratch_folder() / f"{name}.tif")
        gdal_array.SaveArray(values, path).SetGeoTransform((0, 30, 0, 0, 0, -30))
        return path

    def run(algorithm: str, **parameters: Any) -> dict[str, str]:
        return processing.run(f"covermap:{algorithm}", {"OUTPUT": "TEMPORARY_OUTPUT", **parameters})

    inputs = {"INPUT": saved("image", image), "TRAINING_RASTER": saved("train", train)}
    made = {name: run(x, **inputs, **more, MEMBERSHIP="TEMPORARY_OUTPUT") for name, (x, more) in MEMBERS.items()}
    hard, soft = ([own[output] for own in made.values()] for output in ("OUTPUT", "MEMBERSHIP"))
    made["Majority"] = run("fuse", INPUTS=hard)
    made["Weighted votes"] = run("fuse", INPUTS=hard, METHOD=1, REFERENCE_RASTER=saved("weigh", weigh))
    made["Mean of memberships"] = run("fuse", INPUTS=soft, METHOD=2)
    clusters = run("kmeans", INPUT=inputs["INPUT"], CLUSTERS=50)["OUTPUT"]
    made["Majority within 50 k-means clusters"] = run("fuse", INPUTS=hard, METHOD=3, CLUSTERS=clusters)
    return {name: own["OUTPUT"] for name, own in made.items()}


def main() -> None:
    headless.start()
    sets = {"StatLog": statlog(), "Indian Pines": indian_pines()}
    sets |= {name: by_polygon(*files) for name, files in POLYGON_SETS.items()}
    rows: dict[str, list[str]] = {}
    for splits in sets.values():
        right, tested = Counter[str](), 0
        for image, train, weigh, test in splits:
            tested += int(np.count_nonzero(test))
            right.update(
                {x: int((read(path) == test)[test > 0].sum()) for x, path in maps(image, train, weigh).items()}
            )
        rows.setdefault("Test pixels", []).append(f"{tested:,}")
        for name, count in right.items():
            rows.setdefault(name, []).append(f"{100 * count / tested:.1f}")
    print("| |", " | ".join(sets), "|\n|---|" + "--:|" * len(sets))
    for name, cells in rows.items():
        print("|", " | ".join([name, *cells]), "|")


if __name__ == "__main__":
    main()
