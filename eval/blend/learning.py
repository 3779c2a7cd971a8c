"""blend against star as a collection grows, and for users who are new to a large one.

python -m eval.blend.learning [SET...]
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from eval.blend import named_sets
from eval.sets import collection_of, load, print_table
from star import Post
from star.evaluation.metrics import CUTOFF, judge

SIZES = (0, 10, 100, 1000)
_FEW_USERS = 10


def compared(train: Sequence[Post], test: Sequence[Post]) -> str:
    with collection_of(train) as collection:
        answers = (collection.suggest_many(map(Post.as_query, test), method=method) for method in ("blend", "star"))
        judged = [judge([post.tags for post in test], [answer.tags for answer in each]) for each in answers]
    return " / ".join(f"{judgements.means(CUTOFF)['f1']:.3f}" for judgements in judged)


def rows(names: Sequence[str]) -> Iterator[list[object]]:
    for name in names:
        train, test = load(name, "train"), load(name, "test")
        users = Counter(post.user for post in test)
        alone = len(users) < _FEW_USERS  # then the collection is that of the user with the most test posts
        new = {users.most_common(1)[0][0]} if alone else {post.user for post in test[:: len(test) // 100]}
        their_test = [post for post in test if post.user in new]
        newcomers = compared([post for post in train if post.user not in new], their_test)
        if alone:
            train, test = [post for post in train if post.user in new], their_test
        yield [name, *(compared(train[len(train) - size :], test) for size in SIZES), newcomers]


if __name__ == "__main__":
    print_table(["Set", *(f"{size:,} posts" for size in SIZES), "New users"], rows(named_sets()))
