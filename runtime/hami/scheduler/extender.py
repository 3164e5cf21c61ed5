"""kube-scheduler's filter and prioritize calls."""

from ..model.objects import Object
from ..model.pods import read_pod
from ..placement.fit import DoesNotFit
from ..placement.ledger import Ledger
from .waiting import WaitingPods

HIGHEST_SCORE = 10


def filter_nodes(arguments: Object, ledger: Ledger, waiting: WaitingPods) -> Object:
    """Returns every node that fits, so that the pod's own affinities still count. Cards are chosen at the bind."""
    pod = read_pod(arguments["Pod"])
    fitting, failed = [], {}
    for node in arguments["NodeNames"]:
        try:
            ledger.place(pod, node)
        except DoesNotFit as reason:
            failed[node] = str(reason)
        else:
            fitting.append(node)
    if not fitting:
        waiting.add(pod)
    return {"NodeNames": fitting, "FailedNodes": failed}


def prioritize(arguments: Object, ledger: Ledger) -> list[Object]:
    pod = read_pod(arguments["Pod"])
    preferences = {node: ledger.preference(pod, node) for node in arguments["NodeNames"]}
    worst, best = min(preferences.values(), default=0), max(preferences.values(), default=0)
    return [
        {"Host": node, "Score": int((preference - worst) / (best - worst) * HIGHEST_SCORE) if best > worst else 0}
        for node, preference in preferences.items()
    ]
