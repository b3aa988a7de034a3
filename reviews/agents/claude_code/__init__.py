"""Using the Claude Code program as a model provider, with our tools served to it over MCP."""
