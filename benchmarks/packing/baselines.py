"""Other schedulers' choices."""

import numpy as np
from numpy.typing import NDArray

from .replay import Choice, Cluster
from .trace import TracePod

_LARGEST_CPU_MILLI = 128_000
_LARGEST_GPU_MILLI = 8000


class BestFit:
    """The FGD paper's BestFit. Matching its published figures shows that the replay is the same experiment."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def place(self, pod: TracePod, fitting: NDArray[np.intp]) -> Choice | None:
        if not len(fitting):
            return None
        cpu = (self._cluster.free_host[0, fitting] - pod.cpu_milli) / _LARGEST_CPU_MILLI
        gpu = (self._cluster.free_cards.sum(axis=0)[fitting] - pod.gpu_milli) / _LARGEST_GPU_MILLI
        node = fitting[np.floor(100 - 50 * (cpu + gpu)).argmax()]
        free = self._cluster.free_cards[:, node]
        tightest = [card for card in free.argsort(kind="stable").tolist() if free[card] >= pod.card_milli]
        return Choice(int(node), tightest[: pod.cards])


def kube_scheduler_node(cluster: Cluster, pod: TracePod, fitting: NDArray[np.intp]) -> int:
    """The default profile's two resource scores, least allocated and balanced, over every node that fits."""
    free = (cluster.free_host[:, fitting] - [[pod.cpu_milli], [pod.memory_mib]]) / cluster.host[:, fitting]
    least_allocated = np.floor(100 * free).sum(axis=0) // 2
    balanced = np.floor(100 - 50 * abs(free[0] - free[1]))
    return int(fitting[(least_allocated + balanced).argmax()])
