"""Long work, run in processes beside the server: progress out, cancellation in."""
