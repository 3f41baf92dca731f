"""Files, through GDAL.

- `sources`, `uris`: a raster as a user hands it over.
- `image`, `grid`, `patches`, `pixel_area`: reading an image, and where its pixels lie.
- `reader`, `strips`: the values that a file stores, at the same cost however it is laid out.
- `band_metadata`, `reflectance`: what each band is, and how it becomes reflectance.
- `inspection`, `screening`, `exclusion`: fill, bands that are unfit, gaps, and masks.
- `training`, `labelled_pixels`: the pixels under training data.
- `chips`, `mosaic`, `views`: reading round scattered pixels, from several images, and for a screen.
- `writer`, `stack`, `stack_sources`: writing rasters.
- `outputs`: publishing outputs all at once, without losing earlier work.
- `blocks`: the block engine.
- `maps`: class maps, memberships and segmentations.
- `vectors`: vector layers and tables.
- `products`: Landsat and Sentinel-2 products.
- `gdal_calls`, `gdal_options`: calling GDAL, and the settings that it runs with.
"""
