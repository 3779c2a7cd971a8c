"""One module per method, behind the interface in `base`."""
