"""The gRPC layer: thin handlers, and the one place each for access, limits and error mapping."""
