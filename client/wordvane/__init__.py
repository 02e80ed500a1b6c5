"""The Python client of Wordvane."""
