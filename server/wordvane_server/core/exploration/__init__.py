"""Exploring a vocabulary: related words, spectra, orders and taxonomies."""
