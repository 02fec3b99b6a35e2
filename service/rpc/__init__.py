"""The handlers. Each parses a request, asks storage, and builds the reply."""
