"""From an image to a map, a sample and an accuracy report, through the real plugin. Run it with `make demo`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

import headless
import numpy as np

COVERS = {  # reflectance x 10,000 in blue, green, red, near infrared and two shortwave infrared bands
    "water": (620, 720, 480, 330, 160, 110),
    "forest": (330, 560, 350, 3100, 1450, 640),
    "grassland": (470, 810, 640, 3300, 2100, 1100),
    "cropland": (600, 930, 900, 2950, 2500, 1500),
    "bare soil": (950, 1300, 1620, 2400, 3150, 2450),
    "urban": (1150, 1330, 1480, 2100, 2450, 2150),
}
SIZE, PIXEL, WEST, NORTH, SEED = 600, 20, 500_000, 5_000_000, 4


def invent_land(rng: np.random.Generator) -> np.ndarray:
    """Each pixel's index in COVERS: fields, wooded hills, towns and a river."""
    from scipy.ndimage import gaussian_filter
    from scipy.spatial import KDTree

    def relief(smoothness: float) -> np.ndarray:
        field = gaussian_filter(rng.normal(size=(SIZE, SIZE)), smoothness)
        return field / field.std()

    rows, columns = np.mgrid[:SIZE, :SIZE]
    parcels = KDTree(rng.uniform(0, SIZE, (420, 2))).query(np.stack([rows, columns], axis=-1), p=np.inf)[1]
    land = rng.choice([2, 3, 4], 420, p=[0.35, 0.45, 0.2])[parcels]
    height = relief(36) + 0.14 * relief(4)
    land[height > 0.55], land[height < -1.45] = 1, 5
    land[np.abs(rows - 0.45 * columns - 170 - 45 * np.sin(columns / 48)) < 8 + 2 * relief(14)] = 0
    return land


def invent_scene(folder: Path) -> tuple[Path, Path, np.ndarray]:
    """An image, training polygons, and the truth that they were made from."""
    from osgeo import gdal, ogr, osr
    from scipy.ndimage import gaussian_filter, minimum_filter

    rng, crs = np.random.default_rng(SEED), osr.SpatialReference()
    crs.ImportFromEPSG(32633)
    land = invent_land(rng)
    values = gaussian_filter(np.array(list(COVERS.values()), float)[land].transpose(2, 0, 1), (0, 0.7, 0.7))
    values *= (
        1 + 0.55 * gaussian_filter(rng.normal(size=values.shape), (0.6, 1.5, 1.5)) + rng.normal(0, 0.05, values.shape)
    )
    image = gdal.GetDriverByName("GTiff").Create(str(folder / "image.tif"), SIZE, SIZE, 6, gdal.GDT_UInt16)
    image.SetGeoTransform((WEST, PIXEL, 0, NORTH, 0, -PIXEL))
    image.SetSpatialRef(crs)
    image.WriteRaster(0, 0, SIZE, SIZE, values.clip(1).astype(np.uint16).tobytes())
    for number, name in enumerate(("blue", "green", "red", "nir", "swir1", "swir2"), 1):
        image.GetRasterBand(number).SetDescription(name)

    (folder / "training.gpkg").unlink(missing_ok=True)
    source = ogr.GetDriverByName("GPKG").CreateDataSource(str(folder / "training.gpkg"))
    layer = source.CreateLayer("training", crs, ogr.wkbPolygon)
    layer.CreateField(ogr.FieldDefn("class", ogr.OFTString))
    for index, name in enumerate(COVERS):
        for row, column in rng.choice(np.argwhere(minimum_filter(land == index, 11, mode="constant")), 8):
            centre = ogr.CreateGeometryFromWkt(f"POINT({WEST + (column + 0.5) * PIXEL} {NORTH - (row + 0.5) * PIXEL})")
            feature = ogr.Feature(layer.GetLayerDefn())
            feature.SetGeometry(centre.Buffer(4.5 * PIXEL, 2))
            feature["class"] = name
            layer.CreateFeature(feature)
    return folder / "image.tif", folder / "training.gpkg", land


def label_from_truth(path: str, land: np.ndarray) -> None:
    """In real work a person does this, from better imagery or in the field."""
    from qgis.core import QgsVectorLayer

    layer = QgsVectorLayer(path)
    column, labels = layer.fields().indexOf("reference"), {}
    for feature in layer.getFeatures():
        place = feature.geometry().asPoint()
        labels[feature.id()] = {
            column: list(COVERS)[land[int(NORTH - place.y()) // PIXEL, int(place.x() - WEST) // PIXEL]]
        }
    layer.dataProvider().changeAttributeValues(labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", help="a multiband image; without it, a small scene is generated")
    parser.add_argument("--training", help="its training polygons or points")
    parser.add_argument("--field", default="class", help="the class field")
    parser.add_argument("--names", help="a field of class names")
    parser.add_argument("--folder", type=Path, default=headless.ROOT / "demo", help="where the outputs go")
    options = parser.parse_args()
    if bool(options.image) != bool(options.training):
        parser.error("give both the image and the training layer, or neither")
    headless.start()
    import processing
    from qgis.core import QgsProcessingException, QgsRasterLayer

    def run(algorithm: str, **parameters: Any) -> dict[str, Any]:
        try:
            return processing.run(f"covermap:{algorithm}", parameters)
        except QgsProcessingException as error:
            sys.exit(str(error))

    folder = options.folder
    folder.mkdir(parents=True, exist_ok=True)
    image, training, land = (options.image, options.training, None) if options.image else invent_scene(folder)
    fields = {"CLASS_FIELD": options.field, "NAME_FIELD": options.names}
    class_map = run("automatic", INPUT=str(image), TRAINING=str(training), OUTPUT=str(folder / "map.tif"), **fields)[
        "OUTPUT"
    ]
    headless.render([QgsRasterLayer(class_map)], folder / "map.png")
    print(f"Map:    {class_map}, pictured in map.png")
    points = run("sample", INPUT=class_map, TRAINING=str(training), OUTPUT=str(folder / "sample.gpkg"))["OUTPUT"]
    print(f"Sample: {points}")
    if land is None:
        report = run("areas", INPUT=class_map, OUTPUT=str(folder / "areas.csv"), REPORT=str(folder / "areas.html"))[
            "REPORT"
        ]
        print(f"Report: {report}\nFor accuracy, label the sample's points in QGIS and run 'Assess accuracy'.")
    else:
        label_from_truth(points, land)
        found = run("assess", INPUT=class_map, REFERENCE=points, REPORT=str(folder / "accuracy.html"))
        print(
            f"Report: {found['REPORT']}\nOverall accuracy {found['OVERALL_ACCURACY']:.1%} ± "
            f"{1.96 * found['OVERALL_SE']:.1%}"
        )


if __name__ == "__main__":
    main()
    headless.leave()
