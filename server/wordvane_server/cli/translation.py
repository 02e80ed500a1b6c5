"""Commands: translate."""

HEADING = "Translate"
