"""Preparing an image: a module for each algorithm of the group Prepare."""
