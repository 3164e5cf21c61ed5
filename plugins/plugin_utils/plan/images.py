"""Which images must be built, and how they reach the nodes."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ....runtime.hami.model.objects import Object
from ...module_utils.snapshot import SIDE_LOADED_REGISTRY
from ..errors import SiteError
from ..objects import waiting_reasons
from ..settings import Settings
from ..site.bundle import Bundle, BundledImage
from ..site.sources import KUBE_SCHEDULER, PRODUCT, SIMULATOR, Sources
from ..text import listed
from .survey import Survey
from .values import Values, delivered_image, effective, image_reference, image_values, upstream_version

_PLACE_IN_VALUES = {
    PRODUCT: ("devicePlugin",),
    SIMULATOR: ("mockDevicePlugin",),
    KUBE_SCHEDULER: ("scheduler", "kubeScheduler"),
}


@dataclass(frozen=True)
class ImagePlan:
    name: str
    reference: str
    architectures: list[str]
    push: bool
    load_onto: list[str]
    bundled_as: str = ""  # Its file in the bundle. Without one it is built.
    replaces: str = ""  # The image in use, which stays pinned for a rollback.


def plan_images(survey: Survey, sources: Sources) -> dict[str, ImagePlan]:
    settings, gpu_nodes = survey.settings, survey.gpu_nodes.values()
    # The scheduler may run on any node that can pull the image.
    everywhere = architectures_of(gpu_nodes if survey.side_loads else survey.cluster.nodes.values())
    wanted = {PRODUCT: everywhere} | ({SIMULATOR: architectures_of(gpu_nodes)} if survey.simulates else {})
    if sources.bundle:
        wanted[KUBE_SCHEDULER] = everywhere
        return {name: _plan_bundled(survey, sources.bundle, name, needed) for name, needed in wanted.items()}
    return {
        name: ImagePlan(name, given, needed, push=False, load_onto=[])
        if (given := given_image(settings, name))
        else _plan_delivery(survey, name, tag_of(sources, name, settings.image_base, needed), needed)
        for name, needed in wanted.items()
    }


def architectures_of(nodes: Iterable[Object]) -> list[str]:
    systems = (node["status"]["nodeInfo"] for node in nodes)
    return sorted({system["architecture"] for system in systems if system["operatingSystem"] == "linux"})


def given_image(settings: Settings, name: str) -> str:
    return settings.image if name == PRODUCT else settings.simulate_image


def tag_of(sources: Sources, name: str, base: str, architectures: Sequence[str]) -> str:
    inputs = " ".join([sources.image_digests[name], base, *architectures])
    return f"{sources.version}-{hashlib.sha256(inputs.encode()).hexdigest()[:12]}"


def side_loaded_name(name: str, tag: str) -> str:
    return f"{SIDE_LOADED_REGISTRY}/{name}:{tag}"


def _plan_bundled(survey: Survey, bundle: Bundle, name: str, architectures: list[str]) -> ImagePlan:
    held = [image for image in bundle.images if image.name == name]
    if name == KUBE_SCHEDULER:
        held = _suiting(held, upstream_version(survey.cluster.version))
    if not held:
        raise _lacking("the simulator's image", "hami_simulate")
    image = held[0]
    if missing := sorted(set(architectures) - set(image.architectures)):
        raise _lacking(f"{name} for {listed(missing)} nodes", f"hami_bundle_architectures={','.join(architectures)}")
    return replace(_plan_delivery(survey, name, image.tag, architectures, image.digest), bundled_as=image.file)


def _suiting(schedulers: Sequence[BundledImage], version: str) -> list[BundledImage]:
    """Best first: the cluster's own version, then the other patch releases of it from the newest down."""
    by_version = {upstream_version(image.tag): image for image in schedulers}
    minor = f"{version.rpartition('.')[0]}."
    if not (versions := [held for held in by_version if held.startswith(minor)]):
        found = f"a kube-scheduler for Kubernetes {version} (it has {listed(by_version)})"
        raise _lacking(found, f"hami_bundle_kubernetes={version}")
    versions.sort(key=lambda held: (held == version, int(held.removeprefix(minor))), reverse=True)
    return [by_version[held] for held in versions]


def _lacking(what: str, setting: str) -> SiteError:
    return SiteError(f"The bundle lacks {what}; nothing was changed. Run hami.gpu.bundle again with {setting}.")


def _plan_delivery(survey: Survey, name: str, tag: str, architectures: list[str], digest: str = "") -> ImagePlan:
    installed = _installed_image(survey, name)
    if survey.side_loads:
        reference = side_loaded_name(name, tag)
        lacking = [host_name for host_name, host in survey.hosts.items() if reference not in host.images]
        return ImagePlan(name, reference, architectures, push=False, load_onto=lacking, replaces=installed)
    reference = f"{survey.settings.image_registry.rstrip('/')}/{name}:{tag}" + (digest and f"@{digest}")
    pulls_fail = any({"ErrImagePull", "ImagePullBackOff"} & waiting_reasons(pod).keys() for pod in survey.cluster.pods)
    return ImagePlan(name, reference, architectures, push=installed != reference or pulls_fail, load_onto=[])


def _installed_image(survey: Survey, name: str) -> str:
    release = survey.cluster.release
    section = effective(release.defaults, release.values) if release else {}
    for key in _PLACE_IN_VALUES[name]:
        section = section.get(key, {})
    return image_reference(section["image"]) if "image" in section else ""


def record_images(survey: Survey, images: Mapping[str, ImagePlan]) -> list[Object]:
    return [
        {"kind": "image", "node": survey.node_of_host[host], "repository": image.reference.rpartition(":")[0]}
        for image in images.values()
        for host in image.load_onto
    ]


def describe_images(images: Mapping[str, ImagePlan]) -> list[str]:
    steps = []
    for image in images.values():
        verb = "unpack" if image.bundled_as else "build"
        if image.push:
            steps.append(f"{verb} and push {image.reference}")
        if image.load_onto:
            steps.append(f"{verb} {image.reference} and load it onto {listed(image.load_onto)}")
    return steps


def image_values_of(survey: Survey, images: Mapping[str, ImagePlan]) -> Values:
    """The Helm values that name the images."""
    settings, plugin = survey.settings, survey.plugin_values
    ours = delivered_image(images[PRODUCT].reference, survey.side_loads)
    if KUBE_SCHEDULER in images:
        kube_scheduler = delivered_image(images[KUBE_SCHEDULER].reference, survey.side_loads)
    else:
        kube_scheduler = kube_scheduler_values(settings, survey.cluster.version)
    scheduler: Values = {"extender": {"image": ours}, "kubeScheduler": {"image": kube_scheduler}}
    if survey.side_loads:
        # Only the GPU nodes have the image.
        scheduler |= {"nodeSelector": plugin["nvidiaNodeSelector"], "tolerations": plugin["tolerations"]}
    return {"scheduler": scheduler, "devicePlugin": {"image": ours}}


def kube_scheduler_values(settings: Settings, version: str) -> Values:
    """Over the chart's default image."""
    image = image_values(settings.kube_scheduler_image) if settings.kube_scheduler_image else {}
    return image | {"tag": image.get("tag") or upstream_version(version)}
