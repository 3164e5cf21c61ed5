"""Events and logs, for error messages."""

from ....runtime.hami.model.objects import Object
from .cluster import ApiRefusal, Cluster


def events_of(cluster: Cluster, item: Object) -> list[str]:
    metadata = item["metadata"]
    events = cluster.items(
        f"/api/v1/namespaces/{metadata['namespace']}/events", field_selector=f"involvedObject.uid={metadata['uid']}"
    )
    return [f"{event.get('reason')}: {event.get('message')}" for event in events]


def log_of(cluster: Cluster, pod: Object, last_lines: int) -> list[str]:
    path = f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}/log"
    lines = []
    for container in pod["spec"]["containers"]:
        query = [("container", container["name"]), ("tailLines", last_lines)]
        try:
            lines += cluster.request("GET", path, query_params=query).decode(errors="replace").splitlines()
        except ApiRefusal as refusal:
            lines.append(f"(no log: {refusal})")
    return lines


def section(title: str, lines: list[str]) -> list[str]:
    return [f"  {title}:", *(f"    {line}" for line in lines)] if lines else []
