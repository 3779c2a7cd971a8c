import pytest

from star.formats.reading import read
from star.formats.records import Entry, Problem, ReadOptions


class Result:
    def __init__(self, path, **options):
        self.records = list(read(path, ReadOptions(**options)))
        self.entries = [record for record in self.records if isinstance(record, Entry)]
        self.problems = [record for record in self.records if isinstance(record, Problem)]
        self.posts = [entry.post for entry in self.entries]


@pytest.fixture
def load():
    """Read a path to its end."""
    return Result


@pytest.fixture
def write(tmp_path):
    """Write text or bytes under tmp_path, with line ends as given."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
