"""Commands: map words."""

HEADING = "Map words"
