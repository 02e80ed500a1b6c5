"""The `wordvane` command: `serve`, and thin users of the SDK."""
