"""The Wordvane server."""
