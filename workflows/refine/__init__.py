"""Changing a class map.

Each algorithm of the group Refine is a function in the module named by its id. The other modules are their steps.
"""
