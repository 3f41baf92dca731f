"""Signatures and training data: a module for each algorithm of the group Train."""
