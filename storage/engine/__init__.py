"""SQLite and PostgreSQL behind one interface, and the list of tables."""
