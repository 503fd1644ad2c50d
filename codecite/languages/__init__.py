"""What codecite knows of each programming language: one table row, and its query files."""
