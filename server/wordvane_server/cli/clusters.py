"""Commands: cluster texts."""

HEADING = "Cluster texts"
