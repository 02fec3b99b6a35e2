"""The `sealmem` command."""
