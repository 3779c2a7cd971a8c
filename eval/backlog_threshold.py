"""Choose the probability above which `star tag` adds a tag, then measure that choice on the test file.

    python -m eval.backlog_threshold

The choice sees only `bookmarks`' training file: each user's newest tenth is tagged from the rest.
"""

import math
from collections import defaultdict
from dataclasses import replace

from eval.sets import collection_of, load, print_table
from star import Post
from star.backlog import MIN_PROBABILITY, Proposals, propose
from star.tags import tag_key

TARGET = 0.7
THRESHOLDS = [step / 20 for step in range(4, 19)]
HEADER = ["Probability", "Right", "Posts that get a tag", "Tags added"]


def newest_tenth(posts: list[Post]) -> tuple[list[Post], list[Post]]:
    by_user: dict[str, list[Post]] = defaultdict(list)
    for post in sorted(posts, key=lambda post: post.time.timestamp() if post.time else -math.inf):
        by_user[post.user].append(post)
    held = {id(post) for own in by_user.values() for post in own[len(own) - len(own) // 10 :]}
    return [post for post in posts if id(post) not in held], [post for post in posts if id(post) in held]


def proposed(known: list[Post], backlog: list[Post]) -> Proposals:
    with collection_of(known) as collection:
        collection.refresh()
        proposals = propose(collection, [replace(post, tags=()) for post in backlog], min_probability=0)
    if not proposals.calibrated:
        raise SystemExit("the default method's scores are not probabilities")
    return proposals


def outcome(proposals: Proposals, truth: list[Post], threshold: float) -> tuple[float, float, float, int]:
    """A tag is right if the post's owner gave it."""
    right = added = reached = 0
    for proposal in proposals.considered:
        tags = {tag_key(s.tag) for s in proposal.suggestions if s.score >= threshold}
        right += len(tags & set(map(tag_key, truth[proposal.index].tags)))
        added += len(tags)
        reached += bool(tags)
    return threshold, right / max(added, 1), reached / len(truth), added


def main() -> None:
    train, test = load("bookmarks", "train"), load("bookmarks", "test")
    older, newer = newest_tenth(train)
    proposals = proposed(older, newer)
    outcomes = [outcome(proposals, newer, threshold) for threshold in THRESHOLDS]
    print(f"Validation, {len(newer):,} posts\n")
    print_table(HEADER, outcomes)
    chosen = next(threshold for threshold, right, *_ in outcomes if right >= TARGET)
    print(
        f"The lowest that reaches {TARGET} is {chosen}; the default is {MIN_PROBABILITY}. Test, {len(test):,} posts\n"
    )
    proposals = proposed(train, test)
    print_table(HEADER, [outcome(proposals, test, threshold) for threshold in (chosen, 0.7, 0.9)])


if __name__ == "__main__":
    main()
