"""Unsupervised classification: a module for each algorithm of the group Cluster."""
