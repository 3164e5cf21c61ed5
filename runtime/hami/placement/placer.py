"""Where a pod goes, by its policies and the site's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model.grants import Grant
from ..model.pods import Pod
from ..model.vocabulary import WHOLE
from . import pack
from .explain import reasons_by_node
from .fit import Fit, Fitter
from .ledger import Ledger
from .step import Step
from .table import Array
from .usage import CORES, MEMORY, Usage


class DoesNotFit(Exception):
    """The message goes into the pod's events."""


@dataclass(frozen=True)
class Ranking:
    fit: Fit
    fitting: Array  # Positions among the candidates.
    rows: Array  # Of the fitting nodes, as is `costs`.
    costs: Array  # Lower is better.

    def best(self) -> int:
        """By row on a tie, because kube-scheduler lists the candidates in no fixed order."""
        ties = np.flatnonzero(self.costs == self.costs.min())
        return int(self.fitting[ties[self.rows[ties].argmin()]])


class Placer:
    def __init__(
        self, ledger: Ledger, node_policy: str = "binpack", card_policies: Sequence[str] = ("spread",)
    ) -> None:
        self.ledger = ledger
        self._table = ledger.table
        self._node_policy = node_policy
        self._card_policies = tuple(card_policies)
        self._packer = pack.Packer()

    def node_policy(self, pod: Pod) -> str:
        return pod.preferences.node_policy or self._node_policy

    def card_policies(self, pod: Pod) -> tuple[str, ...]:
        # A node that pack chose is only as good as the card that it had in mind.
        return pod.preferences.card_policies or (("pack",) if self.node_policy(pod) == "pack" else self._card_policies)

    def observe(self, pod: Pod) -> None:
        """Call once for each arriving pod, so that pack knows the mix."""
        self._packer.observe(self._shape(pod))

    def fitter(self, pod: Pod) -> Fitter:
        def pack_cost(step: Step) -> Array:
            costs = np.zeros(step.usable.shape)
            if (enough := step.has_enough()).any():
                costs[enough] = self._pack_costs(pod, step.rows[enough], step.usable[enough])[1]
            return costs

        return Fitter(self._table, pod, self.card_policies(pod), self.ledger.quotas.headroom(pod), pack_cost)

    def rank(self, pod: Pod, rows: Array) -> Ranking:
        fit = self.fitter(pod).on(rows)
        ours = fit.fits
        if _any_plugin_can_serve(pod):
            fit.fits = ours | self._table.has_other_plugin[rows]
        fitting = np.flatnonzero(fit.fits)
        rows = rows[fitting]
        policy = self.node_policy(pod)
        if policy == "pack" and (mine := ours[fitting]).any():
            usable = (
                fit.steps[0][0].usable[fitting[mine]] if fit.steps else np.zeros_like(self._table.state[rows], bool)
            )
            packed = self._pack_costs(pod, rows[mine], usable)[0]
            # A whole card from another plugin strands none of ours.
            costs = np.full(len(rows), packed.min() - 1.0)
            costs[mine] = packed
        else:
            costs = self._table.load[rows] * (1 if policy == "spread" else -1)
        return Ranking(fit, fitting, rows, costs)

    def grant(self, pod: Pod, node: str) -> Grant:
        """What the pod would get there now; empty when the cards are not ours to give."""
        row = self._table.row_of(node)
        if pod.problem:
            raise DoesNotFit(pod.problem)
        if self._table.has_other_plugin[row] and _any_plugin_can_serve(pod):
            return {}
        fitter = self.fitter(pod)
        grant = fitter.grant_on(row)
        if grant is None:
            raise DoesNotFit(reasons_by_node(fitter.on(np.array([row])))[0])
        return grant

    def _pack_costs(self, pod: Pod, rows: Array, usable: Array) -> tuple[Array, Array]:
        table = self._table
        nodes = pack.Nodes(
            free_cpu_milli=table.host_free[:, 0],
            free_memory_mib=table.host_free[:, 1],
            card_memory_mib=table.capacity[MEMORY],
            card_cores=table.capacity[CORES],
            free_card_memory_mib=table.capacity[MEMORY] - table.used[MEMORY],
            free_card_cores=table.capacity[CORES] - table.used[CORES],
            free_card_slots=table.free_slots(),
            card_model=table.model,
            revision=table.revision,
        )
        return self._packer.costs(self._shape(pod), nodes, rows, usable)

    def _shape(self, pod: Pod) -> pack.Shape:
        """Of the first GPU container. The others' cards are chosen by binpack."""
        wishes = pod.preferences
        models = None
        if wishes.models or wishes.not_models:
            models = frozenset(number for model, number in self._table.models.items() if wishes.allows_model(model))
        count, memory, cores = Usage()
        fraction = 0.0
        if pod.requests:
            first = pod.requests[0]
            count, memory, cores, fraction = first.count, first.memory_mib, first.cores, first.memory_percentage / WHOLE
        return pack.Shape(
            cpu_milli=pod.host.cpu_milli,
            memory_mib=pod.host.memory_mib,
            count=count,
            card_memory_mib=memory,
            card_memory_fraction=0.0 if memory else fraction,
            cores=cores,
            models=models,
        )


def _any_plugin_can_serve(pod: Pod) -> bool:
    wishes = pod.preferences
    names_cards = wishes.models or wishes.not_models or wishes.uuids or wishes.not_uuids or wishes.one_numa_node
    return not names_cards and all(one.wants_whole_cards or one.names_only_count for one in pod.requests)
