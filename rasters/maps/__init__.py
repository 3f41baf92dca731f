"""Rasters of classes and of objects.

- `class_map`, `legend_files`: reading a class map and its legend.
- `style_files`: the names and colours in QGIS's styles.
- `background`: whether 0 in a training raster is a class.
- `crosstab`: counting one map, or two against each other.
- `footprints`, `footprint_files`: where a map was trained, and how files keep that.
- `memberships`: soft classifications.
- `objects`, `outlines`: measuring and outlining the objects of a segmentation.
- `polygonize`: the outlines of a raster's patches.
- `zones`: the pixels in districts or parcels.
- `thumbnail`: a small picture of a class map.
"""
