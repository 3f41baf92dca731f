"""Sampling, accuracy and areas.

Each algorithm of the group Assess is a function in the module named by its id. The other modules are their steps.
"""
