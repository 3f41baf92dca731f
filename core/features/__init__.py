"""Features derived from an image's bands.

- `band_roles`: which band is red, near infrared and so on.
- `indices`: NDVI and other normalised differences.
- `components`: principal components.
- `texture`: local statistics and grey-level co-occurrence measures.
- `cell_sums`: the sums behind energy and entropy, without building a co-occurrence matrix.
- `options`: the choices that users have.
"""
