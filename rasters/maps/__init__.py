"""Rasters of classes and of objects.

- `class_map`, `legend_files`: reading a class map and its legend.
- `crosstab`: counting one map, or two against each other.
- `memberships`: soft classifications.
- `objects`, `outlines`: measuring and outlining the objects of a segmentation.
"""
