"""A ranker that each collection learns from its own posts, over many sources of evidence."""
