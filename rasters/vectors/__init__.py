"""Vector layers and tables.

- `features`: a layer's features as plain values.
- `feature_files`: reading and writing them with GDAL.
- `styles`: QGIS styles for the layers that Covermap writes.
- `shapes`: the pixels under geometries.
- `outline`: keeps that quick for polygons with very many vertices.
- `longitudes`: geometries past 180 degrees.
- `coordinates`: arrays of coordinates from one CRS to another.
"""
