"""Self-contained HTML reports, made from the result values of `core`.

- `page`: a report as a list of blocks, and its rendering.
- `chart`, `matrix`, `profiles`, `feature_space`: the charts and tables that reports share.
- `evaluation`, `findings`: the report on training data, and what to fix in it.
- `automatic`, `learning`: the reports of the automatic classifier and of the learning methods.
- `clusters`, `components`, `class_areas`: those of clustering, principal components and class areas.
- `assessment`: those of accuracy assessment and map comparison.
"""
