"""Commands: import and export."""

HEADING = "Import and export"
