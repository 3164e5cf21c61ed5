"""Which running pods keep a shim other than the installed one."""

from dataclasses import dataclass

from ....runtime.hami.model.pods import read_pod
from ....runtime.hami.model.shims import read_other_shims
from ....runtime.hami.model.vocabulary import read_vocabulary
from ..objects import pods_of
from ..site.snapshot import AGENT, our_pods, ready_nodes, unfinished_pods
from ..text import counted, listed
from .work import Work

_MOST_SHOWN = 50


@dataclass(frozen=True)
class OtherShims:
    pods: list[str]  # As namespace/name.
    untold_nodes: list[str]

    def describe(self) -> list[str]:
        lines = []
        if self.untold_nodes:
            lines.append(f"The agent does not say which shim the pods have on {listed(self.untold_nodes)}.")
        if self.pods:
            lines.append(f"On an earlier shim until recreated: {counted(len(self.pods), 'pod')}")
            lines += (f"- {pod}" for pod in self.pods[:_MOST_SHOWN])
        if len(self.pods) > _MOST_SHOWN:
            lines.append(f"- and {len(self.pods) - _MOST_SHOWN} more, which the task's result has in other_shims")
        return lines or ["No running pod is on an earlier shim."]


def find_other_shims(work: Work) -> OtherShims:
    nodes, words = ready_nodes(work.cluster), read_vocabulary(work.installed_values())
    named = {
        node: read_other_shims(nodes[node], agent["metadata"]["name"])
        for agent in pods_of(AGENT, our_pods(work.cluster, work.settings.namespace))
        if (node := agent["spec"].get("nodeName")) in nodes
    }
    pods = [
        pod for item in unfinished_pods(work.cluster) if (pod := read_pod(item, words)).slices and pod.node in named
    ]
    return OtherShims(
        sorted(str(pod) for pod in pods if pod.inherited or pod.uid in (named[pod.node] or ())),
        sorted({pod.node for pod in pods if named[pod.node] is None}),
    )
