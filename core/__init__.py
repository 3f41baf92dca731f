"""The mathematics: arrays in, arrays or frozen values out.

Shapes: `pixels` is (bands, n), `scores` is (classes, n), and a window of an image is (bands, rows, columns).
"""
