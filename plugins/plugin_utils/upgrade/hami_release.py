"""Finding a Project HAMi installation, as it is in the cluster now."""

from dataclasses import dataclass
from functools import cached_property

from ....runtime.hami.model.objects import Object, annotations_of
from ..errors import SiteError
from ..objects import labels_of, name_of
from ..plan.merging import merged
from ..plan.values import Values, effective
from ..site.cluster import Cluster
from ..site.helm import Release, read_history
from ..site.snapshot import SCHEDULER
from ..site.value_rules import Split, split_values
from .device_config import values_in_device_config
from .stored import WayBack

HAMI_CHART = "hami"
_BY_HAND = (
    "Remove HAMi with the tool that manages it, which stops no GPU pod, and run hami.gpu.site with its settings in "
    "hami_values."
)


@dataclass(frozen=True)
class Hami:
    cluster: Cluster
    name: str
    namespace: str
    release: Release
    scheduler: Object

    @cached_property
    def split(self) -> Split:
        values = merged(self.release.values, self._edited_values())
        if content := (values.pop("device-config", None) or {}).get("content"):
            values = merged(values, values_in_device_config(content))
        split = split_values(values, self.release.defaults)
        scheduler = split.carried.get("scheduler", {})
        if scheduler.get("kubeScheduler", {}).pop("image", None):
            split.dropped["scheduler.kubeScheduler.image"] = (
                "its tag follows the cluster; see hami_kube_scheduler_image"
            )
        # HAMi's default, so it is listed even where nobody wrote it.
        if scheduler.get("admissionWebhook", {}).pop("failurePolicy", "Ignore") == "Ignore":
            split.dropped["scheduler.admissionWebhook.failurePolicy"] = "our webhook fails closed, for GPU pods only"
        plugin = effective(self.release.defaults, self.release.values).get("devicePlugin", {})
        # Not left to be derived: a container that restarts gets its cards in the way that it first did.
        as_before = {
            "deviceListStrategy": plugin.get("deviceListStrategy") or "envvar",
            "runtimeClassName": plugin.get("runtimeClassName") or "",
        }
        return Split(merged({"devicePlugin": as_before}, split.carried), split.dropped, split.refused)

    def way_back(self) -> WayBack:
        patches: dict[str, Object] = {path: {"data": data} for path, data in self._edited_config_maps.items()}
        for item in objects_of_kind(self.release, "MutatingWebhookConfiguration"):
            if live := self.cluster.get(path := self.cluster.path_of(item)):
                patches[path] = {"webhooks": live["webhooks"]}
        return WayBack(self.name, self.namespace, self.release.revision, patches, self._certificate())

    @cached_property
    def _edited_config_maps(self) -> dict[str, Object]:
        """HAMi's manual has users edit them in place."""
        written = {self.cluster.path_of(item): item["data"] for item in objects_of_kind(self.release, "ConfigMap")}
        live = {path: found.get("data", {}) for path in written if (found := self.cluster.get(path))}
        return {path: data for path, data in live.items() if data != written[path]}

    def _edited_values(self) -> Values:
        files = {name: text for data in self._edited_config_maps.values() for name, text in data.items()}
        nodes = effective(self.release.defaults, self.release.values).get("devicePlugin", {}).get("nodeConfiguration")
        # A ConfigMap cannot be mounted from another namespace, so its text is carried.
        if external := (nodes or {}).get("externalConfigName"):
            files |= (self.cluster.get(f"{self._objects_path}/configmaps/{external}") or {}).get("data", {})
        values: Values = {}
        if "nodeconfig" in files.get("config.json", "").lower():  # Through 2.8 the scheduler has a file of that name.
            values["devicePlugin"] = {"nodeConfiguration": {"config": files["config.json"], "externalConfigName": ""}}
        if "device-config.yaml" in files:
            values["device-config"] = {"content": files["device-config.yaml"]}
        return values

    def _certificate(self) -> Values | None:
        volumes = self.scheduler["spec"]["template"]["spec"].get("volumes", ())
        name = next((volume["secret"]["secretName"] for volume in volumes if "secret" in volume), "")
        if not (secret := name and self.cluster.get(f"{self._objects_path}/secrets/{name}")):
            return None
        metadata = {key: secret["metadata"].get(key) for key in ("name", "namespace", "labels", "annotations")}
        return {"metadata": metadata, "type": secret["type"], "data": secret["data"]}

    @property
    def _objects_path(self) -> str:
        return f"/api/v1/namespaces/{self.scheduler['metadata']['namespace']}"


def objects_of_kind(release: Release, kind: str) -> list[Object]:
    return [item for item in release.objects if item["kind"] == kind]


def find_hami(cluster: Cluster) -> Hami | None:
    schedulers = cluster.items("/apis/apps/v1/deployments", label_selector=f"app.kubernetes.io/component={SCHEDULER}")
    found = [one for one in schedulers if "helm.sh/chart" in labels_of(one)]  # Ours carry no such label.
    if not found:
        return None
    if len(found) > 1:
        raise SiteError(f"HAMi is installed twice: {', '.join(map(name_of, found))}. Remove one. Nothing was changed.")
    (scheduler,) = found
    name, namespace = (
        annotations_of(scheduler).get(f"meta.helm.sh/release-{key}", "") for key in ("name", "namespace")
    )
    history = read_history(cluster, namespace, name) if name else []
    if not history:
        obstacle = "belongs to no Helm release"
    elif history[-1].chart != HAMI_CHART:
        obstacle = f"is a part of the chart {history[-1].chart}"
    elif "helm.toolkit.fluxcd.io/name" in labels_of(scheduler):
        obstacle = "is managed by Flux, which would install it again"
    else:
        return Hami(cluster, name, namespace, history[-1], scheduler)
    raise SiteError(f"HAMi's Deployment {name_of(scheduler)} {obstacle}. Nothing was changed. {_BY_HAND}")
