"""Sealing, and the hierarchy of keys."""
