"""MCP and the web console.

Each is a gRPC client that passes on its caller's token, and has no rights of its own.
"""
