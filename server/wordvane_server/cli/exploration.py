"""Commands: explore a vocabulary."""

HEADING = "Explore a vocabulary"
