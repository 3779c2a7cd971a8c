"""SQLite, the only source of truth."""
