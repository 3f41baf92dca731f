"""Image objects.

- `regions`: their statistics and their adjacency graph.
- `segmentation`: multiresolution region merging.
- `growing`: the uniform area round one pixel.
- `object_features`: what describes an object to a classifier.
"""
