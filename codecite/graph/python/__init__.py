"""Python, resolved in depth: scopes, imports, receivers and pytest."""
