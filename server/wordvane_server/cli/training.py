"""Commands: train and evaluate."""

HEADING = "Train and evaluate"
