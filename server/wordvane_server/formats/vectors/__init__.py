"""Vector files: one module for each format, `reading` to import any of them, and `writing` to export."""
