"""Seeded damage to valid input, for fuzzing the parsers."""

import json
import random
from copy import deepcopy

TOKENS = [b"", b"\0", b"\n", b" ", b"-1", b"0", b"9" * 25, b"1e999", b"\xff\xff\xff\xff", b"[" * 3000, b'"', b",", b";"]
VALUES = [
    None,
    True,
    -1,
    0,
    1.5,
    2**70,
    float("inf"),
    float("nan"),
    "",
    "x",
    "\ud800",
    "9" * 5000,
    [],
    [[]],
    {},
    {"": {}},
]


def damaged_bytes(valid, count, seed=1):
    dice = random.Random(seed)
    for _ in range(count):
        data = bytearray(valid)
        for _ in range(dice.randint(1, 3)):
            start = dice.randrange(len(data) + 1)
            data[start : start + dice.choice([0, 1, 1, 4, 40])] = dice.choice([dice.randbytes(1), dice.choice(TOKENS)])
        yield bytes(data)


def damaged_json(valid):
    """Each value in turn, replaced by each of another kind, and then random damage to the text."""
    document = json.loads(valid)
    for *parents, last in _paths(document):
        for value in VALUES:
            target = copy = deepcopy(document)
            for step in parents:
                target = target[step]
            target[last] = value
            yield json.dumps(copy)
    yield from damaged_text(valid)


def damaged_text(valid, count=1000):
    return (data.decode(errors="replace") for data in damaged_bytes(valid.encode(), count))


def _paths(tree):
    steps = tree if isinstance(tree, dict) else range(len(tree)) if isinstance(tree, list) else ()
    for step in steps:
        yield (step,)
        yield from ((step, *path) for path in _paths(tree[step]))
