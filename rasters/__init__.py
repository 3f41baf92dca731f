"""Files, through GDAL.

- `sources`: a raster as a user hands it over.
- `image`, `grid`, `patches`, `pixel_area`: reading an image, and where its pixels lie.
- `training`: the pixels under training data.
- `writer`, `stack`, `staging`: writing rasters, and publishing outputs all at once.
- `blocks`: the block engine.
- `maps`: class maps, memberships and segmentations.
- `vectors`: vector layers and tables.
"""
