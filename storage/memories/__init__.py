"""The rows that hold memories. Nothing here checks access, so only `storage` may import it."""
