"""Changing a class map: a module for each algorithm of the group Refine."""
