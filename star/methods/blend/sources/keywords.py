"""The queries' most telling words, as tags that the user cannot have seen."""

from collections.abc import Callable

import numpy as np
import regex

from star.batch import Batch
from star.folksonomy.counts import Facet, Folksonomy
from star.folksonomy.phrases import Match, Mentions
from star.folksonomy.votes import Tally
from star.posts import Query
from star.tags import tag_key
from star_indexes.analysis import MAX_CHARACTERS, words
from star_indexes.ragged import Floats, Ints, best

_PER_QUERY = 6
_AS_WRITTEN = regex.compile(r"(?:\.(?=net\b))?[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:\+\+|#)?")
FILLERS = frozenset(
    """about after all also any been can cant could do does doesnt dont from get had has have he her here his home how
    http https im its just may me more most much my new now one only other our out over page really she should so some
    than them those too up us use using very via vs we welcome were what when where which while who why would www you
    your das dem den der des die ein eine fur im ist mit und von zu zum zur de del du el en et la le les los""".split()
)


def keywords(
    counts: Folksonomy, batch: Batch, weights: Floats, seen: Callable[[Facet, Ints, Ints], Ints]
) -> tuple[Mentions, list[str]]:
    """Each occurrence of a keyword, and the keywords that are nobody's tag, whose ids follow those of the known tags.

    `weights` has a value for each word, and `seen` counts posts that a query's user may see.
    """
    texts = batch.texts
    fit = [1 < len(word) < 30 and word not in FILLERS and not word.isdigit() for word in texts.words]
    at = np.flatnonzero((texts.terms != texts.STOP) & np.array(fit, bool))
    bag = Tally(texts.owners[at], texts.terms[at] - texts.terms.min(initial=0))
    first = len(fit) - bag.max(len(fit) - at).astype(np.int64)
    posts = seen(Facet.ALL, bag.owners, np.zeros_like(first))
    rarity = np.log((posts + 10) / (seen(Facet.TERM, bag.owners, texts.terms[first]) + 2))
    chosen = best(bag.owners, (bag.sum(weights[at]) * rarity).astype(np.float32), _PER_QUERY, first)

    owners, written = bag.owners[chosen], list(map(_unfolded, batch.described))
    folded = map(texts.words.__getitem__, first[chosen].tolist())
    keys = [written[owner].get(word, word) for owner, word in zip(owners.tolist(), folded, strict=True)]
    tags, new = counts.tags.ids(keys), dict[str, int]()
    for i in np.flatnonzero(tags < 0).tolist():
        tags[i] = len(counts.tags) + new.setdefault(keys[i], len(new))

    by_term = np.full(len(first), -1)
    by_term[chosen] = np.where(seen(Facet.TAG, owners, tags) > 0, -1, tags)
    kept = np.flatnonzero(by_term[bag.groups] >= 0)
    return Mentions(by_term[bag.groups[kept]], at[kept], at[kept] + 1, np.full(len(kept), Match.EXACT)), list(new)


def _unfolded(query: Query) -> dict[str, str]:
    """The words that analysis changes, such as köln and c++, by what it makes of them."""
    text = f"{query.title} {query.text}"[:MAX_CHARACTERS].lower()
    if text.isascii() and not any(sign in text for sign in ("++", "#", ".net")):
        return {}
    changed = (word for word in dict.fromkeys(_AS_WRITTEN.findall(text)) if not (word.isascii() and word.isalnum()))
    return {"".join(words(word)): tag_key(word) for word in changed}
