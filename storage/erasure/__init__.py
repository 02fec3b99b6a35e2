"""Erasure: its two steps, what lets it find all that came of a session, and converting older data for it."""
