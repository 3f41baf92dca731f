"""Several dates of one place.

- `compositing`: one value from the clear dates of each pixel.
- `gaps`: interpolation in time.
- `series`: which bands of a stack are one measurement on different dates.
- `options`: the choices that users have.
"""
