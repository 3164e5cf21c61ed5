"""A lab worker with eight cards and GPU sharing installed."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from lab import commands
from lab.layout import WORKERS

from ..lab_session import LAB_RUN, running_lab

WORKER = WORKERS[-1]
CARDS = ("H100",) * 8
SLOTS_PER_CARD = 10
TENANTS = len(CARDS) * SLOTS_PER_CARD


def kubectl(*arguments: str) -> str:
    return commands.run(LAB_RUN, "kubectl", *arguments)


def on_worker(script: str) -> str:
    return commands.run(LAB_RUN, "ssh", WORKER.name, script)


def fit_cards(cards: tuple[str, ...]) -> None:
    on_worker(f"nvidia-simulator reinstall --cards {','.join(cards)}")
    offered = f"{{.status.allocatable.nvidia\\.com/gpu}}={len(cards) * SLOTS_PER_CARD}"
    kubectl("wait", f"node/{WORKER.name}", f"--for=jsonpath={offered}", "--timeout=120s")


def install(agent_values: dict[str, str]) -> None:
    print("Installing GPU sharing on the lab", file=sys.stderr)
    variables = {"hami_values": {"devicePlugin": agent_values}} if agent_values else {}
    commands.run(LAB_RUN, "ansible-playbook", "hami.gpu.site", "-e", json.dumps(variables))


@contextmanager
def eight_card_node(strategy: str | None) -> Iterator[None]:
    """A lab that was already up stays up, with its own cards and the default injection mode."""
    with running_lab(), ExitStack() as cleanup:
        install({"deviceListStrategy": strategy} if strategy else {})
        if strategy:
            cleanup.callback(install, {})
        cleanup.callback(fit_cards, WORKER.cards)
        fit_cards(CARDS)
        yield
