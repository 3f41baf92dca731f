"""Layers that are saved as CSV."""

import pytest
from osgeo import ogr

from covermap.rasters.vectors.feature_files import write_features


@pytest.mark.parametrize(
    ("wkt", "lines"),
    [("POINT(3 4)", ["X,Y,code,name", "3,4,7,a"]), ("POLYGON((0 0,0 1,1 1,0 0))", ["code,name", "7,a"])],
)
def test_points_keep_their_places_and_polygons_their_attributes(tmp_path, wkt, lines):
    geometry = ogr.CreateGeometryFromWkt(wkt)
    rows = [(bytes(geometry.ExportToIsoWkb()), [7, "a"])]
    write_features(tmp_path / "a.csv", {"code": int, "name": str}, rows, geometry.GetGeometryType())
    assert (tmp_path / "a.csv").read_text().replace('"', "").splitlines() == lines
