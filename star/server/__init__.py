"""The HTTP API and the web page: thin layers over `Collection`."""
