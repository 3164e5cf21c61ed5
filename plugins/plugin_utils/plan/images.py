"""Which images must be built, and how they reach the nodes."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ....runtime.hami.model.objects import Object
from ...module_utils.snapshot import SIDE_LOADED_REGISTRY
from ..objects import waiting_reasons
from ..site.sources import PRODUCT, SIMULATOR, Sources
from ..text import listed
from .survey import Survey
from .values import Values, delivered_image, effective, image_reference, image_values, upstream_version

_SECTION_OF_VALUES = {PRODUCT: "devicePlugin", SIMULATOR: "mockDevicePlugin"}


@dataclass(frozen=True)
class ImagePlan:
    name: str
    reference: str
    architectures: list[str]
    push: bool
    load_onto: list[str]


def plan_images(survey: Survey, sources: Sources) -> dict[str, ImagePlan]:
    settings, gpu_nodes = survey.settings, survey.gpu_nodes.values()
    # The scheduler may run on any node that can pull the image.
    nodes = gpu_nodes if survey.side_loads else survey.cluster.nodes.values()
    plans = [_plan_image(survey, sources, PRODUCT, settings.image, nodes)]
    if survey.simulates:
        plans.append(_plan_image(survey, sources, SIMULATOR, settings.simulate_image, gpu_nodes))
    return {plan.name: plan for plan in plans}


def _plan_image(survey: Survey, sources: Sources, name: str, given: str, nodes: Iterable[Object]) -> ImagePlan:
    settings, cluster = survey.settings, survey.cluster
    systems = (node["status"]["nodeInfo"] for node in nodes)
    architectures = sorted({system["architecture"] for system in systems if system["operatingSystem"] == "linux"})
    if given:
        return ImagePlan(name, given, architectures, push=False, load_onto=[])
    inputs = " ".join([sources.image_digests[name], settings.image_base, *architectures])
    tag = f"{sources.version}-{hashlib.sha256(inputs.encode()).hexdigest()[:12]}"
    if survey.side_loads:
        reference = f"{SIDE_LOADED_REGISTRY}/{name}:{tag}"
        lacking = [host_name for host_name, host in survey.hosts.items() if reference not in host.images]
        return ImagePlan(name, reference, architectures, push=False, load_onto=lacking)
    reference = f"{settings.image_registry.rstrip('/')}/{name}:{tag}"
    release = cluster.release
    section = release and effective(release.defaults, release.values).get(_SECTION_OF_VALUES[name])
    installed = section and image_reference(section["image"])
    pulls_fail = any({"ErrImagePull", "ImagePullBackOff"} & waiting_reasons(pod).keys() for pod in cluster.pods)
    return ImagePlan(name, reference, architectures, push=installed != reference or pulls_fail, load_onto=[])


def record_images(survey: Survey, images: Mapping[str, ImagePlan]) -> list[Object]:
    return [
        {"kind": "image", "node": survey.node_of_host[host], "repository": image.reference.rpartition(":")[0]}
        for image in images.values()
        for host in image.load_onto
    ]


def describe_images(images: Mapping[str, ImagePlan]) -> list[str]:
    steps = []
    for image in images.values():
        if image.push:
            steps.append(f"build and push {image.reference}")
        if image.load_onto:
            steps.append(f"build {image.reference} and load it onto {listed(image.load_onto)}")
    return steps


def image_values_of(survey: Survey, images: Mapping[str, ImagePlan]) -> Values:
    """The Helm values that name the images."""
    settings, plugin = survey.settings, survey.plugin_values
    ours = delivered_image(images[PRODUCT].reference, survey.side_loads)
    kube_scheduler = image_values(settings.kube_scheduler_image) if settings.kube_scheduler_image else {}
    kube_scheduler["tag"] = kube_scheduler.get("tag") or upstream_version(survey.cluster.version)
    scheduler: Values = {"extender": {"image": ours}, "kubeScheduler": {"image": kube_scheduler}}
    if survey.side_loads:
        # Only the GPU nodes have the image.
        scheduler |= {"nodeSelector": plugin["nvidiaNodeSelector"], "tolerations": plugin["tolerations"]}
    return {"scheduler": scheduler, "devicePlugin": {"image": ours}}
