"""Which running pods keep a shim other than the installed one."""

from ....runtime.hami.model.pods import read_pod
from ....runtime.hami.model.shims import read_other_shims
from ....runtime.hami.model.vocabulary import read_vocabulary
from ..objects import pods_of
from ..site.snapshot import AGENT, our_pods, unfinished_pods
from ..text import counted
from .work import Work


def pods_on_other_shims(work: Work) -> list[str]:
    """As namespace/name. Where an agent does not say, they are the GPU pods that began before it did."""
    nodes, words = work.ready_nodes(), read_vocabulary(work.installed_values())
    agents = {
        pod["spec"].get("nodeName"): pod for pod in pods_of(AGENT, our_pods(work.cluster, work.settings.namespace))
    }
    found = []
    for item in unfinished_pods(work.cluster):
        pod = read_pod(item, words)
        if pod.slices and pod.node in nodes and (agent := agents.get(pod.node)):
            named = read_other_shims(nodes[pod.node], agent["metadata"]["name"])
            is_older = item["metadata"]["creationTimestamp"] <= agent["metadata"]["creationTimestamp"]
            if pod.inherited or (is_older if named is None else pod.uid in named):
                found.append(str(pod))
    return sorted(found)


def describe_other_shims(pods: list[str]) -> list[str]:
    if not pods:
        return ["No running pod has another shim than the installed one."]
    return [f"On an earlier shim until recreated: {counted(len(pods), 'pod')}", *(f"- {pod}" for pod in pods)]
