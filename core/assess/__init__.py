"""Accuracy assessment and area estimation.

- `options`, `allocation`: the designs, sample sizes and their allocation to strata.
- `sample_design`, `integrity`: what a sample's fields record, and what has happened to it since it was drawn.
- `labelling`, `label_table`: the interpreters' fields, and what their labels mean.
- `estimators`: design-based estimates and their standard errors.
- `intervals`, `proportions`: confidence intervals that cover, also when labels are missing.
- `accuracy`, `reference_points`: the figures of a map.
- `difference`: whether one map is more accurate than another.
- `change`: the classes of a change map.
"""
