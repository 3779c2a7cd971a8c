"""From lists of posts to what each list says of each tag."""

from functools import cached_property

import numpy as np

from star.folksonomy.counts import Folksonomy, Lists
from star.folksonomy.votes import Tally, Votes
from star_indexes.ragged import Floats, Ints, counted, highest, places, sums


class Ballots(Tally):
    """The tags of some lists of posts, grouped by list."""

    def __init__(self, counts: Folksonomy, lists: Lists) -> None:
        tags, self.posts = counts.post_tags.values.gather(lists.positions)
        super().__init__(lists.owners[self.posts], tags)
        self.lists = lists
        self.lengths = np.bincount(lists.owners, minlength=len(lists.sizes))

    @cached_property
    def recency(self) -> Ints:
        """Each post's place in its list, the newest first."""
        return places(self.lists.owners)

    def share(self, weights: Floats, doubt: float = 0) -> Floats:
        """The weighted share of a list's posts that have each tag. `doubt` is the weight of one more without it."""
        totals = sums(self.lists.owners, weights, len(self.lengths)) + doubt
        return self.sum(weights[self.posts]) / totals.clip(1e-30)[self.owners]

    def rate(self) -> Floats:
        return self.count() / (self.lengths[self.owners] + 1)

    def peaks(self, values: Floats) -> Floats:
        return highest(self.owners, values, len(self.lengths))

    def uses(self, owner: int, tag: int) -> tuple[int, int]:
        """How many of a list's posts have the tag, and how many it has in all."""
        return int(self.count()[(self.owners == owner) & (self.tags == tag)].sum()), int(self.lengths[owner])


def tag_counts(counts: Folksonomy, lists: Lists) -> tuple[Votes, Ints]:
    """How many posts of each list have each tag, and each list's length. Quicker than `Ballots`."""
    tags, posts = counts.post_tags.values.gather(lists.positions)
    bits = len(counts.tags).bit_length()
    cells, uses = counted((lists.owners << bits)[posts] | tags)
    lengths = np.bincount(lists.owners, minlength=len(lists.sizes))
    return Votes(cells >> bits, cells & (1 << bits) - 1, uses.astype(np.float64)), lengths
