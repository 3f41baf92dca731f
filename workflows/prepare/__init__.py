"""Preparing an image.

Each algorithm of the group Prepare is a function in the module named by its id. The other modules are their steps.
"""
