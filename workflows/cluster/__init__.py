"""Unsupervised classification. Each algorithm is a function in the module named by its id.

- `kmeans`, `isodata`, `fuzzycmeans`: the methods.
- `clustering`, `pixel_sample`: the steps that they share, and the pixels that they fit.
- `labelclusters`: from clusters to named classes.
"""
