"""What upkeep stores: its previews, its progress, and the copies that undo needs."""
