"""What a device plugin, ours or HAMi's, leaves on its Node."""

from collections.abc import Collection

from ....runtime.hami.model.cards import REGISTER_ANNOTATION
from ....runtime.hami.model.nodes import LINKS_ANNOTATION
from ....runtime.hami.model.overuse import OVERUSE_ANNOTATION
from ....runtime.hami.model.shims import OTHER_SHIMS_ANNOTATION
from ..site.nearby import offering
from .work import Work

AGENTS_ANNOTATIONS = (REGISTER_ANNOTATION, LINKS_ANNOTATION, OVERUSE_ANNOTATION, OTHER_SHIMS_ANNOTATION)
_HAMIS_ANNOTATIONS = ("hami.io/node-handshake", "hami.io/mutex.lock")


def forget_cards(work: Work, names: Collection[str], resource: str) -> None:
    """Once their plugin has stopped. Until the kubelet reports that, a scheduler would still send pods there."""
    work.wait(lambda: [f"{name} still offers {resource}" for name in offering(work.cluster, names, resource)])
    removed = dict.fromkeys((*AGENTS_ANNOTATIONS, *_HAMIS_ANNOTATIONS))
    for name in names:
        work.cluster.patch(f"/api/v1/nodes/{name}", {"metadata": {"annotations": removed}})
