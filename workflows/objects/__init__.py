"""Segmentation and object-based classification.

Each algorithm of the group Objects is a function in the module named by its id. The other modules are their steps.
"""
