"""The mathematics: arrays in, arrays or frozen values out. It needs NumPy, and SciPy for a few methods.

The values that every topic shares are here: `legend`, `bands`, `moments`, `signatures`, `tables` and `errors`.
`band_identity` says what a band is, `band_matching` pairs two images' bands, and `quality` reads masks.
Each topic is a subpackage. Its `options` module holds its choices and limits, and is quick to import.
"""
