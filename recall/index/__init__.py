"""The search indexes, and the part of each that a caller may read."""
