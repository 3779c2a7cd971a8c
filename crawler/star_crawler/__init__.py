"""URL in, page metadata out. The only code that requests pages; it knows nothing of tags."""
