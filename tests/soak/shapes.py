"""Seeded pods of mixed shapes, and what becomes of each."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path

REPORTS = "/var/tmp/hami-soak"
_PROGRAM = Path(__file__).with_name("tenant.py").read_text()
_UNTIL_STOPPED = 3600


class Fate(Enum):
    COMPLETES = "completed"
    DELETED_RUNNING = "deleted while running"
    DELETED_EARLY = "deleted early"


@dataclass(frozen=True)
class Shape:
    spec: dict
    annotations: dict
    fate: Fate = Fate.COMPLETES
    is_forced: bool = False  # Its deletion does not wait for the kubelet.
    delay: float = 0  # From its creation to an early deletion.
    reuses_name: bool = False


def draw(random):
    (fate,) = random.choices(list(Fate), (76, 12, 12))
    seconds = random.uniform(0, 1.5) if fate is Fate.COMPLETES else _UNTIL_STOPPED
    (layout,) = random.choices(("one", "two", "init", "only init", "sidecar", "all"), (80, 6, 5, 3, 4, 2))
    main = [_container("main", {} if layout == "only init" else _limits(random), seconds)]
    first = []
    if layout in ("two", "all"):
        main.append(_container("second", _limits(random) if random.random() < 0.7 else {}, seconds))
    if layout in ("sidecar", "all"):
        first.append(_container("sidecar", _limits(random), _UNTIL_STOPPED) | {"restartPolicy": "Always"})
    if layout in ("init", "only init", "all"):
        first.append(_container("init", _limits(random), 0))
    policies = {
        "hami.io/node-scheduler-policy": random.choice(("binpack", "spread", "spread", "pack")),
        "hami.io/gpu-scheduler-policy": random.choice(("binpack", "spread")),
    }
    is_forced = fate is not Fate.COMPLETES and random.random() < 0.5
    return Shape(_spec(main, first), policies, fate, is_forced, random.uniform(0, 3), random.random() < 0.5)


def whole_card(uuid):
    return Shape(_spec([_container("main", {"gpu": 1}, 0)], []), {"nvidia.com/use-gpuuuid": uuid})


def _limits(random):
    """Any three fit on one of the lab's workers together."""
    (size,) = random.choices(
        (
            {"gpumem": random.randrange(700, 4000)},
            {"gpumem": random.randrange(4000, 12000)},
            {"gpumem-percentage": random.randrange(5, 25)},
        ),
        (70, 15, 15),
    )
    cores = {"gpucores": random.randrange(1, 30)} if random.random() < 0.4 else {}
    return random.choices(({}, {"gpu": 1}, {"gpu": 2}), (30, 62, 8))[0] | size | cores


def _container(name, limits, seconds):
    return {
        "name": name,
        "image": "python:3.13-slim",
        "command": ["python3", "-S", "-c", _PROGRAM, name, f"{seconds:.2f}"],
        "env": [{"name": "POD_UID", "valueFrom": {"fieldRef": {"fieldPath": "metadata.uid"}}}],
        "resources": {"limits": {f"nvidia.com/{key}": str(amount) for key, amount in limits.items()}},
        "volumeMounts": [{"name": "reports", "mountPath": "/reports"}],
    }


def _spec(containers, init_containers):
    return {
        "containers": containers,
        "initContainers": init_containers,
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 5,
        # A network and a token would cost the lab much, and show nothing about cards.
        "hostNetwork": True,
        "automountServiceAccountToken": False,
        "volumes": [{"name": "reports", "hostPath": {"path": REPORTS, "type": "DirectoryOrCreate"}}],
    }
