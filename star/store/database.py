"""The store's file: its schema, format version, transactions and change log."""

import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from star.errors import StoreError

FILE_NAME = "posts.sqlite"
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"STaR")
_PATIENCE_SECONDS = 600

_SCHEMA = (
    "CREATE TABLE changes (seq INTEGER PRIMARY KEY, token TEXT NOT NULL)",
    """CREATE TABLE posts (
        id INTEGER PRIMARY KEY AUTOINCREMENT,  -- the order of arrival
        seq INTEGER NOT NULL,
        key TEXT NOT NULL, user TEXT NOT NULL,
        url_key TEXT,                          -- only where it is not the key
        time INTEGER,                          -- microseconds since 1970
        private INTEGER NOT NULL,
        url TEXT NOT NULL, resource TEXT NOT NULL, title TEXT NOT NULL, text TEXT NOT NULL,
        authors TEXT NOT NULL, year INTEGER, kind TEXT NOT NULL,
        tags TEXT NOT NULL,                    -- a JSON array, as is authors
        UNIQUE (key, user))""",
    "CREATE INDEX posts_by_seq ON posts (seq)",
    "CREATE INDEX posts_by_user ON posts (user)",
    "CREATE INDEX posts_by_url ON posts (url_key) WHERE url_key IS NOT NULL",
    "CREATE TABLE removals (seq INTEGER NOT NULL, id INTEGER NOT NULL, PRIMARY KEY (seq, id)) WITHOUT ROWID",
    # A page belongs to one post, so that fetching for a private post tells nobody else anything.
    """CREATE TABLE pages (
        key TEXT NOT NULL, user TEXT NOT NULL, url TEXT NOT NULL,
        title TEXT NOT NULL, text TEXT NOT NULL, failure TEXT, permanent INTEGER NOT NULL,
        PRIMARY KEY (key, user))""",
    "CREATE TABLE settings (user TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (user, name))",
    "INSERT INTO changes VALUES (0, '')",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class Stamp(NamedTuple):
    """Names a state of the store. The random token tells a restored backup's changes from the original's."""

    seq: int
    token: str


class Database:
    """One connection, for one thread at a time."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        with self._explained():
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._connection = sqlite3.connect(
                self.path, timeout=_PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                self._prepare()
            except BaseException:
                self._connection.close()
                raise

    def _prepare(self) -> None:
        run = self._connection.execute
        if self._is_blank():
            run("PRAGMA journal_mode = WAL")
            with self.transaction("IMMEDIATE"):
                if self._is_blank():
                    for statement in _SCHEMA:
                        run(statement)
        if self.value("PRAGMA application_id") != _APPLICATION_ID:
            raise StoreError(f"{self.path} is not a STaR store: choose another collection folder")
        if (version := self.value("PRAGMA user_version")) > FORMAT_VERSION:
            raise StoreError(f"{self.path} has format {version}, from a newer STaR: upgrade STaR to open it")
        run("PRAGMA synchronous = FULL")
        run("PRAGMA secure_delete = ON")
        run("PRAGMA cache_size = -65536")

    def _is_blank(self) -> bool:
        return not self.value("SELECT count(*) FROM sqlite_schema")

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> StoreError:
        return StoreError(f"cannot use {self.path}: {error}; check the folder, its permissions and free space")

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Any]:
        with self._explained():
            yield from self._connection.execute(sql, parameters)

    def row(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """The first row, or None."""
        try:
            return self._connection.execute(sql, parameters).fetchone()
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        row = self.row(sql, parameters)
        return row[0] if row else None

    @contextmanager
    def transaction(self, kind: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
        """DEFERRED reads one consistent state and waits for nobody; IMMEDIATE takes the writers' lock."""
        with self._explained(), self._connection:
            self._connection.execute(f"BEGIN {kind}")
            yield self._connection

    def stamp(self) -> Stamp:
        return Stamp(*self.row("SELECT seq, token FROM changes ORDER BY seq DESC LIMIT 1"))

    def has_been(self, stamp: Stamp) -> bool:
        return bool(self.value("SELECT 1 FROM changes WHERE seq = ? AND token = ?", stamp))

    def next_seq(self) -> int:
        """Number the change that the open transaction makes."""
        return int(self.value("INSERT INTO changes (token) VALUES (?) RETURNING seq", (secrets.token_hex(8),)))

    def scrub(self) -> None:
        """Leave no deleted text in free space or in the write-ahead log."""
        self.row("VACUUM")
        self.row("PRAGMA wal_checkpoint(TRUNCATE)")
