"""The optional `semantic` extra: sentence embeddings of posts and tags."""
