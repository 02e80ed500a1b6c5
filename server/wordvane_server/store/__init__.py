"""Immutable versions of models, maps and translators, with aliases and atomic publishing."""
