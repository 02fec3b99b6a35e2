"""Memory, principal and error types. No I/O."""
