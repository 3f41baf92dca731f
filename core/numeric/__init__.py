"""Array routines that know nothing of land cover.

- `arrays`: matrix products, counts and look-ups that stay fast on threads.
- `beta`: the beta and binomial distributions.
- `grouping`: numbering and grouping.
- `diffusion`: local means that stop at edges.
- `windows`: moving windows.
- `quadratic_forms`: the distances behind most classifiers.
- `beta`: the beta distribution.
- `scipy_blas`: matrix products by SciPy's BLAS, for where NumPy's is slow.
- `held_setting`: changing a library's process-wide setting for a moment.
"""
