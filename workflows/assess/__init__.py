"""Sampling, accuracy and areas. Each algorithm is a function in the module named by its id.

- `sample`: drawing points. `sampling` picks the pixels, `sample_layer` writes them and `enlarging` adds more.
- `assess`: accuracy and error-adjusted areas, `against_points` or `against_pixels`.
- `sample_points`, `label_sheet`, `reference`: reading reference points and their labels, and placing them on a map.
- `own_training`: whether the reference data trained the map.
- `areas`: class areas. `zones` reads the zones for it and for `assess`.
- `compare`: the differences between two maps.
"""
