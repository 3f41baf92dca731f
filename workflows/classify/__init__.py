"""Supervised classification.

Each algorithm of the group Classify is a function in the module named by its id. The other modules are their steps.
"""
