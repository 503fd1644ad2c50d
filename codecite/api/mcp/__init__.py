"""codecite as Model Context Protocol tools, for coding agents. Every tool only reads."""

from codecite.api.mcp.server import http_app, mcp_server

__all__ = ["http_app", "mcp_server"]
