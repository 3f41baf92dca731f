"""Sampling, accuracy and areas: a module for each algorithm of the group Assess."""
