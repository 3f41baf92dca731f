"""Image objects.

- `regions`: their statistics and their adjacency graph.
- `segmentation`: multiresolution region merging.
- `object_features`: what describes an object to a classifier.
"""
