import subprocess
import sys

DEEP_AFTER_START = """
import contextlib, json, sys
from star_indexes import jvm

jvm.start()
sys.setrecursionlimit(20_000)
with contextlib.suppress(RecursionError):
    json.loads("[" * 100_000)
print("survived")
"""


def test_the_jvm_leaves_python_its_stack():
    done = subprocess.run([sys.executable, "-c", DEEP_AFTER_START], capture_output=True, text=True)
    assert done.stdout == "survived\n"
