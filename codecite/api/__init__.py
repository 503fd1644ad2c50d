"""The front ends for a team: HTTP, the web page, Slack and MCP. They only call the facade."""
