"""Related tags: the cosine between tags' Hebbian features of the resource-tag projection."""

import numpy as np

from star.errors import InputError
from star.folksonomy.counts import scope_of
from star.folksonomy.hebbian import hebbian_features
from star.folksonomy.projections import Projections, binary
from star.folksonomy.spelling import spell
from star.knowledge import Knowledge
from star.methods.audiences import audience_of
from star.posts import Suggestion
from star.tags import tag_key
from star_indexes.ragged import Floats, significant

FEATURES, RATE, ZEROS, EPOCHS = 30, 0.02, 3, 100
CANDIDATES = 40


def _directions(projections: Projections) -> Floats:
    # Without empty cells every feature would only learn that a tag given once is given once.
    features = hebbian_features(binary(projections.resource_tag), FEATURES, rate=RATE, zeros=ZEROS, epochs=EPOCHS)[1]
    directions: Floats = features / np.linalg.norm(features, axis=1, keepdims=True)
    return directions


def related_tags(knowledge: Knowledge, tag: str, user: str, limit: int) -> list[Suggestion]:
    """Among the tags that most often share a resource with this one, in the posts that the user may see."""
    counts = knowledge.counts
    users = counts.users.ids([user])
    audience = audience_of(knowledge, int(users[0]))
    projections = audience.projections
    (number,) = projections.tags.numbers(counts.tags.ids([tag_key(tag.strip())]))
    if number < 0:
        raise InputError(f"no post has the tag {tag!r}")
    matrix = binary(projections.resource_tag)
    shared = matrix[matrix[:, [number]].nonzero()[0]].sum(axis=0)
    shared[number] = 0
    # The features of a rare tag are mostly chance, so only frequent companions compete.
    candidates = np.argsort(-shared, kind="stable")[: min(max(CANDIDATES, limit), np.count_nonzero(shared))]
    directions = audience.model("tag directions", _directions)
    cosines = significant(directions[candidates] @ directions[number])
    order = np.argsort(-cosines, kind="stable")[:limit]
    ids = projections.tags.ids[candidates[order]]
    spellings, new = spell(counts, scope_of(users).repeat(len(ids)), ids, [counts.tags[id] for id in ids])
    new = new & bool(user)  # with nobody asking, no tag is new
    return list(map(Suggestion, spellings, cosines[order].tolist(), new.tolist()))
