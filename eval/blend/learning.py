"""blend against star as a collection grows, and for users who are new to a large one.

python -m eval.blend.learning [SET...]
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eval.blend import named_sets, test_split
from eval.sets import print_table
from star.evaluation import Lab, Split

SIZES = (0, 10, 100, 1000)


def compared(split: Split) -> str:
    with Lab(split) as lab:
        return " / ".join(f"{lab.run(method).f1():.3f}" for method in ("blend", "star"))


def newest(split: Split, size: int) -> Split:
    """Only the newest training posts. With none, one untagged post stands in, since a split cannot be empty."""
    return replace(split, train=split.train[-size:] if size else [replace(split.train[0], tags=[])])


def rows(names: Sequence[str]) -> Iterator[list[object]]:
    for name in names:
        split = test_split(name)
        if name == "bookmarks":  # one person's collection: that of the user with the most test posts
            users = [post.user for post in split.test]
            user = max(sorted(set(users)), key=users.count)
            own, others = ([post for post in split.train if (post.user == user) == mine] for mine in (True, False))
            split = replace(split, train=own, test=[post for post in split.test if post.user == user])
            newcomers = replace(split, train=others)
        else:
            new = {post.user for post in split.test[:: len(split.test) // 100]}
            train = [post for post in split.train if post.user not in new]
            newcomers = replace(split, train=train, test=[post for post in split.test if post.user in new])
        yield [name, *(compared(newest(split, size)) for size in SIZES), compared(newcomers)]


if __name__ == "__main__":
    print_table(["Set", *(f"{size:,} posts" for size in SIZES), "New users"], rows(named_sets()))
