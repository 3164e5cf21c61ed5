"""Evicting the pods that a node's agent finds taking their neighbours' GPU memory."""

import logging
import time
from collections.abc import Callable, Container

from ..kube.client import NOT_FOUND, ApiError, pod_path
from ..kube.eviction import evict
from ..model.escapes import TRUSTED_LABEL
from ..model.overuse import Offender, OveruseReport
from ..model.pods import Pod, read_pod
from .advice import IGNORE_LABEL
from .cluster import Cluster

log = logging.getLogger(__name__)


class Enforcer:
    """Keeps no state: an agent renews its report for as long as the offence lasts."""

    def __init__(self, cluster: Cluster, is_leading: Callable[[], bool], ignored_namespaces: Container[str]) -> None:
        self._cluster = cluster
        self._is_leading = is_leading
        self._ignored_namespaces = ignored_namespaces

    async def run(self) -> None:
        while True:
            node, report = await self._cluster.overuse_reports.get()
            for offender in report.offenders if self._is_leading() else ():
                try:
                    if pod := await self._evictable(offender, node):
                        await self._evict(pod, offender, report)
                except ApiError as error:
                    if error.status != NOT_FOUND:
                        log.warning("cannot check the overuse that %s reports: %s", node, error)

    async def _evictable(self, offender: Offender, node: str) -> Pod | None:
        """An agent speaks for its own node alone."""
        client = self._cluster.client
        pod = read_pod(await client.get(pod_path(offender.namespace, offender.name)), self._cluster.words)
        if (pod.uid, pod.node) != (offender.uid, node) or pod.terminating or pod.finished:
            return None
        if pod.trusted or pod.inherited or pod.namespace in self._ignored_namespaces:
            return None
        labels = (await client.get(f"/api/v1/namespaces/{pod.namespace}"))["metadata"].get("labels", {})
        return None if labels.get(IGNORE_LABEL) == "ignore" or labels.get(TRUSTED_LABEL) == "true" else pod

    async def _evict(self, pod: Pod, offender: Offender, report: OveruseReport) -> None:
        events = self._cluster.events
        if not report.is_fresh(time.time()):
            log.warning("the report on %s is stale; check the agent and the clock of node %s", pod, pod.node)
            return
        try:
            await evict(self._cluster.client, pod)
        except ApiError as error:
            cause = "its disruption budget forbids it" if "disruption budget" in str(error) else error
            events.warn(pod, "GpuOveruseEvictionFailed", f"Takes a neighbour's GPU memory, but is not evicted: {cause}")
        else:
            log.info("evicted %s from %s: %s", pod, pod.node, offender.evidence)
            events.warn(pod, "GpuOveruseEvicted", f"Evicted for taking a neighbour's GPU memory: {offender.evidence}")
