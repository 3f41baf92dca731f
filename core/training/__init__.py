"""Examining training data, and editing signatures.

- `evaluation`: the whole evaluation, from a `survey` of the training areas.
- `separability`, `band_subsets`: how far apart the classes are, and in which bands.
- `area_scores`, `class_checks`, `modes`: suspect training areas and classes.
- `validation`: cross-validation that holds out whole training areas.
- `mixtures`: spectral subclasses.
- `signature_edits`: combining, merging and renaming signatures.
- `runs`: run-length encoding of labelled pixels.
- `requirements`: what every learning method needs of its training data.
- `active_learning`: the pixels whose labels would help a classifier most.
- `options`: the choices that users have.
"""
