"""The experiments behind docs/blend.md."""

import sys
from collections.abc import Sequence

from eval.sets import ALL_SETS, load
from star.evaluation import Split, by_date, by_user

_RULES = {
    "bookmarks": (by_user, 0.1),
    "bibsonomy-text": (by_date, 0.2),
    "bibsonomy-core": (by_user, 1),
    "lobsters": (by_date, 0.05),
    "lastfm": (by_date, 0.05),
}


def named_sets() -> Sequence[str]:
    """Those on the command line, or all."""
    return [word for word in sys.argv[1:] if not word.startswith("-")] or ALL_SETS


def test_split(name: str) -> Split:
    return Split(load(name, "train"), load(name, "test"), "the set's two files")


def validation_split(name: str) -> Split:
    """The training file, split again by its set's own rule."""
    rule, size = _RULES[name]
    return rule(load(name, "train"), size)
