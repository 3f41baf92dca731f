"""Landsat and Sentinel-2 products as the agencies deliver them.

- `scaling`: the reflectance scale and offset of one band file.
- `landsat`, `safe`, `stac`: each agency's metadata.
- `files`: listing and reading, in folders and archives alike.
"""
