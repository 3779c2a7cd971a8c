"""Text in, BM25 neighbours out. The only code that touches Java; it knows nothing of tags."""
