"""Decision trees and their ensembles, on NumPy alone.

- `forest`: the random forest and extra trees. `fit_forest` grows a `Forest`.
- `boosting`: applying gradient-boosted trees.
- `tree`: one tree, how a pixel walks down it, and its stored form.
- `growing`: growing many trees at once.
- `bins`: each band's values as at most 255 bins.
- `voting`: counting the trees' votes, 64 pixels to a machine word.
"""
