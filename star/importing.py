"""From a file's records to posts that can be stored."""

from collections.abc import Callable, Iterable, Iterator

from star.errors import InputError
from star.formats.records import Entry, Problem, Record

DEFAULT_USER = "me"


def usable_entries(
    records: Iterable[Record], *, user: str | None, report: Callable[[Problem], None]
) -> Iterator[Entry]:
    """The entries that name a resource, with `user` as the owner of those that name nobody.

    Everything else is reported. If that leaves nothing, the file as a whole fails.
    """
    usable, first_problem = False, None
    for record in records:
        if isinstance(record, Entry):
            post = record.post
            if not (post.url.strip() or post.resource.strip() or post.title.strip()):
                record = Problem(record.place, "no url, resource or title")
            elif not post.user.strip():
                if not user:
                    raise InputError(f"{record.place} names no user: say whose posts these are with --user")
                post.user = user
        if isinstance(record, Entry):
            usable = True
            yield record
        else:
            first_problem = first_problem or record
            report(record)
    if first_problem and not usable:
        raise InputError(f"no usable record; the first problem is at {first_problem.place}: {first_problem.reason}")
