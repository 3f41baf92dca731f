"""Image objects.

- `regions`: their statistics and their adjacency graph.
- `segmentation`, `seeds`: multiresolution region merging, and its first step.
- `growing`: the uniform area round one pixel.
- `object_features`: what describes an object to a classifier.
- `options`: the choices that users have.
"""
