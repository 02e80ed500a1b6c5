"""Commands: look up."""

HEADING = "Look up"
