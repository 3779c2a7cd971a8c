import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from star import Collection, Post, knowledge


def post(number, tag="maps"):
    return Post(user="a", resource=str(number), title=f"page w{number}", tags=[tag])


def tags(collection, number):
    return collection.suggest(title=f"w{number}", method="star").tags


@pytest.mark.parametrize("pattern", ["*counts*/*.arrays", "*social*/_*", "*personal*/segments*", "*/seal.json"])
@pytest.mark.parametrize("damage", [lambda file: file.unlink(), lambda file: file.write_bytes(b"x")])
def test_damaged_files_are_rebuilt(tmp_path, pattern, damage):
    with Collection(tmp_path) as collection:
        collection.add([post(1)])
    damage(next((tmp_path / "derived").glob(pattern)))
    with Collection(tmp_path) as collection:
        assert tags(collection, 1) == ["maps"]


def test_a_restored_store_does_not_use_a_later_snapshot(tmp_path):
    Collection(tmp_path / "backup").close()
    with Collection(tmp_path / "live") as collection:
        collection.add([post(1, "lost")])
    shutil.copy(tmp_path / "backup/posts.sqlite", tmp_path / "live")
    with Collection(tmp_path / "live") as collection:
        collection.add([post(1, "kept")])
        assert tags(collection, 1) == ["kept"]


def test_a_reader_follows_a_writer_through_new_snapshots(collection):
    collection.add([post(0)])
    assert tags(collection, 0) == ["maps"]
    with Collection(collection.folder) as writer:
        writer.add(post(n, "bulk") for n in range(knowledge.MAX_CHANGES + 1))
    assert len(list(collection.folder.glob("derived/*counts*"))) == 1
    assert tags(collection, 0) == ["bulk"]


def test_threads_share_a_collection(collection):
    def add_and_ask(number):
        collection.add([post(number, f"t{number}")])
        return tags(collection, number)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add_and_ask, range(12))) == [[f"t{n}"] for n in range(12)]
