"""Unsupervised classification.

Each algorithm of the group Cluster is a function in the module named by its id. The other modules are their steps.
"""
