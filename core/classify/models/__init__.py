"""Classifiers that are kept, and applied to other images.

- `model`: a classifier with its bands and training statistics, and its file.
- `kinds`: the classifiers that a model file can hold.
- `novelty`: how far pixels are from all the training data.
"""
