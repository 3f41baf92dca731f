"""Unsupervised classification.

- `kmeans`, `isodata`, `fuzzy`: the methods.
- `clusters`: fitted centres as a classifier, with signatures.
"""
