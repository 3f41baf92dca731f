"""Segmentation and object-based classification: a module for each algorithm of the group Objects."""
