"""The `star` command: thin layers over the Python API."""
