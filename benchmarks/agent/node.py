"""A lab worker with eight cards and GPU sharing installed."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from lab import commands, record
from lab.layout import CHECKOUT, WORKERS

WORKER = WORKERS[-1]
CARDS = ("H100",) * 8
SLOTS_PER_CARD = 10
TENANTS = len(CARDS) * SLOTS_PER_CARD
LAB_RUN = CHECKOUT / "lab/run"


def kubectl(*arguments: str) -> str:
    return commands.run(LAB_RUN, "kubectl", *arguments)


def on_worker(script: str) -> str:
    return commands.run(LAB_RUN, "ssh", WORKER.name, script)


def fit_cards(cards: tuple[str, ...]) -> None:
    on_worker(f"nvidia-simulator reinstall --cards {','.join(cards)}")
    offered = f"{{.status.allocatable.nvidia\\.com/gpu}}={len(cards) * SLOTS_PER_CARD}"
    kubectl("wait", f"node/{WORKER.name}", f"--for=jsonpath={offered}", "--timeout=120s")


@contextmanager
def eight_card_node() -> Iterator[None]:
    """A lab that was already up stays up, with its own cards back."""
    with ExitStack() as cleanup:
        if record.running_hub() is None:
            cleanup.callback(commands.run, CHECKOUT / "lab/down")
        subprocess.run([CHECKOUT / "lab/up"], stdout=sys.stderr, check=True)
        print("Installing GPU sharing on the lab", file=sys.stderr)
        commands.run(LAB_RUN, "ansible-playbook", "hami.gpu.site")
        cleanup.callback(fit_cards, WORKER.cards)
        fit_cards(CARDS)
        yield
