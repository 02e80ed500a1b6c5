"""The mathematics, on arrays. Nothing here knows gRPC or the store, or prints."""
