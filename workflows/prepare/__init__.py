"""Preparing an image. Each algorithm is a function in the module named by its id.

- `importscene`: from a downloaded product to reflectance.
- `stack`: joining bands into one image.
- `composite`, `fillgaps`: joining dates and scenes, and interpolating in time.
- `composite_bands`, `dated_images`: the bands and dates that those two work from.
- `indices`: spectral indices. `index_scaling` finds the reflectance scale for them.
- `pca`, `texture`: principal components and texture measures.
"""
