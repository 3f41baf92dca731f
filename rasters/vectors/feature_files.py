"""Reading vector files with GDAL alone."""

from __future__ import annotations

from pathlib import Path

from osgeo import gdal, osr

from ...core.errors import CovermapError, listed
from ..gdal_calls import checked
from ..grid import Grid, spatial_reference
from ..training import LabelledFeature


def geopackage_contents(path: Path) -> list[str]:
    """The names of its layers, tables and rasters; none if it cannot be read."""
    try:
        with checked(""):
            source = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR)
            rows = source.ExecuteSQL("SELECT table_name FROM gpkg_contents")
            names = [row.GetField(0) for row in rows]
            source.ReleaseResultSet(rows)
    except CovermapError:
        return []
    return names


def read_features(
    path: str, layer_name: str | None, grid: Grid, class_field: str, name_field: str | None
) -> list[LabelledFeature]:
    """With their geometries in the grid's CRS."""
    with checked(f"Cannot read the features of {path}."):
        source = gdal.OpenEx(path, gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        names = [source.GetLayer(index).GetName() for index in range(source.GetLayerCount())]
        names = [name for name in names if name != "layer_styles"]
        if layer_name not in names and (layer_name or len(names) != 1):
            raise CovermapError(f"Name one of the layers of {path}: {listed(names)}.")
        layer = source.GetLayerByName(layer_name or names[0])
        for field in filter(None, (class_field, name_field)):
            if layer.GetLayerDefn().GetFieldIndex(field) < 0:
                raise CovermapError(f"{path} has no field '{field}'. It has: {listed(f.name for f in layer.schema)}.")
        crs = layer.GetSpatialRef()
        has_both = grid.crs and crs is not None and not crs.GetName().startswith("Undefined")
        transformation = osr.CoordinateTransformation(crs, spatial_reference(grid.crs)) if has_both else None
        features = []
        for feature in layer:
            geometry = feature.GetGeometryRef()
            if geometry is not None and transformation is not None:
                geometry.Transform(transformation)
            wkb = b"" if geometry is None else bytes(geometry.ExportToIsoWkb())
            features.append(
                LabelledFeature(feature.GetFID(), wkb, feature[class_field], name_field and feature[name_field])
            )
        return features
