"""The computed map of a repository: what it is, its modules, its entry points and its calls."""
