"""The Eviction API, which honours disruption budgets."""

from ..model.pods import Pod
from .client import ApiError, Client, pod_path

_GONE = (404, 409)


async def evict(client: Client, pod: Pod, *, is_dry_run: bool = False) -> None:
    """A pod that is gone is no error, and a new pod under its name is left alone."""
    eviction = {
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": {"name": pod.name, "namespace": pod.namespace},
        "deleteOptions": {"preconditions": {"uid": pod.uid}, "dryRun": ["All"] if is_dry_run else []},
    }
    try:
        await client.create(f"{pod_path(pod.namespace, pod.name)}/eviction", eviction)
    except ApiError as error:
        if error.status not in _GONE:
            raise
