"""Upkeep: each task plans its steps with no lock held, and `running` previews or applies them."""
