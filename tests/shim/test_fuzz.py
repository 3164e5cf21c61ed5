"""Damaged files never crash or hang a program, nor lift its limit. The sanitizers watch these too."""

import random
import re

from tests.shim.harness import GIB, MIB
from tests.support.damage import damaged_bytes

# Each case runs in a forked child, whose shim starts afresh. Its status says: 0 refused, 1 limited, 2 not limited.
TRY_EACH = """
answer = []
for content, limit in cases:
    with open(path, "r+b") as file:
        file.write(content)
        if is_whole:
            file.truncate()
    if not (child := os.fork()):
        started = not program.open(0)
        if started:
            program.allocate(small)
            program.release()
        os._exit(started and (1 if program.allocate(limit + small) else 2))
    answer.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


def outcomes(container, name, cases, *, is_whole=False):
    options = {"path": str(container.directory / name), "cases": cases, "small": 8 * MIB, "is_whole": is_whole}
    return set(container.spawn().evaluate(TRY_EACH, **options))


def test_a_damaged_limits_file_is_refused_or_means_what_it_says(node):
    container = node.container(GIB, cores=30)
    texts = damaged_bytes((container.directory / "limits").read_bytes(), 300)
    stated = ((text, re.search(rb"card \S+ +(\d{1,15}) ", text)) for text in texts)
    cases = [(text, int(limit[1]) if limit else 0) for text, limit in stated]

    assert outcomes(container, "limits", cases, is_whole=True) == {0, 1}


def test_a_scribbled_region_lifts_no_limit(node):
    container, dice = node.container(GIB, cores=30), random.Random(1)
    container.start().finish()
    used = (container.directory / "region").read_bytes()[:32768]
    # The header, and the first card's account with each process's first entries.
    places = [place for place in range(8, len(used), 8) if any(used[place - 8 : place + 64]) or place < 64]
    words = [0, 1, -1, -GIB, -(2**63), 2**63 - 1, 2**31, 1024, 1025]
    cases = []
    for _ in range(200):
        content = bytearray(used)
        for place in dice.sample(places, 3):
            content[place : place + 8] = dice.choice(words).to_bytes(8, "little", signed=True)
        cases.append((bytes(content), GIB))

    assert {1} <= outcomes(container, "region", cases) <= {0, 1}


def test_damaged_feedback_changes_nothing(node):
    container = node.container(GIB, cores=30)
    cases = [(content, GIB) for content in damaged_bytes((container.directory / "feedback").read_bytes(), 100)]

    assert outcomes(container, "feedback", cases, is_whole=True) == {1}
