"""Clustering, projecting and ranking sets of items."""
