"""What the server accepts at most. docs/server.md states each figure."""

BODY_BYTES = 4 * 2**20
IMPORT_BYTES = 200 * 2**20
BATCH_QUERIES = 1000
SUGGESTIONS = 100
LISTED_POSTS = 200

NAME_CHARS = 500  # of a user, a tag, an author or a kind
LINE_CHARS = 10_000  # of a URL, a resource id or a title
TEXT_CHARS = 200_000
TAGS = 500
AUTHORS = 10_000

FETCHES_AT_ONCE = 16
