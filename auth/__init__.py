"""Tokens, narrowing, and the one rule for who may read or change what."""
