"""Landsat and Sentinel-2 products as the agencies deliver them.

- `finding`: the product that an archive, a folder or one of its files belongs to.
- `landsat`, `safe`, `stac`: each agency's layout and metadata, read into a `scene.Scene`.
- `scaling`: the reflectance scale and offset of one band file.
- `band_files`, `clouds`: reading a band, and the mask, on the grid of the output.
- `reflectance`: writing the image, as a GeoTIFF or a VRT.
- `files`: listing and reading, in folders and archives alike.
"""
