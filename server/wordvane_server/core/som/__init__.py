"""Self-organizing maps. Start at `training.train`."""
