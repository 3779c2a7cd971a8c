"""A process that warms up on one file of posts, times the answers to another, and prints both as JSON.

python -m eval.batch_worker COLLECTION METHOD WARM_UP TEST
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

from eval import measuring, sets
from star import Collection


def measure(folder: Path, method: str, warm_up: Path, test: Path) -> tuple[measuring.Cost, dict[str, Any]]:
    """The seconds of the timed answers with the whole process's memory, and all that it printed."""
    whole, printed = measuring.run(sys.executable, "-m", __name__, folder, method, warm_up, test)
    result = json.loads(printed)
    return measuring.Cost(result["wall"], result["cpu"], whole.megabytes), result


def main(folder: str, method: str, *files: str) -> None:
    warm_up, test = ([post.as_query() for post in sets.posts_in(Path(file))] for file in files)
    opened = time.perf_counter()
    with Collection(folder) as collection:
        list(collection.suggest_many(warm_up, method=method))
        wall, cpu = time.perf_counter(), time.process_time()
        answers = [answer.tags for answer in collection.suggest_many(test, method=method)]
        times = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu, "warm_up": wall - opened}
    json.dump(times | {"answers": answers}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
