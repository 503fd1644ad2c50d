"""The routes, by subject. Each parses, calls the facade and returns its records as JSON."""
