"""Putting outputs in place without losing anyone's work.

- `staging`: outputs are written aside, then published all or none.
- `earlier_files`: what becomes of the file that an output replaces, and of the files beside it.
- `earlier_layers`: whether a vector layer or a table may be replaced.
- `geopackages`: replacing one table of a GeoPackage.
"""
