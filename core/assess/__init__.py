"""Accuracy assessment and area estimation.

- `allocation`, `sample_design`: sample sizes, strata and weights.
- `estimators`: design-based estimates and their standard errors.
- `accuracy`, `reference_points`: the figures of a map.
- `change`: two maps against each other.
"""
