"""Signatures and training data.

Each algorithm of the group Train is a function in the module named by its id. The other modules are their steps.
"""
