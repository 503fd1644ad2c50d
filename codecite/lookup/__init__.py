"""Exact look-ups, such as links, usages and history, for questions, a model's tools and MCP."""
