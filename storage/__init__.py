"""Keys, sealing and the database."""
