"""Memory tools for any agent that speaks the Model Context Protocol. Needs the `mcp` extra."""
