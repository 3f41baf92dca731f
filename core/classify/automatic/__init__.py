"""The automatic classifier: a blend of forests and networks, tuned on held-out training areas.

- `classifier`: `AutomaticClassifier`, which scores a block of an image.
- `scaling`, `neighbourhood`: the features of a pixel and of its surroundings.
- `members`: the four learners, and their `Blend`.
- `sampling`: which training pixels to learn from.
- `validation`: holding out whole training areas, and what that shows.
- `tuning`: the blend's weights, the weight of the context, and the calibration.
"""
