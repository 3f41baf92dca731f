"""Supervised classification: a module for each algorithm of the group Classify."""
