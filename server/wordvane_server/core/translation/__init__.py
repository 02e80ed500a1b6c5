"""Aligning two models from a dictionary, and translating between them."""
