"""The agent's SecurityContextConstraints and its grant, outside the Helm release."""

from dataclasses import dataclass

from ....runtime.hami.model.objects import Object
from ..errors import SiteError
from ..objects import labels_of
from .cluster import Cluster
from .sources import chart_file

_API = "/apis/security.openshift.io/v1"
_SCCS = f"{_API}/securitycontextconstraints"
_RBAC = "rbac.authorization.k8s.io"
_MANAGER_LABEL, _MANAGER = "app.kubernetes.io/managed-by", "hami.gpu"
_SERVER_DEFAULTS = {"userNamespaceLevel": "AllowHostLevel"}


@dataclass(frozen=True)
class Grant:
    name: str
    create: bool
    namespace: str
    service_account: str


@dataclass(frozen=True)
class Change:
    folder: str
    live: Object | None
    wanted: Object
    removes: bool

    @property
    def title(self) -> str:
        return f"{self.wanted['kind']} {self.wanted['metadata']['name']}"

    @property
    def before(self) -> Object:
        return _settings_of(self.live or {})

    @property
    def after(self) -> Object:
        return {} if self.removes else _settings_of(self.wanted)


def wanted_objects(grant: Grant) -> dict[str, Object]:
    """By the path of their kind, in the order in which they are made."""
    role_name, folder = f"hami-scc-{grant.name}", f"/apis/{_RBAC}/v1/namespaces/{grant.namespace}"
    labels = {_MANAGER_LABEL: _MANAGER}
    header = {"apiVersion": f"{_RBAC}/v1", "metadata": {"name": role_name, "labels": labels}}
    rule = {"apiGroups": ["security.openshift.io"], "resources": ["securitycontextconstraints"], "verbs": ["use"]}
    scc = {**chart_file("files/scc.yaml"), "metadata": {"name": grant.name, "labels": labels}}
    return {
        **({_SCCS: scc} if grant.create else {}),
        f"{folder}/roles": {**header, "kind": "Role", "rules": [{**rule, "resourceNames": [grant.name]}]},
        f"{folder}/rolebindings": {
            **header,
            "kind": "RoleBinding",
            "roleRef": {"apiGroup": _RBAC, "kind": "Role", "name": role_name},
            "subjects": [{"kind": "ServiceAccount", "name": grant.service_account, "namespace": grant.namespace}],
        },
    }


def plan_changes(cluster: Cluster, grant: Grant, *, removes: bool) -> list[Change]:
    """Raises before anything has changed."""
    if not removes:
        _check_can_grant(cluster, grant)
    changes = [
        Change(folder, cluster.get(f"{folder}/{wanted['metadata']['name']}"), wanted, removes)
        for folder, wanted in wanted_objects(grant).items()
    ]
    changes = [change for change in changes if change.before != change.after]
    for change in changes:
        if change.live and (manager := labels_of(change.live).get(_MANAGER_LABEL, "someone else")) != _MANAGER:
            remedy = "Set create: false to leave it as it is, or give" if change.folder == _SCCS else "Give"
            raise SiteError(f"{change.title} is managed by {manager}. {remedy} another name.")
    return changes[::-1] if removes else changes


def apply_change(cluster: Cluster, change: Change) -> None:
    path = f"{change.folder}/{change.wanted['metadata']['name']}"
    if change.live is None:
        cluster.create(change.folder, change.wanted)
    elif change.removes:
        cluster.request("DELETE", path)
    else:
        # Replaced whole, so that a permission which someone added goes too.
        cluster.request("PUT", path, {**change.wanted, "metadata": change.live["metadata"]})


def _check_can_grant(cluster: Cluster, grant: Grant) -> None:
    if not cluster.get(_API):
        raise SiteError(f"The cluster at {cluster.host} is not OpenShift, and needs no SCC.")
    if not cluster.get(f"/api/v1/namespaces/{grant.namespace}"):
        raise SiteError(f"The project {grant.namespace} does not exist. Create it first, or set `namespace`.")
    if not grant.create and not cluster.get(f"{_SCCS}/{grant.name}"):
        raise SiteError(
            f"There is no SCC {grant.name} to reuse. Name one that `oc get scc` lists, or set create: true."
        )


def _settings_of(item: Object) -> Object:
    return {
        key: value
        for key, value in item.items()
        if key not in ("apiVersion", "kind", "metadata") and value not in (None, [], _SERVER_DEFAULTS.get(key))
    }
