"""Scoring a search, and choosing what Route puts in a prompt."""
