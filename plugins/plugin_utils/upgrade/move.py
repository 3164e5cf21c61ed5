"""Moving the release to another revision while GPU pods run: the scheduler, a canary, the rest."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ..cordon import cordoned_by, set_cordon
from ..errors import SiteError
from ..objects import holds_gpus, name_of
from ..site import helm
from ..site.nearby import nodes_named, path_of_pod
from ..site.snapshot import ready_nodes
from ..text import listed
from .agents import hold_agents, outdated_agents, release_agents
from .guard import dropped_runtime_class
from .serving import Serving
from .work import Work

CORDON_OWNER = "hami-upgrade"
# For the bindings that a scheduler had already decided on. A new leader holds its first for over a second.
_BINDING_SECONDS = 3


@dataclass(frozen=True)
class Pace:
    upgrade_canary: str
    upgrade_batch_size: int


@dataclass(frozen=True)
class Move:
    work: Work
    pace: Pace
    load: Mapping[str, int]  # GPU pods by node. The emptiest most likely has room for the smoke Job.

    def run(self, changes: Sequence[Callable[[], object]], *, undo_to: int, fallback: int) -> None:
        """Each change makes a Helm revision. `fallback` is where hami.gpu.rollback goes if this run is killed."""
        self.work.confirm_lock()
        hold_agents(self.work, fallback)
        try:
            for change in changes:
                self._apply(change)
        except SiteError as error:
            self.work.confirm_lock()
            self.work.say(f"A step failed. Going back to revision {undo_to}.")
            raise SiteError(f"{error}\n{self._undo(undo_to)}") from error
        release_agents(self.work)

    def _apply(self, change: Callable[[], object]) -> None:
        serving, before = Serving(self.work), self.work.installed_values()
        self.work.say("Replacing the scheduler.")
        change()
        serving.wait_for_scheduler()
        if needed := dropped_runtime_class(self.work.installed_values(), before):
            self.work.wait(lambda: self._admitted_without(needed, before["resourceName"]))
        waiting, is_proven = self._nodes_to_do(), False
        while waiting:
            # A full node proves nothing, so the next one is a canary too.
            size = self.pace.upgrade_batch_size if is_proven else 1
            batch, waiting = waiting[:size], waiting[size:]
            self._replace_agents(batch, serving)
            is_proven |= serving.smoke(batch)
            self._uncordon(batch)
            self.work.say(f"Done: {listed(batch)}; {len(waiting)} to go.")

    def _admitted_without(self, runtime_class: str, resource: str) -> list[str]:
        """Such a pod would get no driver from the agents that are to come."""
        return [
            f"{name_of(pod)} still waits, and lacks the RuntimeClass {runtime_class}, so create it again"
            for pod in self.work.cluster.items("/api/v1/pods", field_selector="status.phase=Pending")
            if holds_gpus(pod, resource) and not (pod["spec"].get("nodeName") or pod["spec"].get("runtimeClassName"))
        ]

    def _undo(self, revision: int) -> str:
        """Agents first: the scheduler's pods may need the nodes that are cordoned."""
        work = self.work
        try:
            newest = helm.read_release(work.cluster, work.settings.namespace)
            if newest and newest.revision != revision:
                helm.manage(work.settings, "rollback", helm.RELEASE, str(revision))
            serving, nodes, size = Serving(work), self._nodes_to_do(), self.pace.upgrade_batch_size
            for batch in (nodes[start : start + size] for start in range(0, len(nodes), size)):
                self._replace_agents(batch, serving)
                self._uncordon(batch)
            serving.wait_for_scheduler()
            release_agents(work)
        except SiteError as error:
            return (
                f"Going back to revision {revision} failed too: {error}\n"
                "Nodes without a working agent stay cordoned. Mend the cause, then run hami.gpu.rollback."
            )
        return f"Rolled back to revision {revision}, which serves again. No GPU pod was stopped."

    def _nodes_to_do(self) -> list[str]:
        """With those that a killed run left cordoned. Kubernetes replaces a silent node's agent when it returns."""
        outdated, nodes = outdated_agents(self.work), ready_nodes(self.work.cluster)
        cordoned = {name for name, node in nodes.items() if cordoned_by(node) == CORDON_OWNER}
        if silent := sorted(outdated.keys() - nodes.keys()):
            self.work.say(f"Not Ready, so left for when they return: {listed(silent)}.")
        return sorted(
            cordoned | (outdated.keys() & nodes.keys()),
            key=lambda name: (name not in cordoned, name != self.pace.upgrade_canary, self.load.get(name, 0), name),
        )

    def _replace_agents(self, batch: Sequence[str], serving: Serving) -> None:
        work = self.work
        work.confirm_lock()
        work.say(f"Replacing the agent on {listed(batch)}.")
        were_open = [node for node in nodes_named(work.cluster, batch).values() if cordoned_by(node) != CORDON_OWNER]
        for name in batch:
            set_cordon(work.cluster, name, CORDON_OWNER, True)
        if were_open:
            time.sleep(_BINDING_SECONDS)
        work.wait_until_admitted(batch, work.installed_values()["resourceName"])
        for pod in outdated_agents(work, batch).values():
            work.cluster.delete(path_of_pod(pod))
        serving.wait_for_agents(batch)

    def _uncordon(self, batch: Sequence[str]) -> None:
        for name in batch:
            set_cordon(self.work.cluster, name, CORDON_OWNER, False)
