"""Polygons, areas by zone and corrections."""

from __future__ import annotations

import numpy as np
from osgeo import gdal, ogr

from harness import Case, Scene, script_peer, shell_peer

SIDE = 32  # zones along each side of the scene


def zones(scene: Scene) -> str:
    """About 1,000 round zones of 60 vertices, which cover most of the scene."""

    def make(path: str) -> None:
        image = gdal.Open(scene.image)
        west, pixel, _, north, *_ = image.GetGeoTransform()
        step = pixel * image.RasterXSize / SIDE
        source = ogr.GetDriverByName("GPKG").CreateDataSource(path)
        layer = source.CreateLayer("zones", image.GetSpatialRef(), ogr.wkbPolygon)
        layer.CreateField(ogr.FieldDefn("class", ogr.OFTInteger))
        layer.StartTransaction()
        for row, column in np.ndindex(SIDE, SIDE):
            centre = ogr.CreateGeometryFromWkt(f"POINT({west + (column + 0.5) * step} {north - (row + 0.5) * step})")
            feature = ogr.Feature(layer.GetLayerDefn())
            feature.SetGeometry(centre.Buffer(0.55 * step, 15))
            feature["class"] = 1 + row % 3
            layer.CreateFeature(feature)
        layer.CommitTransaction()

    return scene.kept("zones.gpkg", make)


def cleaned(scene: Scene) -> str:
    """The map without its speckle, as one would turn it into polygons."""
    return scene.made("cleaned.tif", "cleanup", INPUT=scene.class_map(), WINDOW=5)


CASES = [
    Case(
        "polygons",
        "polygons",
        lambda scene: {"INPUT": cleaned(scene)},
        {"gdal": shell_peer(lambda scene: f"gdal_polygonize.py -q {cleaned(scene)} out.gpkg")},
        "tile",
        {"OUTPUT": ".gpkg"},
    ),
    Case(
        "areas, 1,000 zones",
        "areas",
        lambda scene: {"INPUT": scene.class_map(), "ZONES": zones(scene)},
        {"qgis": script_peer("qgis_zonal_histogram.py", lambda scene: [scene.class_map(), zones(scene)])},
        "tile",
        {"OUTPUT": ".csv"},
    ),
    Case(
        "editmap",
        "editmap",
        lambda scene: {"INPUT": scene.class_map(), "CORRECTIONS": zones(scene), "CLASS_FIELD": "class"},
        scene="tile",
    ),
]
