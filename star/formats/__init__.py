"""Files in, posts out. `reading.read` is the way in."""
