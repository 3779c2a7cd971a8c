"""Work on a Dask cluster. It needs the extra named `cluster`, and no file system shared with the workers."""

from star.errors import StarError


class ClusterError(StarError):
    """The cluster cannot be reached, or cannot do the work."""
